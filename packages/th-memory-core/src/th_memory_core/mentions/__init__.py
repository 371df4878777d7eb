"""Memories checked against the repository: what a text names, whether that is still there, and the mark if not."""
