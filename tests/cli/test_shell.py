"""What surrounds the engines: usage, errors, streams, signals and output files."""

import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import joblib
import pytest

from tests.report import samples
from verify.cli.streams import Meter
from verify.errors import InputError

ROOT = Path(__file__).parents[2]
WITH_A_WRONG_STEP = """
import sys
from tests.report import samples
from verify.cli import COMMANDS, main
COMMANDS["notes"] = lambda *_: samples.notes("refuted")
sys.exit(main(["notes", "a.md"]))
"""


def test_help_loads_no_numerical_library():
    script = "import sys, verify.cli\ntry: verify.cli.main(['--help'])\nfinally: print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert all(command in done.stdout for command in ("run", "notes", "solver", "fit"))
    assert not {"sympy", "cvxpy", "numba", "sklearn", "numpy", "joblib", "jinja2"} & set(done.stderr.split())


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["nots"], "invalid choice"),
        (["notes"], "name the files"),
        (["notes", "a.md", "--stricct"], "--stricct"),
        (["notes", "a.md", "--jobs", "0"], "--jobs"),
        (["solver"], "TARGET"),
        (["solver", "a.py:f", "--budget", "nan"], "positive number"),
        (["fit", "a.csv", "--degree", "two"], "whole number"),
        (["run", "--seed", "-1"], "--seed"),
    ],
)
def test_bad_usage_is_one_line_and_one_json_object(mlverify, arguments, named):
    code, out, err = mlverify(*arguments, "--json")
    assert (code, err.count("\n")) == (2, 1)
    assert named in err
    assert named in json.loads(out)["error"]


def test_no_command_shows_the_help(mlverify):
    code, _, err = mlverify()
    assert code == 2
    assert "usage: mlverify" in err
    assert mlverify("--version")[1].startswith("mlverify 0.")


def test_options_may_stand_between_paths(mlverify, engine):
    calls = engine(samples.notes("tested"))
    assert mlverify("notes", "a.md", "--strict", "b.md")[0] == 1
    assert calls[0]["paths"] == ["a.md", "b.md"]


def test_bad_input_is_one_harmless_line(mlverify, engine):
    engine(InputError("no such\nfile \x1b[2J"))
    assert mlverify("notes", "a.md") == (2, "", "mlverify: no such file \\x1b[2J\n")


