"""The store, search and rules of th-memory."""
