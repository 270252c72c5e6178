"""Files that hold arrays: NumPy's .npz and .npy, MNIST's IDX, LIBSVM's sparse format and Weka's ARFF."""

import csv
import io
import math
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.io.arff import loadarff
from sklearn.datasets import load_svmlight_file

from verify.data import files
from verify.data.dataset import Dataset, Indices, check_size, left_out, listed, quoted, spans
from verify.data.grid import Cells, Table, matches
from verify.data.options import Doubt, Options, among
from verify.errors import InputError

_FEATURES = ("x", "x_train", "train_x", "data", "features", "inputs", "images", "train_images", "arr_0")
_TARGETS = ("y", "y_train", "train_y", "t", "target", "targets", "labels", "label", "train_labels", "arr_1")
_IDX_TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_NUMBER = r"[+-]?(?i:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf)"
_ENTRY = rf"\d+:{_NUMBER}"


def _table(names: list[str], columns: list[NDArray], *remarks: str) -> Table:
    def column(j: int) -> Cells:
        values = np.char.decode(columns[j], errors="replace") if columns[j].dtype.kind == "S" else columns[j]
        return pa.array(values.astype(str if j in nominal else float))

    nominal = frozenset(j for j, values in enumerate(columns) if values.dtype.kind not in "biuf")
    return Table(names, column, np.arange(1, len(columns[0]) + 1), "row", remarks, nominal=nominal)


def _from_arrays(X: NDArray, y: NDArray | None, target: str, *remarks: str) -> Table:
    """Flatten each sample, and name the features x1, x2, ... Rows to predict need no target."""
    y = np.zeros(X.shape[:1]) if y is None else y
    if X.ndim == 0 or X.size == 0 or y.size != len(X) or y.shape[:1] != X.shape[:1]:
        raise InputError(f"Features of shape {X.shape} and a target of shape {y.shape} do not give one row a sample.")
    if X.dtype.kind not in "biuf" or y.dtype.kind not in "biufUS":
        raise InputError(f"The features must be real numbers and the target numbers or text, not {X.dtype}, {y.dtype}.")
    check_size(len(X), width := X.size // len(X))
    columns = [*X.reshape(len(X), -1).T, y.ravel()][: width + bool(target)]
    return _table([*(f"x{j + 1}" for j in range(width)), target][: len(columns)], columns, *remarks)


def read_numpy(content: bytes, options: Options, to_predict: bool) -> Table:
    """Two arrays with the usual names, or one table whose last column is the target."""
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        arrays = {"X": loaded} if isinstance(loaded, np.ndarray) else loaded
        features, target = _choose_arrays(list(arrays), options.target, to_predict)
        X, y = np.asarray(arrays[features]), np.asarray(arrays[target]) if target else None
    except InputError:
        raise
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"The NumPy file is damaged, or holds Python objects, which can run code: {error}") from error
    if len(arrays) > 1:
        unused = [name for name in arrays if name not in (features, target)]
        remark = f"The features are the array {features}" + f" and the target is {target}" * bool(target)
        return _from_arrays(X, y, target, remark + f". Not used: {listed(unused)}" * bool(unused) + ".")
    if not to_predict and (X.ndim != 2 or X.shape[1] < 2):
        raise InputError(f"A single array must be a table of two or more columns, and this has shape {X.shape}.")
    return _from_arrays(X, None, "") if to_predict else _from_arrays(X[:, :-1], X[:, -1], "y")


def _choose_arrays(names: list[str], target: str | int | None, to_predict: bool) -> tuple[str, str]:
    def first(*wanted: str) -> str:
        return next((name for key in wanted for name in names if name.lower() == key and name != target), "")

    if len(names) == 1:
        return names[0], ""
    if to_predict and (features := first("x_test", "test_x", "test_images", *_FEATURES)):
        return features, ""
    if isinstance(target, str) and target in names:
        twin = re.sub(r"(?<![a-z])y(?![a-z])", "x", target.lower()).replace("labels", "images")
        if features := first(twin, *_FEATURES, *(map(str.lower, names) if len(names) == 2 else ())):
            return features, target
    if first(*_FEATURES) and first(*_TARGETS):
        return first(*_FEATURES), first(*_TARGETS)
    raise InputError(f"The arrays are {listed(names)}. Name the target's with --target, and call the features X.")


def is_idx(content: bytes) -> bool:
    return len(content) >= 8 and content[:2] == b"\0\0" and content[2] in _IDX_TYPES and 1 <= content[3] <= 4


