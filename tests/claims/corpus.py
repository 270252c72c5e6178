"""Model-labelled claims, each in a true and a subtly false version, and the verdict on a whole document.

A line of a batch reads `setting ;; formula`. Where the versions differ it has `«true¦false»`. A line that starts with
`#` names the topic of those below it. The wording before the formula, and its delimiters, change from line to line.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from verify.findings import Step

BATCHES = sorted(Path(__file__).parent.glob("batch-*.txt"))
_CHOICE = re.compile("«(.*?)¦(.*?)»")
_LEADS = ("Then", "We have", "It follows that", "This gives", "We obtain")
_DISPLAYS = ("$${}$$", "$$\n{}\n$$", "\\[\n{}\n\\]", "```math\n{}\n```", "\\begin{{equation}}\n{}\n\\end{{equation}}")
_ALIGNED = ("\\begin{{align*}}\n{}\n\\end{{align*}}", "$$\n\\begin{{aligned}}\n{}\n\\end{{aligned}}\n$$")


class Document(NamedTuple):
    name: str
    topic: str
    truth: bool
    markdown: str


def documents(batch: Path) -> Iterator[Document]:
    topic = ""
    for number, line in enumerate(batch.read_text("utf-8").splitlines(), 1):
        if line.startswith("#"):
            topic = line.lstrip("# ")
            continue
        for truth, version in ((True, r"\1"), (False, r"\2")):
            setting, formula = _CHOICE.sub(version, line).split(" ;; ")
            layouts = _ALIGNED if "\\\\ &" in formula else _DISPLAYS
            display = layouts[number // 2 % len(layouts)].format(formula.replace("\\\\ &", "\\\\\n&"))
            markdown = f"{setting} {_LEADS[number % len(_LEADS)]}\n\n{display}\n"
            yield Document(f"{batch.stem}:{number}:{str(truth).lower()}", topic, truth, markdown)


def outcome(steps: tuple[Step, ...]) -> str:
    """A document is refuted by any step, and proved only if every step that it claims is."""
    verdicts = {step.verdict for step in steps} - {"assumed"}
    return "refuted" if "refuted" in verdicts else "proved" if verdicts == {"proved"} else "undecided"
