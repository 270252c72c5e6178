"""Tell a file's format from its content, and read it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from verify.data import arrays, files, libsvm, text, workbook
from verify.data.dataset import Dataset
from verify.data.options import Lines, Options
from verify.data.table import read_table
from verify.errors import InputError

_TABLE_OPTIONS = ("keep", "decimal", "header", "skip_lines", "keep_lines", "drop_missing")
_REFUSED = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, and loading one can run any code",
    (b"\xd0\xcf\x11\xe0",): "an old .xls workbook, or one with a password",
    (b"PAR1\x15",): "a Parquet file",
    (b"\x89HDF", b"MATLAB "): "an HDF5 or MATLAB file",
    (b"PK\x03\x04",): "a zip archive that is neither xlsx, nor .npz, nor one packed table",
    (b'{"', b"{\n", b"[{", b"[[", b"[\n"): "JSON",
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"): "a web page or XML",
}


def read_data(
    path: str | Path,
    target: str | int | None = None,
    *,
    ignore: str | Iterable[str | int] | None = (),
    keep: str | Iterable[str | int] | None = (),
    decimal: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    skip_lines: str | Iterable[int] | None = (),
    keep_lines: str | Iterable[int] | None = (),
    drop_missing: bool = False,
    sheet: str | None = None,
    labels: str | Path | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read features and a target from a file, or raise an InputError that says what to change.

    target, ignore: columns by name or by number from 1. The target defaults to the last column.
    keep: columns that are data though they look like the rows' IDs.
    decimal: "." or ",". delimiter: one character, "tab", or "space" for runs of white space.
    header: whether the table's first row holds names.
    skip_lines: lines to leave out, as numbers or as text such as "1,40-42".
    keep_lines: lines that are data though they look like totals.
    drop_missing: leave out rows with a missing cell. sheet: of a workbook. labels: the file of labels for IDX images.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    ignored, kept = ((names,) if isinstance(names, str) else tuple(names or ()) for names in (ignore, keep))
    lines = Lines.of(skip_lines), Lines.of(keep_lines)
    options = Options(
        target, ignored, kept, decimal, delimiter, header, *lines, bool(drop_missing), sheet, labels, encoding
    )
    try:
        dataset = _read(Path(path), options)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return replace(dataset, first_label=dataset.first_label and f"{path}: {dataset.first_label}")


def _read(path: Path, options: Options) -> Dataset:
    content = files.read_bytes(path)
    members = files.zip_members(content) if content.startswith(b"PK\x03\x04") else []
    if "xl/workbook.xml" in members:
        options.allow_only("a workbook", *_TABLE_OPTIONS, "sheet")
        return read_table(workbook.read_grid(content, options), options)
    if content.startswith(b"\x93NUMPY") or any(member.endswith(".npy") for member in members):
        options.allow_only("a NumPy file", "drop_missing")
        return arrays.read_numpy(content, options)
    if len(members) == 1:
        content = files.unzip(content, members[0])
    if arrays.is_idx(content):
        options.allow_only("an IDX file", "drop_missing", "labels")
        return arrays.read_idx(path, content, options)
    for signatures, kind in _REFUSED.items():
        if content.startswith(signatures):
            raise InputError(f"This is {kind}. Save the data as CSV, xlsx or .npz.")
    lines, remarks = files.decode(content, options.encoding)
    if libsvm.is_libsvm(lines, options):
        options.allow_only("a LIBSVM file", "skip_lines", "drop_missing", "encoding")
        return libsvm.read(lines, options)
    options.allow_only("a text table", *_TABLE_OPTIONS, "delimiter", "encoding")
    try:
        dataset = read_table(text.read_grid(lines, options), options)
    except InputError as error:  # The wrong code page can be the cause.
        raise InputError(" ".join([str(error), *remarks])) from error
    return replace(dataset, remarks=(*remarks, *dataset.remarks))
