"""Exit codes, text, JSON, JUnit and annotations."""

import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.report import samples
from verify.findings import FileReport, NotesReport, RunReport
from verify.report import exit_code, to_annotations, to_json, to_junit, to_text
from verify.report.github import inert
from verify.report.words import line_list, spoken, value

AWKWARD = "a<b>&\"' ]]> \x1b[2J\x00\x9b\r\n::error::x%0A \u202e \udc80 \uffff {0} $"


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def file_of(step, path="lecture.md"):
    return NotesReport((FileReport(path, (step,)),))


@pytest.mark.parametrize(
    ("verdicts", "plain", "strict"),
    [
        (["proved", "assumed"], 0, 0),
        (["proved", "refuted"], 1, 1),
        (["conditional"], 0, 1),
        (["tested"], 0, 1),
        (["proved", "unread"], 0, 1),
        (["assumed", "unread"], 2, 1),
        (["assumed"], 2, 2),
        ([], 2, 2),
    ],
)
def test_exit_codes_of_notes(verdicts, plain, strict):
    report = samples.notes(*verdicts)
    assert (exit_code(report), exit_code(report, strict=True)) == (plain, strict)


def test_an_unreadable_file_is_never_a_success_and_hides_no_fault():
    assert exit_code(samples.notes("proved", error="not text"), allow_empty=True) == 2
    report = samples.notes("refuted", error="not text")
    assert exit_code(report) == 1
    assert "broken.md: error: not text" in to_text(report)


@pytest.mark.parametrize(
    ("report", "code"),
    [
        (samples.solver("passed"), 0),
        (samples.solver("fragile"), 1),
        (samples.solver("failed"), 1),
        (samples.fit(), 0),
        (samples.fit(certified=False), 1),
        (samples.run("proved", "assumed"), 0),
        (samples.run("proved", "conditional"), 1),
        (samples.run("proved", solver_verdict="fragile"), 1),
        (RunReport(samples.notes("proved", error="gone"), ()), 2),
    ],
)
def test_every_rendering_agrees_with_the_exit_code(report, code):
    assert exit_code(report) == strict_json(to_json(report))["exit_code"] == code
    suites = ElementTree.fromstring(to_junit(report))
    assert (suites.get("failures") != "0", suites.get("errors") != "0") == (code == 1, code == 2)
    assert ("::error" in to_annotations(report)) == bool(code)


def test_text_quotes_the_wrong_step_last_with_its_evidence():
    before, after = to_text(samples.notes(*samples.STEPS)).split("lecture.md:7: refuted: ")
    for part in (samples.WRONG.latex, "X = [[1, 0], [0, -1/2]]", "[2, 0]", "off by a factor of 2", "m × d"):
        assert part in after
    for part in ("lecture.md: proved: line 5", "lecture.md:13: unread", "lecture.md:11: tested", "is invertible"):
        assert part in before


def test_explain_shows_the_rules_and_axioms():
    report = samples.notes("proved")
    assert "Schur" not in to_text(report)
    assert re.search(r"lecture.md:5: proved.*rules: +expand.*axioms: +Schur", to_text(report, explain=True), re.S)


def test_an_undecided_step_is_never_summed_up_as_proved():
    assert "Every claim is proved" in to_text(samples.notes("proved", "assumed"))
    for verdict in ("conditional", "tested", "unread"):
        assert "Every claim is proved" not in to_text(samples.notes("proved", verdict))


def test_a_step_is_placed_in_its_cell_or_included_file():
    in_cell, included = replace(samples.WRONG, cell=3), replace(samples.WRONG, source="part.tex")
    assert "a.ipynb:cell 3:7: refuted" in to_text(file_of(in_cell, "a.ipynb"))
    assert "::error file=a.ipynb,title=mlverify%3A refuted (cell 3%2C line 7)::" in to_annotations(
        file_of(in_cell, "a.ipynb")
    )
    assert "part.tex:7: refuted" in to_text(file_of(included))
    assert "::error file=part.tex,line=7," in to_annotations(file_of(included))


def test_a_solver_is_shown_beside_the_right_answer():
    text = to_text(samples.solver())
    assert re.search(
        r"cause: +α is optimal.*yours:.*b = -2.5.*right:.*b = -1\n.*25% of runs.*pytest \S*test_kkt", text, re.S
    )
    assert "42 problems of 2 families" in to_text(samples.solver("passed"))


def test_a_fit_shows_its_digits_and_how_the_file_was_read():
    text = to_text(samples.fit(remarks=("line 12 was left out",)))
    assert re.search(r"line 12 was left out.*x +1.234567890123", text, re.S)
    pairs = samples.fit(coef=[[1.0, 2.0], [3.0, 4.0]], intercept=[5.0, 6.0], parameters={"pairs": ["a-b", "a-c"]})
    assert re.search(r"a-b +a-c\n +intercept +5 +6\n +x +1 +3", to_text(pairs))
    assert re.search(r"intercept +0.5", to_text(samples.fit(coef=[])))


