import json
import sys
from pathlib import Path

import pytest

from verify import check_notes
from verify.notes.limits import OutOfTime, within

SLIP = "$$(a+b)^2 = a^2 + b^2$$\n"


def test_work_is_cut_off_and_the_thread_goes_on():
    def spin():
        while True:
            pass

    with pytest.raises(OutOfTime):
        within(0.05, spin)
    before = sys.gettrace()
    sys.settrace(lambda *_: None)
    try:
        assert within(5, lambda: sum(range(100))) == 4950
    finally:
        sys.settrace(before)


def test_a_step_out_of_time_is_undecided(tmp_path):
    power = "(a+b+c+d+e+f+g+h)"
    (tmp_path / "a.md").write_text(f"$${power}^{{40}} = ({power}^{{20}} + 1)({power}^{{20}} - 1) + 1$$")
    (step,) = check_notes(tmp_path / "a.md", time_limit=0.001).files[0].steps
    assert step.verdict in ("tested", "unread")


def test_a_notebook_gives_cell_and_line(tmp_path):
    cells = [{"cell_type": "code", "source": SLIP}, {"cell_type": "markdown", "source": ["Now\n", "\n", SLIP]}]
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}))
    (step,) = check_notes(tmp_path).files[0].steps
    assert (step.cell, step.line, step.verdict) == (2, 3, "refuted")


def test_input_stays_in_the_tree(tmp_path):
    (tmp_path / "book").mkdir()
    (tmp_path / "outside.tex").write_text(SLIP)
    (tmp_path / "book" / "part.tex").write_text("\n" + SLIP)
    (tmp_path / "book" / "main.tex").write_text(r"\input{../outside} \input{part}")
    steps = check_notes(tmp_path / "book" / "main.tex").files[0].steps
    assert [(Path(step.source).name, step.line) for step in steps if step.verdict == "refuted"] == [("part.tex", 2)]
    assert any(step.verdict == "unread" for step in steps)
