"""A document's paragraphs and displayed formulas, which the HTML report sets the steps among."""

import re
from collections.abc import Sequence
from dataclasses import replace

from verify.findings import Passage
from verify.notes.sources.document import Document, Formula, Place, Prose

_PARAGRAPH_BREAK = re.compile(r"(\n\s*\n)")


def passages(document: Document) -> tuple[Passage, ...]:
    runs: list[list[Prose | Formula]] = [[]]
    for segment in document.segments:
        if isinstance(segment, Formula) and segment.display:
            runs += [[segment], []]
        elif isinstance(segment, Formula | Prose):
            pieces: Sequence[Prose | Formula] = _paragraphs(segment) if isinstance(segment, Prose) else [segment]
            for count, piece in enumerate(pieces):
                if count or (runs[-1] and _home(runs[-1][0].place) != _home(piece.place)):
                    runs.append([])
                runs[-1].append(piece)
    return tuple(_passage(run) for run in runs if any(piece.text.strip() for piece in run))


def _home(place: Place) -> tuple[str | None, int | None]:
    return place.source, place.cell


def _paragraphs(prose: Prose) -> list[Prose]:
    found, line = [], prose.place.line
    for count, text in enumerate(_PARAGRAPH_BREAK.split(prose.text)):
        if count % 2 == 0:
            found.append(Prose(text, replace(prose.place, line=line)))
        line += text.count("\n")
    return found


def _passage(run: list[Prose | Formula]) -> Passage:
    """Its lines are those of its formulas, where a step can stand."""
    parts = [""]
    for piece in run:
        if isinstance(piece, Formula):
            parts += [piece.text, ""]
        else:
            parts[-1] += piece.text
    formulas = [piece for piece in run if isinstance(piece, Formula)]
    lines = range(formulas[0].place.line, formulas[-1].places[-1].line + 1) if formulas else range(0)
    place = run[0].place
    return Passage(tuple(parts), lines, place.cell, place.source, display=any(f.display for f in formulas))
