"""Damaged pages go through reading and inference with no crash."""

from pathlib import Path
from random import Random

import pytest

from verify.notes.page import Page
from verify.notes.sources import read_text

PAGES = sorted(Path(__file__).parent.glob("*/*.md"))


def mangled(text, random):
    for _ in range(4):
        start, other = random.randrange(len(text)), random.randrange(len(text))
        piece = random.choice(["", text[other : other + random.randrange(12)], *"{}()[]^_$=,&|'", r"\dots", r"\\"])
        text = text[:start] + piece + text[start + random.randrange(6) :]
    return text


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_each_step_of_a_damaged_page_has_a_place(path):
    random = Random(path.name)
    for _ in range(8):
        text = mangled(path.read_text("utf-8"), random)
        steps = Page(read_text(text), time_limit=10, proving=False).check()
        assert all(1 <= step.line <= text.count("\n") + 1 for step in steps), text
