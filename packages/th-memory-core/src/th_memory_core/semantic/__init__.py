"""Optional search by meaning, with a local sentence model.

`channel`, `controls`, `encoder` and `vectors` work without the `semantic` extra. They import the other modules only
once it is known to be installed.
"""
