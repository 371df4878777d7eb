"""How memories are written, changed and aged."""
