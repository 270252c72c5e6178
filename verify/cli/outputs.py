"""The files that a command writes: checked before the work starts, and never at the cost of the user's own."""

import os
import re
from pathlib import Path

from verify.cli.commands import Options, inputs_of
from verify.errors import InputError

# An existing file is replaced only if its name, or its first bytes, show that it is of the kind being written.
_KINDS = {
    "html": ((".html", ".htm"), b"<!DOCTYPE html>"),
    "junit": ((".xml",), rb"(<\?xml[^>]*>\s*)?<testsuites?\b"),
    "plot": ((".png", ".svg", ".pdf", ".jpg", ".jpeg"), rb"\x89PNG"),
}


def check_outputs(options: Options) -> None:
    """Refuse what could not be written or should not be replaced, and make the folders that are missing."""
    taken = dict.fromkeys(inputs_of(options), "an input")
    for kind in _KINDS:
        if kind in options:
            try:
                _check(kind, options[kind], taken, options.get("json", False))
            except (OSError, ValueError) as error:
                raise _cannot_write(kind, options[kind], error) from None
            taken[options[kind]] = f"the file of --{kind}"


def _check(kind: str, name: str, taken: dict[str, str], json: bool) -> None:
    path = Path(name)
    for other, role in taken.items():
        if _same(name, other):
            raise InputError(f"it is also {role}")
    if name == "-" or (json and _same(name, "/dev/stdout")):
        raise InputError("it needs a file, not standard output")
    if path.is_dir() or name.endswith(("/", os.sep)):
        raise InputError("it is a folder")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        path.resolve().unlink()
    elif path.is_file():
        suffixes, opening = _KINDS[kind]
        with path.open("r+b") as file:
            start = file.read(200)
        if start and not re.match(opening, start) and path.resolve().suffix.lower() not in suffixes:
            raise InputError(f"it exists and is no {suffixes[0]} file, so it is left as it is")


def _same(one: str, other: str) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def write_output(kind: str, name: str, text: str) -> None:
    try:
        Path(name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise _cannot_write(kind, name, error) from None


def _cannot_write(kind: str, name: str, error: Exception) -> InputError:
    return InputError(f"cannot write --{kind} {name}: {getattr(error, 'strerror', None) or error}")
