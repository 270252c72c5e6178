"""Jupyter notebooks: the Markdown cells, and the cells that are typeset by a magic."""

import json
import re
from typing import Any

from verify.errors import InputError
from verify.notes.sources.document import Place, Prose, Segment
from verify.notes.sources.inputs import Inputs
from verify.notes.sources.macros import Macros
from verify.notes.sources.markdown import scan_markdown
from verify.notes.sources.text import Text

_TYPESET = re.compile(r"\A\s*%%(?:latex|markdown)\b")


def scan_notebook(characters: str, macros: Macros, inputs: Inputs) -> list[Segment]:
    segments: list[Segment] = []
    for number, cell in enumerate(_cells(characters), 1):
        source = _source(cell, number)
        if cell.get("cell_type") == "markdown" or _TYPESET.match(source):
            place = Place(1, number)
            text = inputs.markdown(Text.of(source, place).sub(_TYPESET, ""))
            segments += [*scan_markdown(text, macros), Prose("\n\n", place)]
    return segments


def _cells(characters: str) -> list[Any]:
    try:
        notebook = json.loads(characters)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not a notebook: it is not valid JSON ({error})") from None
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}]}:
            return cells
    raise InputError("not a notebook: it has no list of cells")


def _source(cell: Any, number: int) -> str:
    match cell.get("source", "") if isinstance(cell, dict) else None:
        case str(source):
            return source
        case list(lines) if all(isinstance(line, str) for line in lines):
            return "".join(lines)
    raise InputError(f"not a notebook: cell {number} has no text")
