"""The commands, by topic. Each is one call to the facade plus output."""