def test_an_internal_error_is_loud_and_is_no_verdict(mlverify, engine):
    engine(ZeroDivisionError("oops"))
    code, out, err = mlverify("run", "--json")
    assert code == 2
    assert "Traceback" in err
    assert "internal error" in json.loads(out)["error"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_unwinds_the_work_quietly(mlverify, engine, number):
    unwound = []

    def work(progress):
        try:
            signal.raise_signal(number)
        finally:
            unwound.append(True)

    engine(work)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    try:
        code, out, err = mlverify("run")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (code, out, err.count("\n"), unwound) == (128 + number, "", 1, [True])


def test_json_is_alone_on_standard_output(mlverify, engine, monkeypatch):
    def noisy(progress):
        print("from Python")
        os.write(1, b"from C\n")
        progress("auditing", 0, 4)
        return samples.solver()

    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    engine(noisy)
    code, out, err = mlverify("solver", "my_svm.py:fit", "--json", "--html", "a.html")
    assert (code, json.loads(out)["verdict"]) == (1, "failed")
    assert all(part in err for part in ("from Python", "from C", "auditing (0/4)", "::error file=my_svm.py"))


def test_annotations_are_automatic_in_actions_only(mlverify, engine, monkeypatch):
    engine(samples.notes("refuted"))
    assert "::error" not in mlverify("notes", "a.md")[1]
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert "::error file=lecture.md,line=7" in mlverify("notes", "a.md")[1]
    assert "::error" not in mlverify("notes", "a.md", "--no-github")[1]


def test_colour_follows_the_usual_variables(mlverify, engine, monkeypatch):
    engine(samples.notes("refuted"))
    assert "\x1b" not in mlverify("notes", "a.md")[1]
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[1;31mrefuted" in mlverify("notes", "a.md")[1]
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in mlverify("notes", "a.md")[1]


def test_progress_in_a_log_is_a_line_for_each_stage_and_then_ever_fewer():
    log, ticks = io.StringIO(), iter(range(1000))
    meter = Meter(log, delay=2, clock=lambda: next(ticks))
    for done in range(1, 100):
        meter("proving", done, 99)
    meter("auditing", 0, 1)
    assert [int(line[1:4]) for line in log.getvalue().splitlines()] == [2, 12, 24, 48, 96, 100]
    assert log.getvalue().endswith("[ 96 s] proving (96/99)\n[100 s] auditing\n")


@pytest.mark.parametrize(("arguments", "jobs"), [(["run"], 4), (["run", "-j", "1"], 1), (["notes", "a.md"], 1)])
def test_only_run_takes_every_core_unasked(mlverify, engine, monkeypatch, arguments, jobs):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)
    engine(lambda progress: samples.notes(*["proved"] * joblib.effective_n_jobs(None)))
    assert json.loads(mlverify(*arguments, "--json")[1])["counts"]["proved"] == jobs


def test_progress_on_a_terminal_is_redrawn_and_then_cleared(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen = io.StringIO()
    screen.isatty = lambda: True
    meter = Meter(screen)
    meter("proving", 1, 2)
    meter.close()
    assert screen.getvalue().startswith("\r" + "#" * 10 + "." * 10)
    assert screen.getvalue().endswith("proving (1/2)\x1b[K\r\x1b[K")


def test_a_closed_pipe_keeps_the_exit_code():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-c", WITH_A_WRONG_STEP], cwd=ROOT, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_an_ascii_terminal_gets_the_whole_report():
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([sys.executable, "-c", WITH_A_WRONG_STEP], cwd=ROOT, env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    assert b"1 step is wrong" in done.stdout
    assert rb"\lambda" in done.stdout


def test_reports_are_written_into_new_folders_and_replaced_next_time(mlverify, engine):
    for verdict in ("proved", "refuted"):
        engine(samples.notes(verdict))
        mlverify("notes", "a.md", "--html", "out/new/page", "--junit", "out/junit.xml")
    assert "1 step is wrong" in Path("out/new/page").read_text("utf-8")
    assert 'failures="1"' in Path("out/junit.xml").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["notes", "a.md", "--html", "./a.md"], "also an input"),
        (["notes", "page.html", "--html", "page.html"], "also an input"),
        (["notes", "--html", "a.md", "b.md"], "no .html file"),
        (["notes", ".", "--junit", "link.xml"], "no .xml file"),
        (["solver", "a.md:f", "--junit", "a.md"], "also an input"),
        (["fit", "a.md", "--plot", "link.xml"], "also an input"),
        (["run", "--html", "out", "--junit", "out"], "the file of --html"),
        (["run", "--html", "."], "a folder"),
        (["run", "--html", "a.md/page.html"], "cannot write --html a.md/page.html"),
        (["run", "--junit", "x" * 300], "too long"),
    ],
)
def test_a_bad_output_path_is_refused_before_the_work(mlverify, engine, arguments, reason):
    calls = engine(samples.notes("proved"))
    for name in ("a.md", "page.html"):
        Path(name).write_text("precious")
    Path("link.xml").symlink_to("a.md")
    code, _, err = mlverify(*arguments)
    assert (code, calls) == (2, [])
    assert reason in err
    assert Path("a.md").read_text() == Path("page.html").read_text() == "precious"


def test_a_failed_run_leaves_no_empty_report_and_keeps_the_last(mlverify, engine):
    engine(InputError("no"))
    Path("old.xml").write_text("last time")
    mlverify("run", "--html", "new.html", "--junit", "old.xml")
    assert not Path("new.html").exists()
    assert Path("old.xml").read_text() == "last time"


def test_junit_replaces_its_own_report_and_no_other_xml(mlverify, engine):
    engine(samples.notes("proved"))
    Path("logo.svg").write_text(picture := '<?xml version="1.0"?>\n<svg/>')
    assert mlverify("notes", "a.md", "--junit", "logo.svg")[0] == 2
    assert Path("logo.svg").read_text() == picture
    assert [mlverify("notes", "a.md", "--junit", "report")[0] for _ in range(2)] == [0, 0]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(("arguments", "stream"), [("--version", "stdout"), ("--help", "stdout"), ("oops", "stderr")])
def test_a_full_disk_exits_2(arguments, stream, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    command = [sys.executable, "-c", "import sys, verify.cli; sys.exit(verify.cli.main())", arguments]
    with open("/dev/full", "w") as full:
        assert subprocess.run(command, **{stream: full}).returncode == 2


def test_findings_are_printed_though_their_file_cannot_be_written(mlverify, engine):
    def work(progress):
        Path("page.html").mkdir()
        return samples.notes("refuted")

    engine(work)
    code, out, err = mlverify("notes", "a.md", "--html", "page.html")
    assert code == 2
    assert "lecture.md:7: refuted" in out
    assert "cannot write --html" in err
