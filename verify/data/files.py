"""From a path to bytes, and from bytes to text."""

import bz2
import gzip
import io
import lzma
import unicodedata
import zipfile
import zlib
from pathlib import Path
from typing import Any

from verify.decoding import encoding_of
from verify.errors import InputError

MOST_BYTES = 512 * 2**20
_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzip, bzip2 or xz."""
    try:
        _check_bytes(path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        for magic, unpack in _COMPRESSED.items():
            if content.startswith(magic):
                content = unpack(io.BytesIO(content)).read(MOST_BYTES + 1)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"Cannot read the file: {getattr(error, 'strerror', None) or error}.") from error
    _check_bytes(len(content))
    if not content:
        raise InputError("The file is empty.")
    return content


def zip_members(content: bytes) -> list[str]:
    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    except zipfile.BadZipFile as error:
        raise InputError(f"The file is damaged or cut short: {error}.") from error
    _check_bytes(sum(member.file_size for member in members))
    return [member.filename for member in members if not member.is_dir() and "__MACOSX/" not in member.filename]


def unzip(content: bytes, member: str) -> bytes:
    try:
        return zipfile.ZipFile(io.BytesIO(content)).read(member)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError) as error:
        raise InputError(f"Cannot unpack {member!r}: {error}.") from error


def _check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"The content is larger than the limit of {MOST_BYTES // 2**20} MiB.")


def decode(content: bytes, given: str | None) -> tuple[list[str], list[str]]:
    """The lines as an editor numbers them, and a remark if the encoding is a guess."""
    if not (encoding := given or encoding_of(content)):
        raise InputError("This is not a text table, xlsx, LIBSVM, .npz or IDX file. If it is text, give --encoding.")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except LookupError as error:
        raise InputError(f"--encoding takes a name such as utf-8 or cp1250, not {encoding!r}.") from error
    except UnicodeError as error:
        raise InputError(f"Cannot read the text as {encoding}: {error}. Give its encoding with --encoding.") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"Line {line} holds a NUL byte, so the file is damaged or is not {encoding} text.")
    lines = unicodedata.normalize("NFC", text).replace("\ufeff", "").rstrip("\x1a").split("\n")
    is_sure = given or text.isascii() or encoding.lower().startswith("utf")
    return lines, [] if is_sure else [f"The text was read as {encoding}. If names look wrong, give --encoding."]
