"""Spread independent pieces of work over the active joblib backend."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TypeVar

from verify.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(item)` in order: serially, unless `joblib.parallel_config` names more jobs or a cluster.

    An item may be worked on another machine, outside the main thread, and twice if its worker dies.
    So it carries its content and not a path, and `work` only returns a result.
    """
    from joblib.parallel import Parallel, delayed, get_active_backend

    streams = get_active_backend()[0].supports_return_generator  # The multiprocessing backend does not.
    yield from Parallel(return_as="generator" if streams else "list")(delayed(work)(item) for item in items)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Within this block, split work over `jobs` processes, or over the Dask cluster whose scheduler is named."""
    if jobs is None and scheduler is None:
        yield
        return
    from joblib import parallel_config

    if scheduler is None:
        with parallel_config(n_jobs=jobs):
            yield
        return
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask: install mlverify with its 'dask' extra")
    from verify.cluster import ClusterBackend, connect

    with connect(scheduler) as client, parallel_config(backend=ClusterBackend(client), n_jobs=-1):
        yield
