"""Find documents and read them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from verify.decoding import encoding_of
from verify.errors import InputError
from verify.notes.sources.document import Document, Place, Segment
from verify.notes.sources.inputs import Inputs
from verify.notes.sources.latex import scan_latex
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


class MacroFiles(NamedTuple):
    """The definitions that a project keeps apart from its pages, and the files that hold them."""

    macros: Macros
    paths: tuple[Path, ...]


def find_documents(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Each file as given, and the documents under each folder in order of name."""
    found: list[str] = []
    for path in (os.fspath(given) for given in paths):
        if not os.path.exists(path):
            raise InputError(f"{path}: no such file or folder")
        found += _walk(path) if os.path.isdir(path) else [path]
    # A chapter is checked as a part of its book, where its macros are defined, and not a second time alone.
    parts = {part for path in found for part in _parts(Path(path))} if len(found) > 1 else set()
    return [path for path in dict.fromkeys(found) if Path(path).resolve() not in parts]


def _walk(root: str) -> list[str]:
    found = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in _NOT_NOTES)
        notes = (name for name in sorted(names) if Path(name).suffix.lower() in KINDS and not name.startswith("."))
        found += [os.path.join(folder, name) for name in notes]
    return found


def _parts(path: Path) -> set[Path]:
    if path.is_file():  # A pipe can be read only once.
        with suppress(InputError):  # It is reported when the file itself is read.
            _read(path, Macros(), inputs := Inputs(path, _load))
            return inputs.read
    return set()


def read_macros(paths: Iterable[str | os.PathLike[str]]) -> MacroFiles:
    """Read each file as its suffix says; with any other suffix, such as `.sty`, as LaTeX. A later one overrides."""
    macros, files = Macros(), [Path(path) for path in paths]
    for file in files:
        macros = Macros(macros)
        try:
            if file.suffix.lower() == ".json":
                macros.learn_table(_load(file))
            else:
                _read(file, macros, Inputs(file, _load), otherwise="latex")
            if not macros.has_own:
                raise InputError(r"it defines no macro, with \newcommand, \def or their kind")
        except InputError as error:
            raise InputError(f"--macros {file}: {error}") from None
    return MacroFiles(macros, tuple(file.resolve() for file in files))


def read_document(path: str | os.PathLike[str], given: MacroFiles | None = None) -> Document:
    """Read a file as its suffix says; with any other suffix, as plain text."""
    macros, allowed = given or (None, ())
    return Document(os.fspath(path), _read(Path(path), Macros(macros), Inputs(Path(path), _load, allowed)))


def read_text(text: str, kind: Kind = "markdown", path: str = "<text>") -> Document:
    r"""Read a document that is in no file, and so can `\input` none."""
    if len(text) > MAX_BYTES and kind != "notebook":
        raise InputError(f"the text is longer than the limit of {MAX_BYTES:,} characters")
    return Document(path, _scan(text, kind, Macros(), Inputs(None, _load)))


def _read(file: Path, macros: Macros, inputs: Inputs, otherwise: Kind = "text") -> tuple[Segment, ...]:
    kind = KINDS.get(file.suffix.lower(), otherwise)
    return _scan(_load(file, MAX_NOTEBOOK_BYTES if kind == "notebook" else MAX_BYTES), kind, macros, inputs)


def _scan(characters: str, kind: Kind, macros: Macros, inputs: Inputs) -> tuple[Segment, ...]:
    if kind == "notebook":
        segments = scan_notebook(characters, macros, inputs)
    elif kind == "latex":
        segments = scan_latex(inputs.latex(Text.of(characters, Place(1))), macros)
    else:
        segments = scan_markdown(inputs.markdown(Text.of(characters, Place(1))), macros, plain=kind == "text")
    return (*inputs.skipped, *segments)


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