def test_long_arrays_are_cut_and_lines_are_joined_into_runs():
    assert value(np.arange(500.0)) == "[0, 1, 2, 3, ... 500 entries]"
    assert value([[1.5, -0.0]] * 40) == "[[1.5, 0], ... 40 rows]"
    assert line_list([9, 3, 7, 8, 8]) == "lines 3, 7-9"


def test_json_has_the_promised_fields():
    step = strict_json(to_json(samples.notes("refuted")))["files"][0]["steps"][0]
    assert (step["line"], step["verdict"], step["message"]) == (7, "refuted", "the two sides differ")
    audit = strict_json(to_json(samples.solver()))
    assert (audit["verdict"], audit["findings"][0]["check"]) == ("failed", "kkt")
    assert audit["findings"][0]["counterexample"]["y"] == [-1, 1, 1]


def test_json_holds_numpy_values_and_spells_what_is_not_finite():
    report = samples.fit(coef=np.array([np.nan, 0.1]), intercept=np.float32(2), parameters={"C": np.inf, 3: np.int8(1)})
    record = strict_json(to_json(report))
    assert (record["coef"], record["intercept"], record["parameters"]) == (["nan", 0.1], 2.0, {"C": "inf", "3": 1})


def test_junit_passes_only_proofs_and_names_each_case_once():
    report = samples.notes(*samples.STEPS, "proved")
    cases = ElementTree.fromstring(to_junit(report)).findall("testsuite/testcase")
    outcomes = {case.get("name"): [child.tag for child in case] for case in cases}
    assert [name for name, tags in outcomes.items() if not tags] == ["line 5", "line 5 (2)"]
    assert (outcomes["line 7"], outcomes["line 11"]) == (["failure"], ["skipped"])
    assert ElementTree.fromstring(to_junit(report, strict=True)).get("failures") == "4"


def test_annotations_are_placed_from_the_repository_root(tmp_path, monkeypatch):
    (tmp_path / "notes").mkdir()
    monkeypatch.chdir(tmp_path / "notes")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    assert to_annotations(file_of(samples.WRONG, "a,b.md")).startswith("::error file=notes/a%2Cb.md,line=7,")
    assert to_annotations(samples.notes("proved", "conditional")).startswith("::warning file=notes/lecture.md,line=9,")


def test_text_that_a_runner_would_obey_is_fenced():
    assert inert("a.md:1: proved\n") == "a.md:1: proved\n"
    for text in ("  ::error::x\n", "a ##[error]x\n"):
        assert re.fullmatch(rf"::stop-commands::(\w+)\n{re.escape(text)}::\1::\n", inert(text))


def assert_stays_text(text):
    for report in samples.saturated(text):
        printed = to_text(report, explain=True) + to_text(report)
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", printed.encode().decode())
        tags = {element.tag for element in ElementTree.fromstring(to_junit(report).encode()).iter()}
        assert tags <= {"testsuites", "testsuite", "testcase", "failure", "error", "skipped"}
        for line in to_annotations(report).splitlines():
            assert re.match(r"::(error|warning|notice) (file=[^:,]*,)?(line=1,)?title=[^:,]*::", line)
    assert strict_json(to_json(samples.saturated(text)[0]).encode("ascii"))["files"][0]["path"] == text


def test_awkward_text_stays_text():
    assert_stays_text(AWKWARD)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.text(min_size=1, max_size=20))
def test_any_text_stays_text(text):
    assert_stays_text(text)


def test_formulas_in_sentences_read_plainly_and_keep_their_meaning():
    assert spoken(r"if $\Phi^{\top} \Phi$ is $n \times n$") == "if Φᵀ Φ is n × n"
    assert (
        spoken(r"$\frac{a + b}{c} \leftarrow \infty$ for $2 or $40")
        == r"\frac{a + b}{c} \leftarrow \infty for $2 or $40"
    )


def test_readings_are_left_to_explain():
    report = file_of(replace(samples.STEPS["proved"], reading=("$w$ has length $d$",)))
    assert "length d" not in to_text(report)
    assert "--explain shows how each step was read" in to_text(report)
    assert "w has length d" in to_text(report, explain=True)


@pytest.mark.parametrize(
    ("verdicts", "advice"),
    [(["conditional"], "state its condition"), (["assumed"], "taken as a definition"), ([], "between $")],
)
def test_what_to_do_next(verdicts, advice):
    assert advice in to_text(samples.notes(*verdicts))
    assert "next:" not in to_text(samples.notes(*verdicts, "refuted"))


def test_many_files_without_steps_take_one_line():
    text = to_text(NotesReport(tuple(FileReport(f"{number}.md") for number in range(50))))
    assert text.startswith("no steps found in 50 files\n")


def test_the_last_line_of_a_run_says_what_was_proved_and_what_passed():
    def last(report):
        return to_text(report).splitlines()[-1]

    passed = RunReport(samples.notes("proved", "proved", "assumed"), (samples.solver("passed"),) * 2)
    assert last(passed) == "Proved all 2 claims of 1 derivation. All 2 audits passed, on 84 problems."
    failed = samples.run("proved", "tested", solver_verdict="failed")
    assert last(failed) == "1 step is not proved outright. 1 of 1 audit did not pass: my_svm.py:fit."
