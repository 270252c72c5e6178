"""Standard output for the report alone, and standard error for progress."""

import codecs
import io
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from html.entities import codepoint2name
from typing import Any, TextIO

from verify.report.words import printable, shorten

_BAR_WIDTH = 20
_ASCII = {"ᵀ": "^T", "‖": "||", "−": "-", "²": "^2", "·": "*", "…": "..."}


def _named(error: Any) -> tuple[str, int]:
    """What the terminal's encoding lacks is written much as in LaTeX: λ as \\lambda, and ≤ as \\le."""
    character = error.object[error.start]
    name = codepoint2name.get(ord(character))
    gap = " " if error.object[error.start + 1 : error.start + 2].isalnum() else ""
    return _ASCII.get(character, f"\\{name}{gap}" if name else ascii(character)[1:-1]), error.start + 1


def tolerate_any_encoding() -> None:
    codecs.register_error("mlverify.named", _named)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="mlverify.named")


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour() -> bool:
    return not os.environ.get("NO_COLOR") and (bool(os.environ.get("FORCE_COLOR")) or is_terminal(sys.stdout))


def say(text: str, stream: TextIO) -> None:
    """Neither a reader that has gone, such as `head`, nor a log that is full changes the work or the exit code."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # Python would try the buffered text again as it exits, and then exit 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is not sys.stderr and not isinstance(error, BrokenPipeError):
            raise


@contextmanager
def stray_output_to_stderr() -> Iterator[None]:
    """Whatever Python code, compiled libraries or child processes print goes to standard error meanwhile."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


class Meter:
    """Progress. On a terminal it is one line, redrawn. A log gets a line for a new stage, and else ever fewer."""

    def __init__(self, stream: TextIO, delay: float = 0, clock: Callable[[], float] = time.monotonic) -> None:
        self._stream, self._clock = stream, clock
        self._redraws = is_terminal(stream)
        self._start = clock()
        self._first = self._due = self._start + delay
        self._doing = ""

    def __call__(self, doing: str, done: int, total: int) -> None:
        now = self._clock()
        if now < (self._first if doing != self._doing else self._due):
            return
        self._doing = doing
        self._due = now + (0.1 if self._redraws else min(max(10, now - self._start), 120))
        text = f"[{now - self._start:3.0f} s] {printable(doing)}" + (f" ({done}/{total})" if total > 1 else "")
        if self._redraws:
            bar = "#" * (_BAR_WIDTH * min(done, total) // max(total, 1))
            line = shorten(f"{bar:.<{_BAR_WIDTH}} {text}", shutil.get_terminal_size().columns - 1)
            say(f"\r{line}\x1b[K", self._stream)
        else:
            say(f"{text}\n", self._stream)

    def close(self) -> None:
        if self._redraws:
            say("\r\x1b[K", self._stream)
