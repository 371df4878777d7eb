"""How memories are written, changed, related, aged and erased."""
