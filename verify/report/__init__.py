"""Render findings as text, JSON, HTML, JUnit XML and GitHub annotations."""

from verify.findings import Report
from verify.report.github import to_annotations
from verify.report.junit import to_junit
from verify.report.outcome import exit_code
from verify.report.record import to_json
from verify.report.terminal import to_text

__all__ = ["exit_code", "to_annotations", "to_html", "to_json", "to_junit", "to_text"]


def to_html(report: Report, *, strict: bool = False, explain: bool = False, fragment: bool = False) -> str:
    """One self-contained page, or with `fragment` an element to place in another page."""
    from verify.report.page import render  # Templates and typesetting load only when a page is wanted.

    return render(report, strict=strict, explain=explain, fragment=fragment)