def _idx_array(content: bytes) -> NDArray:
    """Two zero bytes, a type, the number of dimensions, each dimension in four bytes, then the entries."""
    dtype, start = np.dtype(_IDX_TYPES[content[2]]), 4 + 4 * content[3]
    shape = [int.from_bytes(content[k : k + 4]) for k in range(4, start, 4)]
    if len(content) != (expected := start + math.prod(shape) * dtype.itemsize):
        raise InputError(f"An IDX file of shape {tuple(shape)} has {expected:,} bytes, and this has {len(content):,}.")
    return np.frombuffer(content, dtype, offset=start).reshape(shape)


def read_idx(path: Path, content: bytes, options: Options, to_predict: bool) -> Table:
    """Images, with labels from the file that is named, or from the one that MNIST's naming puts beside them."""
    images = _idx_array(content)
    if images.ndim == 1:
        raise InputError("This IDX file holds labels. Give the file of images, and this one with --labels.")
    if to_predict:
        return _from_arrays(images, None, "")
    twin = path.with_name(re.sub(r"idx\d", "idx1", path.name.replace("images", "labels")))
    if options.labels is None and (twin == path or not twin.exists()):
        raise InputError("An IDX file of images holds no target. Give the file of labels with --labels.")
    source = Path(options.labels or twin)
    try:
        if not is_idx(labels := files.read_bytes(source)[0]):
            raise InputError("This is not an IDX file.")
        y = _idx_array(labels)
    except InputError as error:
        raise InputError(f"Its labels, {source}: {error}") from error
    return _from_arrays(images, y, "label", f"The labels are from {source}.")


def is_libsvm(lines: list[str]) -> bool:
    """Whether most of the first lines that have features go on with index:value to their end."""
    sample = [tokens for line in lines if len(tokens := line.partition("#")[0].split()) > 1]
    return 2 * sum(bool(re.fullmatch(_ENTRY, tokens[-1])) and ":" in tokens[1] for tokens in sample) > len(sample)


def read_libsvm(numbers: Indices, lines: Cells, options: Options, like: Dataset | None) -> Table:
    """A target, then index:value for each feature that is not zero. Rows to predict are indexed `like` the others."""
    kept = ~((skipped := among(numbers, options.skip_lines)) | matches(lines, r"^\s*#"))
    if (faulty := kept & ~matches(lines, rf"^\s*{_NUMBER}(\s+qid:\d+)?(\s+{_ENTRY})*\s*(#|$)")).any():
        line = f"Line {numbers[faulty][0]}, {quoted(lines[faulty.argmax()].as_py())},"
        raise Doubt(f"{line} is not a number followed by index:value.", skip_lines=spans(numbers[faulty]))
    file = io.BytesIO("\n".join(lines.filter(kept).to_pylist()).encode())
    try:
        X, y = load_svmlight_file(file, zero_based=True)
    except (ValueError, OverflowError) as error:  # It reads line by line, and stops at the fault.
        number = numbers[kept][file.getvalue().count(b"\n", 0, file.tell() - 1)]
        raise InputError(f"Line {number} has an index that is repeated, out of order or past the limit.") from error
    # Indices start at 1, unless a 0 is among them.
    first = int(0 not in X.indices and not (like and like.first_index == 0))
    if like and like.first_index not in (None, first):
        raise InputError("The indices start at 0, and those of the data that was fitted start at 1.")
    X.resize(len(y), max(X.shape[1], like.width - 1 + first if like else 0))
    check_size(*X.shape)
    remarks = left_out("line", numbers[skipped], "as asked") + ([] if first else ["Index 0 is named x1."])
    table = _from_arrays(X.toarray("F")[:, first:], y, "label", *remarks)
    return replace(table, lines=numbers[kept], noun="line", first_index=first)


def read_arff(lines: Cells) -> Table:
    try:
        rows, _ = loadarff(io.StringIO("".join(f"{line.strip()}\n" for line in lines.to_pylist())))
    except (OSError, NotImplementedError, ValueError, IndexError, StopIteration, csv.Error) as error:
        raise InputError(f"SciPy cannot read this ARFF file ({error}). Save it as CSV.") from error
    names = [name.strip("'\"") for name in rows.dtype.names]
    check_size(len(rows), len(names))
    return replace(_table(names, [rows[name] for name in rows.dtype.names]), headings=names)
