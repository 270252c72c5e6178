"""The working precision of ball arithmetic."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_TURN = threading.RLock()


@contextmanager
def workprec(bits: int) -> Iterator[None]:
    """python-flint keeps one precision for the whole process, so threads take turns to set it."""
    with _TURN, ctx.workprec(bits):
        yield
