"""A report as one HTML page, with no script and nothing to fetch."""

import base64
import mimetypes
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from verify.findings import Certificate, Finding, FitReport, Report, RunReport
from verify.report import drawing, mathml, outcome, prose, tables, words

MEANINGS = {
    "proved": "true for all sizes and values that the text allows",
    "conditional": "proved under a condition that the text does not state",
    "tested": "neither a proof nor a counterexample was found",
    "refuted": "false, with the evidence shown",
    "assumed": "a definition, constraint or update rule, taken as given",
    "unread": "not understood, and so not checked",
}


def render(report: Report, *, strict: bool, explain: bool, fragment: bool) -> str:
    files, solvers = outcome.files_of(report), outcome.solvers_of(report)
    fit = report if isinstance(report, FitReport) else None
    subjects = [file.path for file in files] or [solver.target for solver in solvers] or ([fit.path] if fit else [])
    if isinstance(report, RunReport):
        subject = "the bundled derivations and solvers"
    else:
        subject = ", ".join(subjects) if len(subjects) <= 3 else words.counted(len(subjects), "file")
    template = _environment().get_template("fragment.html" if fragment else "page.html")
    return template.render(
        subject=subject,
        headline=outcome.headline(report, strict=strict),
        tone=_tone(report, strict),
        files=files,
        solvers=solvers,
        fit=fit,
        finding=report if isinstance(report, Finding) else None,
        certificate=report if isinstance(report, Certificate) else None,
        explain=explain,
        fragment=fragment,
    )


def _tone(report: Report, strict: bool) -> str:
    """The verdict whose colour the page takes. Green is kept for a report with nothing left open."""
    if outcome.exit_code(report, strict=strict) == outcome.WRONG:
        return "refuted"
    return "proved" if outcome.exit_code(report, strict=True) == outcome.FINE else "conditional"


def _embedded(path: str) -> str | None:
    """The picture as a data URL, if it is of a kind that browsers show and is still there."""
    kind = mimetypes.guess_type(path)[0]
    if kind not in ("image/png", "image/jpeg", "image/svg+xml") or not Path(path).is_file():
        return None
    return f"data:{kind};base64,{base64.b64encode(Path(path).read_bytes()).decode()}"


def _finalized(item: Any) -> Any:
    return words.printable(item) if isinstance(item, str) and not isinstance(item, Markup) else item


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("verify.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalized,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(typeset=mathml.typeset, sentence=mathml.sentence, quantity=mathml.quantity)
    environment.globals.update(
        words=words,
        outcome=outcome,
        tables=tables,
        drawing=drawing,
        blocks=prose.blocks,
        embedded=_embedded,
        meanings=MEANINGS,
    )
    return environment
