"""Reading files as editors and shells really save them."""

import codecs

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(start: bytes) -> str:
    """Name the codec for a file that begins with `start`. The codec drops any byte order mark."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if start[:2].count(0) == 1:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def decode(data: bytes, errors: str = "strict") -> str:
    return data.decode(encoding_of(data[:4]), errors)
