"""Runs real coding hosts headless against a scripted model, on loopback."""
