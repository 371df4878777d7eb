"""Turning Thai, English and code into things that can be compared."""
