"""The SQLite file: the connection, the layout, copies, and the tables of memories."""
