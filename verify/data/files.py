"""From a path to bytes, and from bytes to lines."""

import bz2
import gzip
import io
import lzma
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from verify.data.grid import Block, matches
from verify.decoding import encoding_of
from verify.errors import InputError

MOST_BYTES = 512 * 2**20
_BLOCK = 2**20
_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


def read_bytes(path: Path) -> tuple[bytes, list[str]]:
    """The content, unpacked if it is gzip, bzip2, xz or a zip of one table; and the members of any other zip."""
    try:
        _check_bytes(path.stat().st_size or 1)  # A pipe has no size.
        with path.open("rb") as file:
            content, names = file.read(MOST_BYTES + 1), []
        for magic, unpack in _COMPRESSED.items():
            content = unpack(io.BytesIO(content)).read(MOST_BYTES + 1) if content.startswith(magic) else content
        if content.startswith(b"PK\x03\x04"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            _check_bytes(sum(member.file_size for member in archive.infolist()))
            names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX/" not in name]
            content, names = (archive.read(names[0]), []) if len(names) == 1 else (content, names)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged ({error})"
        raise InputError(f"Cannot read the file: {reason}.") from error
    _check_bytes(len(content))
    return content, names


def _check_bytes(size: int) -> None:
    if not 0 < size <= MOST_BYTES:
        raise InputError(f"The content is larger than the limit of {MOST_BYTES >> 20} MiB." if size else "It is empty.")


def decode(content: bytes, given: str | None) -> tuple[Iterator[Block], list[str]]:
    """The lines that are not blank, as an editor numbers them, and a remark if the encoding is a guess."""
    # The first bytes beyond ASCII tell the encoding, and a long file need not be searched further.
    start = next((k for k in range(0, len(content), _BLOCK) if not content[k : k + _BLOCK].isascii()), None)
    if not (encoding := given or encoding_of(content[start : (start or 0) + 2 * _BLOCK])):
        raise InputError("This is not a text table, xlsx, LIBSVM, .npz or IDX file. If it is text, give --encoding.")
    try:
        file = io.TextIOWrapper(io.BytesIO(content), encoding)
    except LookupError as error:
        raise InputError(f"--encoding takes a name such as utf-8 or cp1250, not {encoding!r}.") from error
    is_sure = given or start is None or encoding.lower().startswith("utf")
    return _blocks(file), [] if is_sure else [f"The text was read as {encoding}. If names look wrong, give --encoding."]


def _blocks(file: io.TextIOWrapper) -> Iterator[Block]:
    first, lines = 1, pa.array([])
    try:
        while (text := file.read(_BLOCK) + file.readline()) or not lines:
            for line in islice(file, 1000 if '"' in text and text.count('"') % 2 else 0):  # A quoted cell goes on.
                text += line
                if line.count('"') % 2:
                    break
            if "\0" in text:
                number = first + text.count("\n", 0, text.index("\0"))
                raise InputError(f"Line {number} holds a NUL byte, so the file is damaged or is not {file.encoding}.")
            lines = pa.array(unicodedata.normalize("NFC", text).replace("\ufeff", "").rstrip("\x1a").split("\n"))
            yield first + np.flatnonzero(filled := matches(lines, r"\S")), lines.filter(filled)
            first += len(lines) - 1
    except UnicodeError as error:
        raise InputError(f"Cannot read the text as {file.encoding}: {error.args[-1]}. Give --encoding.") from error
