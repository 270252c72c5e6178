"""LIBSVM's sparse format: a target, then index:value for each feature that is not zero."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from verify.data.arrays import from_arrays
from verify.data.dataset import Dataset, check_size, listed, quoted
from verify.data.options import Options
from verify.errors import InputError

_NUMBER = r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf)"
_TARGET = re.compile(_NUMBER, re.IGNORECASE)
_ENTRY = re.compile(rf"(\d{{1,12}}):({_NUMBER})", re.IGNORECASE)


def _records(lines: list[str], options: Options) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, 1):
        if number not in options.skip_lines and (tokens := line.partition("#")[0].split()):
            yield number, tokens


def is_libsvm(lines: list[str], options: Options) -> bool:
    """Whether most of the first lines that have features go on with index:value to their end."""
    sample = [tokens for _, tokens in islice(_records(lines, options), 200) if len(tokens) > 1]
    sparse = sum(bool(_ENTRY.fullmatch(tokens[-1])) and ":" in tokens[1] for tokens in sample)
    return options.delimiter is None and 2 * sparse > len(sample)


def read(lines: list[str], options: Options) -> Dataset:
    numbers, targets, rows = [], [], []
    for number, (target, *entries) in _records(lines, options):
        if not _TARGET.fullmatch(target):
            raise InputError(
                f"Line {number}: the target {quoted(target)} is not a number. Fix it or give --skip-lines {number}."
            )
        numbers.append(number)
        targets.append(float(target))
        rows.append(_entries(number, entries))
    # Indices start at 1, unless a 0 is among them.
    first = 0 if any((indices == 0).any() for indices, _ in rows) else 1
    width = max(int(indices.max(initial=0)) for indices, _ in rows) + 1 - first
    check_size(len(rows), width)
    X = np.zeros((len(rows), width))
    for row, (indices, values) in zip(X, rows, strict=True):
        row[indices - first] = values
    dataset = from_arrays(X, np.array(targets), "label", options, lambda i: f"line {numbers[i]}")
    skipped = [number for number in range(1, len(lines) + 1) if number in options.skip_lines]
    remarks = [f"Left out as asked: line {listed(skipped)}."] if skipped else []
    remarks += ["The indices start at 0, so x1 is index 0."] if first == 0 else []
    return replace(dataset, remarks=(*remarks, *dataset.remarks))


def _entries(number: int, tokens: list[str]) -> tuple[np.ndarray, np.ndarray]:
    entries: dict[int, float] = {}
    for token in tokens:
        if token.startswith("qid:"):
            continue
        if not (match := _ENTRY.fullmatch(token)):
            raise InputError(f"Line {number}: {quoted(token)} is not index:value, with a decimal point in the value.")
        if int(match[1]) in entries:
            raise InputError(f"Line {number} gives index {match[1]} twice.")
        entries[int(match[1])] = float(match[2])
    return np.array(list(entries), dtype=np.int64), np.array(list(entries.values()))
