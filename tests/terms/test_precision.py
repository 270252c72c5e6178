import threading
from pathlib import Path

from flint import ctx

import verify
from verify.terms.precision import workprec


def test_a_thread_neither_sees_nor_leaves_the_precision_of_another():
    before, entered, done = ctx.prec, threading.Event(), threading.Event()

    def other():
        with workprec(64):
            entered.set()
            done.wait(5)

    thread = threading.Thread(target=other)
    with workprec(300):
        thread.start()
        entered.wait(0.1)
        seen = ctx.prec
    done.set()
    thread.join()
    assert (seen, ctx.prec) == (300, before)


def test_the_precision_is_set_in_one_place():
    sources = Path(verify.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "ctx.workprec" in path.read_text("utf-8")] == ["precision.py"]
