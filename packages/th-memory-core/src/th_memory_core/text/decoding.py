"""Reading files as editors and shells really save them."""


def decode(data: bytes, errors: str = "strict") -> str:
    """Read UTF-8, UTF-16 or UTF-32, and drop any byte order mark."""
    from json import detect_encoding

    return data.decode(detect_encoding(data), errors)
