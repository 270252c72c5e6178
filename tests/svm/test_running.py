"""What a user sees of a fit: progress, Ctrl-C, and the notice of compilation."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_info, threadpool_limits

import solvers
from solvers import SVC, SVCCV, SVR
from solvers.svm.workers import Workers

X, Y = make_classification(900, 8, n_informative=5, n_classes=4, flip_y=0.2, random_state=0)


@pytest.mark.parametrize(("kind", "last"), [(SVC, "pair 6 of 6: done"), (SVR, "SVR: done"), (SVCCV, "25 of 25: done")])
def test_progress_goes_to_standard_error_when_asked_for(kind, last, capsys):
    kind().fit(X[:80], Y[:80])
    assert "done" not in capsys.readouterr().err
    kind(verbose=True).fit(X[:80], Y[:80])
    shown = capsys.readouterr()
    assert last in shown.err
    assert not shown.out


@pytest.mark.parametrize("model", [SVC(C=1e3), SVR(C=1e3, cache_size=1), SVCCV()], ids=["SVC", "SVR", "SVCCV"])
def test_ctrl_c_stops_every_thread(model, monkeypatch):
    once = threading.Lock()

    def interrupt(*arguments, **options):
        if once.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    monkeypatch.setattr(Workers, "report", interrupt)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background ignores the signal.
    try:
        with threadpool_limits(2):
            threads, blas = set(threading.enumerate()), threadpool_info()
            with pytest.raises(KeyboardInterrupt):
                model.fit(X, Y)
            for thread in set(threading.enumerate()) - threads:  # One that was just starting ends by itself.
                thread.join(60)
                assert not thread.is_alive()
            assert threadpool_info() == blas
    finally:
        signal.signal(signal.SIGINT, handler)
    assert not hasattr(model, "n_iter_")


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_compiling_is_announced_once_even_from_a_read_only_folder(tmp_path, home_is_writable):
    """A file stands where each unwritable folder would be, which stops root too."""
    shutil.copytree(Path(solvers.__file__).parent, tmp_path / "solvers", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "solvers/svm/__pycache__").touch()
    home = tmp_path / "home"
    home.mkdir() if home_is_writable else home.touch()
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    command = [sys.executable, "-c", "from solvers.svm.extended import add, root; print(add(1 + 0j, root(4 + 0j)))"]
    for notices in (1, 0) if home_is_writable else (1,):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
        assert (done.stdout, done.stderr.count("compiling")) == ("(3+0j)\n", notices), done.stderr


def test_a_change_to_one_file_reaches_its_compiled_callers_in_others(tmp_path):
    shutil.copytree(Path(solvers.__file__).parent, tmp_path / "solvers", ignore=shutil.ignore_patterns("__pycache__"))
    header = "from solvers.svm.compiled import compiled\n"
    caller = "from solvers.callee import inner\n@compiled\ndef outer(): return inner()"
    (tmp_path / "solvers/caller.py").write_text(header + caller)
    command = [sys.executable, "-B", "-c", "from solvers.caller import outer; print(outer())"]
    for value in (1, 2):
        (tmp_path / "solvers/callee.py").write_text(f"{header}@compiled\ndef inner(): return {value}")
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert done.stdout == f"{value}\n", done.stderr
