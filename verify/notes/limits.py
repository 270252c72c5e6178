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
    done, lock = threading.Event(), threading.Lock()

    def watch() -> None:
        while not done.wait(max(deadline - time.process_time(), 0.02)):
            with lock:
                if not done.is_set() and time.process_time() >= deadline:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(OutOfTime))
                    return

    threading.Thread(target=watch, daemon=True).start()
    try:
        return work()
    finally:
        with lock:
            done.set()
            ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, None)  # Withdraw one that has not struck yet.
