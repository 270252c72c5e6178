"""Tell a file's format from its content, and read it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from verify.data import arrays, files, text, workbook
from verify.data.dataset import Dataset
from verify.data.grid import Grid, Table
from verify.data.layout import find_table
from verify.data.options import Doubt, Options
from verify.data.table import to_dataset
from verify.errors import InputError, Unsettled

_MOST_DOUBTS = 40
_TABLE_OPTIONS = ("keep", "decimal", "header", "skip_lines", "keep_lines")
_REFUSED = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, and loading one can run any code",
    (b"\xd0\xcf\x11\xe0",): "an old .xls workbook, or one with a password",
    (b"PAR1\x15",): "a Parquet file",
    (b"\x89HDF", b"MATLAB "): "an HDF5 or MATLAB file",
    (b"PK\x03\x04",): "a zip archive that is neither xlsx, nor .npz, nor one packed table",
    (b'{"', b"{\n", b"[{", b"[[", b"[\n"): "JSON",
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"): "a web page or XML",
}


def read_data(path: str | Path, target: str | int | None = None, **reading: Any) -> Dataset:
    """Read features and a target from a file, or raise an InputError that says what to change. See `Options`.

    After a doubt the reading starts again with the likeliest answer. So one message names all the doubts, and the
    options that it proposes are known to work.
    """
    given = options = Options(target).add(**reading)
    source, doubts, remarks = None, [], list[str]()
    while True:
        try:
            source, remarks = (source, remarks) if source else open_file(Path(path), options)
            finish = to_dataset(find_table(source, options) if isinstance(source, Grid) else source, options)
            source = None
            dataset = finish()
            break
        except InputError as error:
            doubts += str(error).split("\n")
            settled = options.add(**error.guess) if isinstance(error, Doubt) else options
            if settled == options or len(doubts) > _MOST_DOUBTS:
                raise Unsettled(str(path), doubts + remarks, {}) from None
            options, source = settled, source if settled.skip_lines == options.skip_lines else None
    if doubts:
        raise Unsettled(str(path), doubts + remarks, {k: v for k, v in vars(options).items() if v != vars(given)[k]})
    first_label = dataset.first_label and f"{path}: {dataset.first_label}"
    return replace(dataset, remarks=(*remarks, *dataset.remarks), first_label=first_label)


def open_file(path: Path, options: Options, like: Dataset | None = None) -> tuple[Grid | Table, list[str]]:
    """Also a remark if the encoding is a guess. A file of rows to predict is read `like` the data that was fitted."""
    allow_only = (Options() if like else options).allow_only
    content, members = files.read_bytes(path)
    if "xl/workbook.xml" in members:
        allow_only("a workbook", *_TABLE_OPTIONS, "sheet")
        return workbook.read_grid(content, options), []
    if content.startswith(b"\x93NUMPY") or any(member.endswith(".npy") for member in members):
        allow_only("a NumPy file")
        return arrays.read_numpy(content, options, bool(like)), []
    if arrays.is_idx(content):
        allow_only("an IDX file", "labels")
        return arrays.read_idx(path, content, options, bool(like)), []
    for signatures, kind in _REFUSED.items():
        if content.startswith(signatures):
            raise InputError(f"This is {kind}. Save the data as CSV, xlsx or .npz.")
    blocks, remarks = files.decode(content, options.encoding)
    first = (head := next(blocks))[1][:1000].to_pylist()
    is_arff = any(line.lstrip().lower().startswith("@relation") for line in first)
    if not (is_arff or (options.delimiter is None and arrays.is_libsvm(first))):
        allow_only("a text table", *_TABLE_OPTIONS, "delimiter", "encoding")
        return text.read_grid(head, blocks, content, options), remarks
    allow_only("an ARFF file" if is_arff else "a LIBSVM file", "encoding", *["skip_lines"] * (not is_arff))
    numbers, parts = zip(head, *blocks, strict=True)
    lines = pa.concat_arrays(parts)
    return arrays.read_arff(lines) if is_arff else arrays.read_libsvm(np.hstack(numbers), lines, options, like), remarks
