"""Stand-ins for parts of the standard library that are too slow to load on the hook's path, and their cache."""
