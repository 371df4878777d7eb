"""The SQLite file: opening it and keeping its layout current."""
