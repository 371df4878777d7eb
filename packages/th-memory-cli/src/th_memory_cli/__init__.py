"""The command line and viewer of th-memory."""
