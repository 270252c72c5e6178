"""Whole pages, model-written and model-labelled: right lines are confirmed, and only the wrong ones refuted.

In pages/, a comment on a line gives its label. In cases/, expected.json does.
"""

import json
import re
from pathlib import Path

import pytest

from verify import check_notes

HERE = Path(__file__).parent
LABEL = re.compile(r"(?:<!--|%) (holds|refuted)")


def labels(path):
    if path.parent.name == "cases":
        return json.loads((HERE / "cases" / "expected.json").read_text("utf-8"))[path.name]
    found = {n: LABEL.search(line) for n, line in enumerate(path.read_text("utf-8").splitlines(), 1)}
    return {kind: [n for n, label in found.items() if label and label[1] == kind] for kind in ("holds", "refuted")}


PAGES = sorted(path for path in HERE.glob("*/*") if path.suffix in (".md", ".tex"))


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_each_labelled_line_is_judged_rightly(path):
    expected, steps = labels(path), check_notes(path).files[0].steps
    assert expected["holds"] and expected["refuted"]
    assert sorted({step.line for step in steps if step.verdict == "refuted"}) == expected["refuted"]
    assert {step.line for step in steps if step.verdict in ("proved", "conditional")} >= set(expected["holds"])
