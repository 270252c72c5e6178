"""From bytes to text."""

import chardet

# A table has too few letters to tell code pages apart: given the choice, £ is read as Ł, and öß as Shift-JIS.
# Latin-1 takes the bytes that Windows-1252 lacks.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "latin-1")


def encoding_of(content: bytes) -> str | None:
    """The name of the content's encoding, or None if it is not text."""
    return chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
