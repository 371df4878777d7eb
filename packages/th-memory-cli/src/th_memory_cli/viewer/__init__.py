"""The local viewer: a page of plain ES modules in `static/`, and the facade behind a guard."""
