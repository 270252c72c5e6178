"""A joblib backend on a Dask cluster, which loses no work when a worker dies.

joblib's own Dask backend moves large arguments to a worker ahead of their task. They die with that worker, and
the call then never returns. Here each task holds its arguments, so the scheduler can give it to another worker.
"""

import logging
import multiprocessing
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any
from uuid import uuid4

import cloudpickle
from distributed import Client, Future, KilledWorker
from joblib import ParallelBackendBase

from verify.errors import InputError

CONNECT_SECONDS, WAIT_SECONDS = 10, 30
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def connect(address: str) -> Iterator[Client]:
    """A client of a cluster that has a worker, and whose workers run this release of mlverify."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with _unlogged(), client:
        try:
            client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask cluster at {address} has had no worker for {WAIT_SECONDS} s") from None
        ours = version("mlverify")
        for worker, theirs in client.run(version, "mlverify", on_error="return").items():
            if isinstance(theirs, str | ImportError) and theirs != ours:
                has = theirs if isinstance(theirs, str) else "none"
                raise InputError(f"the Dask worker at {worker} needs mlverify {ours}, and has {has}")
        yield client


@contextmanager
def _unlogged() -> Iterator[None]:
    """Dask logs pages of traceback when its scheduler is lost, which the caller is told in one line."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _run(pickled: bytes) -> Any:
    # Dask marks its workers as daemons, which may start no process, and the audit runs each solver in one.
    multiprocessing.current_process().daemon = False
    # A worker's threads would share process-wide state, such as the precision of ball arithmetic.
    with _ONE_AT_A_TIME:
        return cloudpickle.loads(pickled)()


class ClusterBackend(ParallelBackendBase):
    supports_retrieve_callback = True
    default_n_jobs = -1

    def __init__(self, client: Client) -> None:
        super().__init__()
        self._client = client
        self._running: set[Future] = set()

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        """At least 2, since joblib keeps the work of a single job on the client."""
        return max(2, len(self._client.nthreads()))

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], None]) -> Future:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.submit(_run, cloudpickle.dumps(func), key=f"mlverify-{uuid4().hex}")
        self._running.add(future)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> Any:
        self._running.discard(future)
        try:
            return future.result()
        except KilledWorker:
            raise InputError("one piece of work ended every Dask worker that took it; see the workers' logs") from None
        except CancelledError:
            raise InputError("the Dask cluster was lost before the work was done") from None

    def abort_everything(self, ensure_ready: bool = True) -> None:
        for future in list(self._running):
            future.release()
        self._running.clear()
