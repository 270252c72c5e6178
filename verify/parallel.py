"""Spread independent pieces of work over the active joblib backend."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(item)` in order: serially, unless `joblib.parallel_config` names more jobs or a cluster."""
    from joblib import Parallel, delayed

    yield from Parallel(return_as="generator")(delayed(work)(item) for item in items)
