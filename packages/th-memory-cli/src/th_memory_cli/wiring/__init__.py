"""Wiring th-memory into the coding hosts, taking it out again, and checking it."""
