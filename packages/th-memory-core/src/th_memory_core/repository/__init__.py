"""The user's git repository: which project it is, and the paths in it."""
