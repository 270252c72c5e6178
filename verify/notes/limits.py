"""A limit on the processor time of a step, which works in any thread."""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


class OutOfTime(BaseException):
    """Not an Exception, so that no handler in a library swallows it."""


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """Return `work()`, or raise OutOfTime once the process has computed for that long.

    Signals reach only the main thread, so a watcher raises the exception in the working thread instead. Processor time
    is counted, and not time on the clock, so that a busy machine gives the same verdicts as an idle one.
    """
    worker = ctypes.c_ulong(threading.get_ident())
    deadline = time.process_time() + seconds
    running = threading.Lock()
    strike = threading.Lock()  # Taken by the watcher to strike, or by the worker to call it off.
    struck = threading.Event()

    def watch() -> None:
        while not running.acquire(timeout=min(max(deadline - time.process_time(), 0.02), threading.TIMEOUT_MAX)):
            if time.process_time() >= deadline and strike.acquire(blocking=False):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(OutOfTime))
                struck.set()
                return

    with running:
        threading.Thread(target=watch, daemon=True).start()
        try:
            return work()
        finally:
            # A blow that is on its way must land here. Withdrawing it would make Python 3.11 spin under a debugger.
            if not strike.acquire(blocking=False):
                while not struck.is_set():
                    time.sleep(0.001)
