"""GitHub Actions annotations, which put each fault on its line of a pull request."""

import os
import re
import secrets
from pathlib import Path

from verify.findings import Report
from verify.report.cases import Case, cases_of
from verify.report.words import printable

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
_WORKFLOW_COMMAND = re.compile(r"^\s*::|##\[", re.MULTILINE)


def to_annotations(report: Report, *, strict: bool = False) -> str:
    """An error for each failure, and a warning for each condition that the text leaves out."""
    lines = []
    for case in cases_of(report, strict):
        if case.status in ("failure", "error"):
            lines.append(_command("error", case))
        elif case.verdict == "conditional":
            lines.append(_command("warning", case))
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
