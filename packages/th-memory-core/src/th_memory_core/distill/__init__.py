"""Learning from what was captured."""
