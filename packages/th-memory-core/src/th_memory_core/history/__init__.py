"""The log of what was typed and run, and what is kept about each conversation."""
