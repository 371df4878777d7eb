"""Optional search by meaning, with a local sentence model.

`channel`, `choice`, `encoder`, `switching` and `vectors` work without the `semantic` extra. They import the other
modules only once it is known to be installed.
"""
