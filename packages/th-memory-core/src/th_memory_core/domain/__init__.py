"""A memory as a value: its fields, their limits, and its line in a reply. There is no SQL here."""
