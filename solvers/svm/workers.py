"""Threads for one fit or prediction. They end with it, so a process can fork safely between calls."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_THREADS = 2e6
"""Multiplications below which starting a thread costs more than it saves."""


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _BlasLoan:
    """Holds BLAS to one thread while any fit runs. The setting is global, so overlapping fits share one loan."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._restore = ExitStack()
        self._borrowers = 0
        self._threads = 1

    @contextmanager
    def threads(self) -> Iterator[int]:
        """Yield the number of threads that BLAS was allowed, which OMP_NUM_THREADS and joblib both set."""
        with self._lock:
            if not self._borrowers:
                from joblib import cpu_count

                self._threads = min((blas.num_threads for blas in _blas().lib_controllers), default=0) or cpu_count()
                self._restore.enter_context(_blas().limit(limits=1))
            self._borrowers += 1
        try:
            yield self._threads
        finally:
            with self._lock:
                self._borrowers -= 1
                if not self._borrowers:
                    self._restore.close()


_LOAN = _BlasLoan()


class Workers:
    """Shares pieces of work among threads, stops them all when one fails, and shows progress."""

    def __init__(self, count: int = 1, pool: ThreadPoolExecutor | None = None, verbose: bool = False) -> None:
        self.count = count
        self._pool = pool
        self._verbose = verbose
        self._busy = False
        self._stopped = False
        self._last_report = -float("inf")

    def map(self, work: Callable[[Item], Result], items: Sequence[Item], lanes: int = sys.maxsize) -> list[Result]:
        """`work` on each item, at most `lanes` at a time. A call from inside another runs on its caller's thread."""
        lanes = min(lanes, self.count, len(items))
        if self._pool is None or self._busy or lanes < 2:
            return [self._unless_stopped(work, item) for item in items]
        results: list[Any] = [None] * len(items)
        places = iter(range(len(items)))

        def drain() -> None:
            try:
                for place in places:
                    results[place] = self._unless_stopped(work, items[place])
            except CancelledError:
                pass
            except BaseException:
                self._stopped = True
                raise

        self._busy = True
        helpers = [self._pool.submit(drain) for _ in range(lanes - 1)]
        drain()
        wait(helpers)
        for helper in helpers:
            helper.result()
        self._busy = False
        return results

    def _unless_stopped(self, work: Callable[[Item], Result], item: Item) -> Result:
        self.check()
        return work(item)

    def check(self) -> None:
        """Leave a long loop if another thread has failed or the user has pressed Ctrl-C."""
        if self._stopped:
            raise CancelledError

    def stop(self) -> None:
        self._stopped = True

    def report(self, message: str, always: bool = False) -> None:
        """Show progress on standard error, once a second at most."""
        if self._verbose and (always or time.monotonic() - self._last_report >= 1):
            self._last_report = time.monotonic()
            sys.stderr.write(message + "\n")


@contextmanager
def workers_for(multiplications: float, verbose: bool = False) -> Iterator[Workers]:
    """Run our own threads in place of those of BLAS, so that exp and SMO are parallel too."""
    if multiplications < _WORTH_THREADS:
        yield Workers(verbose=verbose)
        return
    with _LOAN.threads() as count, ThreadPoolExecutor(max(count - 1, 1)) as pool:
        workers = Workers(count, pool if count > 1 else None, verbose)
        try:
            yield workers
        finally:
            workers.stop()
