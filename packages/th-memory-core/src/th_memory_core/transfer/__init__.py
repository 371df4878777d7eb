"""Export, import, and moving in from the Node version."""
