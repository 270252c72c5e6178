"""Draw and shrink with Hypothesis, so that one seed gives one report.

Hypothesis now and then draws a constant that it found in the loaded modules, unless the range is of whole numbers
under 100. So the audit's strategies are built from such ranges alone.
"""

import contextlib
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st

Example = TypeVar("Example")

SEEDS = st.tuples(*[st.integers(0, 63)] * 5).map(lambda digits: reduce(lambda high, low: 64 * high + low, digits))


class _Found(Exception):
    pass


class _Enough(BaseException):
    """Not an Exception, which Hypothesis would go on to shrink."""


def _search(strategy: st.SearchStrategy[Any], visit: Callable[[Any], None], count: int, number: int) -> None:
    """Every setting is given, so that the user's profile changes nothing."""

    @seed(number)
    @settings(
        max_examples=count,
        phases=(Phase.generate, Phase.shrink),
        database=None,
        deadline=None,
        derandomize=False,
        backend="hypothesis",
        verbosity=Verbosity.quiet,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def each(example: Any) -> None:
        visit(example)

    each()


def examples(strategy: st.SearchStrategy[Example], count: int, number: int) -> list[Example]:
    """Hypothesis starts from the simplest example whatever the seed, so that one is left out."""
    drawn: list[Example] = []
    _search(strategy, drawn.append, count + 1, number)
    return drawn[1:] or drawn


def simplest(strategy: st.SearchStrategy[Example], fails: Callable[[Example], bool | None]) -> Example | None:
    """The simplest example found that fails. `fails` must repeat itself, and gives None when no more may be tried."""
    found: list[Example] = []

    def visit(example: Example) -> None:
        if (failed := fails(example)) is None:
            raise _Enough
        if failed:
            found.append(example)
            raise _Found

    with contextlib.suppress(_Found, _Enough):
        _search(strategy, visit, 60, 0)
    return found[-1] if found else None
