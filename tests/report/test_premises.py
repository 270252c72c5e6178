"""What a verdict rests on, in each rendering."""

import json
from dataclasses import replace

import pytest

from tests.report import samples
from verify.findings import FileReport, NotesReport, Premise
from verify.report import to_annotations, to_html, to_json, to_junit, to_text

SYMMETRIC = Premise(3, "$A$ is symmetric")


def report_of(verdict, *premises, **changes):
    step = replace(samples.STEPS[verdict], premises=premises, decided_by="the-deciding-rule", **changes)
    return NotesReport((FileReport("lecture.md", (step,)),))


def test_json_gives_a_cell_or_a_source_only_where_there_is_one():
    report = report_of("proved", SYMMETRIC, Premise(4, "a", cell=0), Premise(5, "b", source="part.tex"))
    step = json.loads(to_json(report))["files"][0]["steps"][0]
    assert step["premises"] == [
        {"line": 3, "text": "$A$ is symmetric"},
        {"line": 4, "text": "a", "cell": 0},
        {"line": 5, "text": "b", "source": "part.tex"},
    ]
    assert (step["decided_by"], step["assumptions"]) == ("the-deciding-rule", [])


@pytest.mark.parametrize("verdict", ["proved", "conditional"])
def test_explain_shows_the_premises_and_the_deciding_rule(verdict):
    report = report_of(verdict, SYMMETRIC, assumptions=(SYMMETRIC.text,))
    explained = to_text(report, explain=True)
    assert "premise:  A is symmetric (line 3)\n" in explained
    assert explained.count("symmetric") == 1
    assert "policy:   the-deciding-rule\n" in explained
    assert "symmetric" not in to_text(report)


@pytest.mark.parametrize("render", [to_text, to_junit, to_annotations])
def test_a_refuted_step_always_shows_its_premises(render):
    text = render(report_of("refuted", SYMMETRIC))
    assert "A is symmetric (line 3)" in text
    assert "the-deciding-rule" not in text


@pytest.mark.parametrize(
    ("premise", "source", "where"),
    [
        (Premise(3, "p", cell=2), None, "(cell 2, line 3)"),
        (Premise(3, "p", source="part.tex"), None, "(line 3 of part.tex)"),
        (Premise(3, "p", source="part.tex"), "part.tex", "(line 3)"),
        (Premise(3, "p"), "part.tex", "(line 3 of the main file)"),
    ],
)
def test_a_premise_is_placed_in_its_cell_or_file(premise, source, where):
    assert f"p {where}" in to_text(report_of("refuted", premise, source=source))


@pytest.mark.parametrize(("verdict", "folded"), [("proved", True), ("refuted", False)])
def test_the_page_folds_away_the_premises_of_all_but_a_refuted_step(verdict, folded):
    inside, outside = to_html(report_of(verdict, SYMMETRIC)).split("</details>")
    assert ["is symmetric (line 3)" in part for part in (inside, outside)] == [folded, not folded]
    assert "the-deciding-rule" in inside
