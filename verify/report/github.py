"""GitHub Actions annotations, which put each fault on its line of a pull request."""

import os
import re
import secrets
from collections import Counter
from pathlib import Path

from verify.findings import Report
from verify.report.cases import Case, cases_of
from verify.report.outcome import UNSETTLED
from verify.report.words import counted, printable

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
_WORKFLOW_COMMAND = re.compile(r"^\s*::|##\[", re.MULTILINE)


def to_annotations(report: Report, *, strict: bool = False) -> str:
    """An error for each failure, a warning for each condition that the text leaves out, and one notice of the rest."""
    lines = []
    undecided: Counter[str] = Counter()
    for case in cases_of(report, strict):
        if case.status in ("failure", "error"):
            lines.append(_command("error", case))
        elif case.verdict in ("conditional", "approximate"):
            lines.append(_command("warning", case))
        elif case.verdict in UNSETTLED:
            undecided[case.verdict] += 1
    if undecided:  # Silence would read as a proof. GitHub shows few annotations, so these steps share one.
        counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(undecided.items()))
        total = counted(undecided.total(), "step is", "steps are")
        lines.append(f"::notice title=mlverify%3A not proved::{total} not proved: {counts}\n")
    return "".join(lines)


def inert(text: str) -> str:
    """The text for a workflow's log, fenced if the runner would take some of it for a command."""
    if not _WORKFLOW_COMMAND.search(text):
        return text
    token = secrets.token_hex(16)
    return f"::stop-commands::{token}\n{text}::{token}::\n"


def _command(level: str, case: Case) -> str:
    properties = {
        "file": case.path and _in_repository(case.path),
        "line": case.line,
        "title": f"mlverify: {case.verdict}" + ("" if case.line else f" ({case.name})"),
    }
    listed = ",".join(f"{k}={printable(str(v)).translate(_PROPERTY_ESCAPES)}" for k, v in properties.items() if v)
    message = "\n".join([printable(case.message), *case.details]).translate(_MESSAGE_ESCAPES)
    return f"::{level} {listed}::{message}\n"


def _in_repository(path: str) -> str:
    """GitHub looks for the file from the repository's root, whatever folder the step runs in."""
    root, file = Path(os.path.abspath(os.environ.get("GITHUB_WORKSPACE", "."))), Path(os.path.abspath(path))
    return file.relative_to(root).as_posix() if file.is_relative_to(root) else path
