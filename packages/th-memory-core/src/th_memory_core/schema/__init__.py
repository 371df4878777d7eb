"""The SQLite file: the connection, the layout, copies and vacuuming."""
