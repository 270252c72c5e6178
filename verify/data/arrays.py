"""Files that hold arrays: NumPy's .npz and .npy, and MNIST's IDX."""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from verify.data import files
from verify.data.dataset import Dataset, check_size, choose_columns, find_columns, listed, quoted
from verify.data.options import Options
from verify.errors import InputError

_PAIRS = [
    (features, target)
    for features in ("x", "x_train", "train_x", "data", "features", "inputs", "images", "train_images", "arr_0")
    for target in ("y", "y_train", "train_y", "t", "target", "targets", "labels", "label", "train_labels", "arr_1")
]
_IDX_TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def from_arrays(
    X: NDArray, y: NDArray, target: str, options: Options, place: Callable[[int], str] = lambda i: f"row {i + 1}"
) -> Dataset:
    """Flatten each sample, name the features x1, x2, ..., and apply the options."""
    if X.ndim == 0 or X.size == 0 or y.size != len(X) or y.shape[:1] != X.shape[:1]:
        raise InputError(f"Features of shape {X.shape} and a target of shape {y.shape} do not give one row a sample.")
    if X.dtype.kind not in "biuf" or y.dtype.kind not in "biufUS":
        raise InputError(f"The features must be real numbers and the target numbers or text, not {X.dtype}, {y.dtype}.")
    check_size(len(X), X.size // len(X))
    X, y = X.reshape(len(X), -1).astype(np.float64, copy=False), y.ravel()
    y = np.char.decode(y, errors="replace") if y.dtype.kind == "S" else y
    names = [*(f"x{j + 1}" for j in range(X.shape[1])), target]
    features, chosen = choose_columns(names, options.target, find_columns(names, options.ignore))
    if y.dtype.kind == "U" and chosen == X.shape[1]:
        table, checked = X, features
    elif y.dtype.kind == "U" and X.shape[1] in features:
        raise InputError(f"{quoted(target)} holds text, so it cannot be a feature. Leave it out with --ignore.")
    else:
        table = np.column_stack([X, y]) if y.dtype.kind != "U" else X
        y, checked = table[:, chosen].astype(np.float64), sorted([*features, chosen])
    finite = np.isfinite(table)[:, checked]
    complete, remarks = finite.all(axis=1), []
    if not complete.all():
        i, j = np.argwhere(~finite)[0]
        if not options.drop_missing or not complete.any():
            cell = f"{place(i).capitalize()}, column {quoted(names[checked[j]])}"
            raise InputError(f"{cell} is {table[i, checked[j]]}. Correct it, or give --drop-missing.")
        remarks.append(
            f"Left out, as values are missing: {listed([place(i) for i in np.flatnonzero(~complete).tolist()])}."
        )
    X, y = table[np.ix_(complete, features)].astype(np.float64, copy=False), y[complete]
    first_label = f"Row 1 of {quoted(target)}: {quoted(y[0])}" if y.dtype.kind == "U" else ""
    return Dataset(X, y, tuple(names[j] for j in features), names[chosen], tuple(remarks), first_label)


def read_numpy(content: bytes, options: Options) -> Dataset:
    """Two arrays with the usual names, or one table whose last column is the target."""
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return _from_table(loaded, options)
        names = list(loaded.files)
        if len(names) == 1:
            return _from_table(np.asarray(loaded[names[0]]), options)
        features, target = _choose_arrays(names, options.target)
        X, y = np.asarray(loaded[features]), np.asarray(loaded[target])
    except InputError:
        raise
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        if "pickle" in str(error):
            raise InputError(
                "An array holds Python objects, and loading those can run any code. Save numbers."
            ) from None
        raise InputError(f"The NumPy file is damaged: {error}.") from error
    dataset = from_arrays(X, y, target, options)
    unused = [name for name in names if name not in (features, target)]
    remark = f"The features are the array {features} and the target is {target}."
    return replace(dataset, remarks=(remark + (f" Not used: {listed(unused)}." if unused else ""), *dataset.remarks))


def _from_table(table: NDArray, options: Options) -> Dataset:
    if table.ndim != 2 or table.shape[1] < 2:
        raise InputError(f"A single array must be a table of two or more columns, and this has shape {table.shape}.")
    return from_arrays(table[:, :-1], table[:, -1], "y", options)


def _choose_arrays(names: list[str], target: str | int | None) -> tuple[str, str]:
    spelled = {name.lower(): name for name in names}
    if isinstance(target, str) and target in names:
        others = [name for name in names if name != target]
        twin = re.sub(r"(?<![a-z])y(?![a-z])", "x", target.lower()).replace("labels", "images")
        usual = [spelled[name] for name in (twin, *(pair[0] for pair in _PAIRS)) if spelled.get(name) in others]
        if usual or len(others) == 1:
            return (usual or others)[0], target
    for features, label in _PAIRS:
        if features in spelled and label in spelled:
            return spelled[features], spelled[label]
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


def read_idx(path: Path, content: bytes, options: Options) -> Dataset:
    """Images, with labels from the file that is named, or from the one that MNIST's naming puts beside them."""
    images = _idx_array(content)
    if images.ndim == 1:
        raise InputError("This IDX file holds labels. Give the file of images, and this one with --labels.")
    twin = path.with_name(re.sub(r"idx\d", "idx1", path.name.replace("images", "labels")))
    if options.labels is None and (twin == path or not twin.exists()):
        raise InputError("An IDX file of images holds no target. Give the file of labels with --labels.")
    source = Path(options.labels or twin)
    try:
        if not is_idx(labels := files.read_bytes(source)):
            raise InputError("This is not an IDX file.")
        y = _idx_array(labels)
    except InputError as error:
        raise InputError(f"Its labels, {source}: {error}") from error
    dataset = from_arrays(images, y, "label", options)
    return replace(dataset, remarks=(f"The labels are from {source}.", *dataset.remarks))
