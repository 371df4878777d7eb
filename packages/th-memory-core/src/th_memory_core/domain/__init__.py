"""What the store holds, and how it is read back and shown."""
