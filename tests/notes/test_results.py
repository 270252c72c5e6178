"""Each page of results.txt ends in a result, written as «right¦wrong». All are model-written and model-labelled."""

import re
from pathlib import Path

import pytest

from verify import Objective
from verify.notes.checking import check_text

PAGES = (Path(__file__).parent / "results.txt").read_text("utf-8").strip().split("\n====\n")


def verdicts(page, version):
    text = re.sub("«(.*?)¦(.*?)»", lambda both: both[version], page)
    last = text.count("\n") + 1
    steps = check_text(text, time_limit=60).steps
    assert all(step.verdict != "refuted" for step in steps if step.line != last)
    return {step.verdict for step in steps if step.line == last} - {"assumed"}


@pytest.mark.parametrize("page", PAGES, ids=range(len(PAGES)))
def test_the_right_result_is_confirmed_and_its_twin_refuted(page):
    assert set() < verdicts(page, 1) <= {"proved", "conditional"}
    assert "refuted" in verdicts(page, 2)


def test_the_repair_is_the_derived_result():
    page = r"Let $J(w) = \|Xw - y\|^2$. The Hessian is $$H = X^TX$$"
    step = check_text(page).steps[-1]
    assert step.verdict == "refuted"
    assert step.counterexample is not None
    assert step.repair.latex == r"2 X^{\top} X"


@pytest.mark.parametrize("aside", ["If $A$ is symmetric, things are easy.", "For example, take $x = 0$."])
def test_a_case_or_an_example_does_not_reach_an_objective(aside):
    context = r"Let $A \in \mathbb{R}^{n \times n}$ and $x \in \mathbb{R}^n$. "
    plain, followed = (Objective("x^TAx", "x", context=text) for text in (context, context + aside))
    assert followed.gradient.latex == plain.gradient.latex
