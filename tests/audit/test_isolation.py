"""Whatever a candidate does to its process becomes a finding, or is contained."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from verify import InputError
from verify.audit import process, trials


def solver_that(misbehaves):
    """Right, except on two rows."""

    def fit(X, y):
        if len(y) == 2:
            misbehaves(X)
        return np.linalg.lstsq(X, y)[0]

    return fit


def spin(X):
    while True:
        pass


def hoard(X):
    kept = []
    while True:
        kept.append(np.ones(10**6))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(trials, "PATIENCE", 0.3)
    monkeypatch.setattr(process, "MEMORY", 2**27)


@pytest.mark.parametrize(
    ("misbehaves", "check", "words"),
    [
        (lambda X: 1 / 0, "no-crash", "raises ZeroDivisionError"),
        (lambda X: sys.exit(0), "no-crash", "calls sys.exit(0)"),
        (lambda X: os._exit(0), "no-crash", "exited with status 0"),
        (lambda X: os.kill(os.getpid(), signal.SIGSEGV), "no-crash", "killed by signal 11"),
        (lambda X: input(), "no-crash", "EOFError"),
        (hoard, "no-crash", "memory"),
        (spin, "terminates", "does not return"),
        (lambda X: time.sleep(1000), "terminates", "does not return"),
        (lambda X: np.copyto(X, X + 1), "inputs-unchanged", "changes its input X"),
    ],
    ids=["raise", "sys.exit", "os._exit", "segfault", "input", "memory", "loop", "sleep", "overwrite"],
)
def test_misbehaviour_is_a_finding(audit, impatient, misbehaves, check, words):
    report = audit(solver_that(misbehaves), domain="n=2,d=1,well-scaled", effort=0.005)
    assert (report.verdict, report.findings[0].check) == ("failed", check)
    assert words in report.findings[0].message
    assert len(report.findings[0].counterexample["y"]) == 2


def test_a_flood_of_output_is_contained(audit, capfd):
    def flood(X):
        print("x" * 10**7)
        os.write(2, b"x" * 10**7)

    assert audit(solver_that(flood), domain="n=2").verdict == "passed"
    assert capfd.readouterr() == ("", "")


def test_a_random_fault_has_a_rate_and_repeats_with_the_seed(audit):
    def fit(X, y):
        return np.linalg.lstsq(X, y)[0] + (np.random.default_rng().random() < 0.25)

    first, again, other = audit(fit), audit(fit), audit(fit, seed=1)
    assert 0.05 < first.findings[0].failure_rate < 0.6
    assert first == again
    assert first.findings != other.findings


def test_a_slow_solver_is_not_said_to_hang(audit, impatient):
    """Gradient descent needs the square of the condition number in steps, and that is no fault."""

    def fit(X, y):
        w, size = np.zeros(X.shape[1]), np.linalg.norm(X, 2)
        while np.linalg.norm(gradient := X.T @ (X @ w - y)) > 1e-12 * size * np.linalg.norm(y):
            w -= gradient / size**2
        return w

    report = audit(fit, domain="n=5:20,d=2:5,well-scaled", effort=0.06)
    assert report.verdict == "passed"
    assert any("did not finish" in remark for remark in report.remarks)


def test_waiting_for_a_child_process_counts_as_its_work():
    script = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'print(flush=True)\\nwhile True: pass'])"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, start_new_session=True) as parent:
        try:
            parent.stdout.readline()
            assert not process._usage(psutil.Process(parent.pid), closely=True)[2]
        finally:
            os.killpg(parent.pid, signal.SIGKILL)


def test_a_budget_that_runs_out_accuses_nobody(audit):
    with pytest.raises(InputError, match="budget ran out"):
        audit(solver_that(spin), budget=1e-3)


SPAWNS = """
import os, subprocess, sys, time
def fit(X, y):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
    with open("started", "w") as file:
        print(os.getpid(), child.pid, file=file)
    os.rename("started", "pids")
    time.sleep(100)
"""


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(write, ending):
    write("mine.py", SPAWNS)
    main = "import signal as s, verify.cli as c; s.signal(s.SIGINT, s.default_int_handler); exit(c.main())"
    with subprocess.Popen([sys.executable, "-c", main, "solver", "mine.py:fit"], stderr=subprocess.PIPE) as command:
        assert eventually(Path("pids").exists)
        pids = [int(pid) for pid in Path("pids").read_text().split()]
        command.send_signal(ending)
        assert b"Traceback" not in command.communicate(timeout=60)[1]
    assert eventually(lambda: not any(map(is_alive, pids)))
