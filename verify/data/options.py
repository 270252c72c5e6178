"""What a user can say about a file, and the questions that the readers ask."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from verify.data.dataset import Indices, Mask, listed, quoted
from verify.errors import InputError

_COLUMNS, _LINES = ("ignore", "keep", "categories"), ("skip_lines", "keep_lines")


class Doubt(InputError):
    """Something that only the user can settle. `guess` holds the options for the likeliest answer."""

    def __init__(self, message: str, **guess: Any) -> None:
        super().__init__(message)
        self.guess = guess


@dataclass(frozen=True)
class Options:
    """See docs/data.md. A column is a name, or a number from 1. Lines are numbers, or ranges such as "40-42"."""

    target: str | int | None = None
    ignore: tuple[str | int, ...] = ()
    keep: tuple[str | int, ...] = ()
    categories: tuple[str | int, ...] = ()
    decimal: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    skip_lines: tuple[str, ...] = ()
    keep_lines: tuple[str, ...] = ()
    drop_missing: bool = False
    sheet: str | None = None
    labels: str | Path | None = None
    encoding: str | None = None
    model: str | None = None
    """With "least-squares", a target of labels is a doubt, which "svc" settles."""
    baseline: bool = True

    def add(self, **given: Any) -> "Options":
        """Columns and lines join those that there are, and any other option is replaced."""
        if given.get("decimal") not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ',', not {given['decimal']!r}.")
        for name in given.keys() & {*_COLUMNS, *_LINES}:
            items = [given[name]] if isinstance(given[name], str | int) else list(given[name] or ())
            items = [part for item in items for part in str(item).split(",") if part] if name in _LINES else items
            given[name] = tuple(dict.fromkeys([*getattr(self, name), *items]))
        return replace(self, **given)

    def allow_only(self, kind: str, *names: str) -> None:
        """Refuse any other option, since it would do nothing for this kind of file."""
        always = ("target", "ignore", "categories", "drop_missing", "model", "baseline")
        for field in fields(self):
            if field.name not in (*names, *always) and getattr(self, field.name) != field.default:
                raise InputError(f"--{field.name.replace('_', '-')} does not apply to {kind}.")


def among(lines: Indices, ranges: Iterable[str]) -> Mask:
    """Which of the lines, in ascending order, lie in the ranges."""
    found = np.zeros(len(lines), dtype=bool)
    for part in ranges:
        match = re.fullmatch(r"\s*(\d{1,12})(?:-(\d{1,12}))?\s*", part)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
            raise InputError(f"{part!r} is not a line number or a range of them. Write them like 1,2,40-42.")
        found[slice(*np.searchsorted(lines, [int(match[1]), int(match[2] or match[1]) + 1]))] = True
    return found


def find_column(names: Sequence[str], wanted: str | int) -> int:
    """A column by its name, in any letter case, or by its number from 1. A negative number counts from the right."""
    key = str(wanted).strip()
    if not isinstance(wanted, int):
        exact = [j for j, name in enumerate(names) if name == key]
        matches = exact or [j for j, name in enumerate(names) if name.casefold() == key.casefold()]
        if len(matches) > 1:
            raise InputError(f"Columns {listed([j + 1 for j in matches])} are all named {key!r}. Give a number.")
        if matches:
            return matches[0]
    if key.removeprefix("-").isdecimal() and 1 <= abs(number := int(key)) <= len(names):
        return number - 1 if number > 0 else len(names) + number
    raise InputError(f"There is no column {key!r}. The columns are {listed([quoted(name) for name in names], 20)}.")


def find_columns(names: Sequence[str], wanted: Sequence[str | int]) -> set[int]:
    """Like `find_column`. An item that is no name may list several, between commas."""
    items = [[item] if isinstance(item, int) or item in names else item.split(",") for item in wanted]
    return {find_column(names, part) for parts in items for part in parts}
