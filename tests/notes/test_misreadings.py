"""Pages whose prose is easy to misread, and plain controls. All are model-written and model-labelled.

A case lists lines that must be proved (`prove`), proved or conditional (`confirm`), refuted (one of each list in
`slips`), false (`never_proved`) or true (`never_refuted`). If it is `complete`, no other line may be refuted.
"""

import json
from collections import defaultdict
from pathlib import Path

import pytest

from verify import check_notes

CASES = [json.loads(line) for line in (Path(__file__).parent / "misreadings.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_each_labelled_line_is_judged_rightly(case, tmp_path):
    path = tmp_path / f"page{case.get('suffix', '.md')}"
    path.write_text(case["text"], "utf-8")
    claimed = defaultdict(set)
    for step in check_notes(path).files[0].steps:
        assert step.decided_by != "internal error"
        claimed[step.line] |= {step.verdict} - {"assumed"}
    refuted = {line for line, verdicts in claimed.items() if "refuted" in verdicts}
    false = set(case.get("never_proved", ())).union(*case.get("slips", ()))

    assert all(claimed[line] == {"proved"} for line in case.get("prove", ()))
    assert all(set() < claimed[line] <= {"proved", "conditional"} for line in case.get("confirm", ()))
    assert all(claimed[line] != {"proved"} for line in case.get("never_proved", ()))
    assert all(refuted.intersection(lines) for lines in case.get("slips", ()))
    assert refuted.isdisjoint(case.get("never_refuted", ()))
    assert refuted <= false or not case.get("complete")
