"""Rows to predict, read as the fitted file was."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from verify.data.dataset import Dataset, Floats, Mask, design, listed, spans
from verify.data.grid import Grid, Table
from verify.data.layout import find_table
from verify.data.options import Doubt, Options, find_column
from verify.data.reader import open_file
from verify.data.table import read, read_numbers
from verify.errors import InputError

_SHARED_OPTIONS = ("decimal", "delimiter", "header", "encoding")


@dataclass(frozen=True)
class NewRows:
    X: Floats
    """The rows that have every feature, encoded."""
    complete: Mask
    remarks: tuple[str, ...]

    def predictions(self, model: Pipeline) -> list[Any]:
        """One for each row, and None where a value is missing."""
        try:
            found = iter(model[1:].predict(self.X).tolist() if len(self.X) else ())
        except ValueError as error:
            raise InputError(f"Cannot predict: {error}") from error
        return [next(found) if is_whole else None for is_whole in self.complete]


def read_new_rows(path: str | Path, like: Dataset, reading: dict[str, Any]) -> NewRows:
    """Of the options for the fitted file, those that say how it is written hold for this one too."""
    options = Options().add(**{name: reading.get(name) for name in _SHARED_OPTIONS})
    try:
        source, remarks = open_file(Path(path), options, like)
        table = find_table(source, options, [x.name for x in like.columns]) if isinstance(source, Grid) else source
        first = source.row(0) if isinstance(source, Grid) and like.has_header and table.headings is None else None
        if first and set(first.cells) & {feature.name for feature in like.columns}:
            raise InputError(f"The names {first} do not match the {len(table.names)} columns below. Give --delimiter.")
        X, complete = _encode(table, like, options, remarks := [*remarks, *table.remarks])
    except InputError as error:
        is_local = isinstance(error, Doubt) and not error.guess.keys() <= set(_SHARED_OPTIONS)
        advice = " Options that choose rows apply only to the file that is fitted, so edit this one." * is_local
        raise InputError(f"{path}: {error}{advice}") from None
    if not complete.all():
        remarks.append(
            f"A value is missing, and so is the prediction: {table.noun} {listed(spans(table.lines[~complete]))}."
        )
    return NewRows(X, complete, tuple(f"{path}: {remark}" for remark in remarks))


def _encode(table: Table, like: Dataset, options: Options, remarks: list[str]) -> tuple[Floats, Mask]:
    wanted = dict(zip(_positions(table, like), like.columns, strict=True))
    columns = {j: read(table, j, as_text=bool(feature.levels)) for j, feature in wanted.items()}
    values = read_numbers(table, {j: columns[j] for j in wanted if not wanted[j].levels}, options, remarks)
    complete = ~np.any([columns[j].missing(bool(wanted[j].levels)) for j in wanted], axis=0)
    for j, feature in wanted.items():
        if feature.unit and columns[j].unit not in ("", feature.unit):
            raise InputError(f"{table.title(j)} is in {columns[j].unit}, and was fitted in {feature.unit}.")
        if feature.levels:
            values[j] = feature.codes(columns[j].words)[columns[j].codes]
            if (new := np.isnan(values[j]) & complete).any():
                raise InputError(f"{table.show(new.argmax(), j)} is none of the categories {listed(feature.levels)}.")
    return design(like.columns, (values[j][complete] for j in wanted), complete.sum()), complete


def _positions(table: Table, like: Dataset) -> list[int]:
    """By name if both files have names. Otherwise the features alone, or the fitted file with or without its target."""
    names, positions = [each.name for each in like.columns], [each.position for each in like.columns]
    if table.headings is not None and like.has_header and len(set(names)) == len(names):
        known = {name.casefold() for name in table.names}
        if absent := [repr(name) for name in names if name.casefold() not in known]:
            raise InputError(f"There is no column {listed(absent)}. The columns are {listed(table.names, 20)}.")
        return [find_column(table.names, name) for name in names]
    without_target = [j - (j > like.target_position) for j in positions]
    choices = {like.width - 1: without_target, like.width: positions, len(names): list(range(len(names)))}
    if len(table.names) not in choices:
        raise InputError(f"There are {len(table.names)} columns, and the model takes {len(names)}: {listed(names)}.")
    return choices[len(table.names)]
