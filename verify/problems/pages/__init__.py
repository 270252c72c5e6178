"""The bundled convex problems. Each is a page, read by the same code as a user's."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from verify import terms as t
from verify.errors import InputError

FOLDER = Path(__file__).parent
SUFFIXES = (".md", ".markdown", ".tex", ".txt", ".ipynb")


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.md"))


def is_page(problem: str | os.PathLike[str]) -> bool:
    return Path(problem).suffix.lower() in SUFFIXES


def load(problem: str | os.PathLike[str]) -> t.Program:
    """The problem of a page, or the bundled one of that name."""
    from verify.notes import read_program

    if problem in names():
        return _bundled(os.fspath(problem))
    if not is_page(problem):
        raise InputError(f"the problem must be a page such as problem.md, or one of {', '.join(names())}")
    if not Path(problem).is_file():
        raise InputError(f"there is no file {problem}")
    return read_program(problem)


@cache
def _bundled(name: str) -> t.Program:
    return replace(load(FOLDER / f"{name}.md"), source=f"{name}.md")
