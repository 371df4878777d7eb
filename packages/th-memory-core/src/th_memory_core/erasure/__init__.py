"""Getting text out of the store: forgetting, excluding a project, and masking old secrets."""
