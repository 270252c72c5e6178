"""Find documents and read them."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from verify.decoding import encoding_of
from verify.errors import InputError
from verify.notes.sources.document import Document, Place
from verify.notes.sources.latex import inputs_of, scan_latex
from verify.notes.sources.macros import Macros
from verify.notes.sources.markdown import scan_markdown
from verify.notes.sources.notebook import scan_notebook
from verify.notes.sources.text import Text

Kind = Literal["markdown", "latex", "notebook", "text"]

MAX_BYTES = 5_000_000
MAX_NOTEBOOK_BYTES = 100_000_000
"""Larger, since a notebook stores its plots."""

KINDS: dict[str, Kind] = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".qmd", ".rmd"), "markdown"),
    **dict.fromkeys((".tex", ".latex", ".ltx"), "latex"),
    ".ipynb": "notebook",
    ".txt": "text",
}
_NOT_NOTES = {"node_modules", "site-packages", "__pycache__"}


def find_documents(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Each file as given, and the documents under each folder in order of name."""
    found: list[str] = []
    for path in (os.fspath(given) for given in paths):
        if not os.path.exists(path):
            raise InputError(f"{path}: no such file or folder")
        found += _walk(path) if os.path.isdir(path) else [path]
    return list(dict.fromkeys(found))


def _walk(root: str) -> list[str]:
    found = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in _NOT_NOTES)
        notes = (name for name in sorted(names) if Path(name).suffix.lower() in KINDS and not name.startswith("."))
        found += [os.path.join(folder, name) for name in notes]
    # A chapter is checked as a part of its book, where its macros are defined, and not a second time alone.
    parts = {part for path in found if KINDS[Path(path).suffix.lower()] == "latex" for part in _parts(Path(path))}
    return [path for path in found if Path(path).resolve() not in parts] or found


def _parts(path: Path) -> list[Path]:
    try:
        parts = [part.resolve() for part in inputs_of(path, _load(path))]
    except InputError:
        return []  # It is reported when the file itself is read.
    return [part for part in parts if part.is_relative_to(path.parent.resolve()) and part != path.resolve()]


def read_document(path: str | os.PathLike[str]) -> Document:
    """Read a file as its suffix says; with any other suffix, as plain text."""
    file = Path(path)
    kind = KINDS.get(file.suffix.lower(), "text")
    return _scan(_load(file, MAX_NOTEBOOK_BYTES if kind == "notebook" else MAX_BYTES), kind, os.fspath(path), file)


def read_text(text: str, kind: Kind = "markdown", path: str = "<text>") -> Document:
    r"""Read a document that is in no file, and so can `\input` none."""
    if len(text) > MAX_BYTES and kind != "notebook":
        raise InputError(f"the text is longer than the limit of {MAX_BYTES:,} characters")
    return _scan(text, kind, path, None)


def _scan(characters: str, kind: Kind, name: str, file: Path | None) -> Document:
    if kind == "notebook":
        return Document(name, tuple(scan_notebook(characters)))
    text = Text.of(characters, Place(1))
    if kind == "latex":
        return Document(name, tuple(scan_latex(text, file, _load)))
    return Document(name, tuple(scan_markdown(text, Macros(), plain=kind == "text")))


def _load(path: Path, limit: int = MAX_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path.name}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path.name} is larger than the limit of {limit // 1_000_000} MB")
    encoding = encoding_of(data)
    decoded = data.decode(encoding, "replace") if encoding else None
    if decoded is None or "\0" in decoded or decoded.startswith("%PDF"):
        raise InputError(f"{path.name} is not text; give Markdown, LaTeX, a notebook or plain text")
    return decoded
