"""The host hooks of th-memory."""
