"""JUnit XML: a suite for each file or solver, and a case for each step or check."""

from collections import Counter, defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from verify.findings import Report
from verify.report.cases import Case, cases_of
from verify.report.words import printable


def to_junit(report: Report, *, strict: bool = False) -> str:
    """Only a proof passes: a step that is neither proved nor failing is skipped, with its verdict as the reason."""
    cases = list(cases_of(report, strict))
    suites = defaultdict(list)
    for case in cases:
        suites[case.suite].append(case)
    root = Element("testsuites", _totals("mlverify", cases))
    for name, members in suites.items():
        suite = SubElement(root, "testsuite", _totals(name, members))
        seen: Counter[str] = Counter()
        for case in members:
            seen[case.name] += 1
            suite.append(_element(case, seen[case.name]))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _totals(name: str, cases: list[Case]) -> dict[str, str]:
    counts = Counter(case.status for case in cases)
    totals = {"tests": len(cases), "failures": counts["failure"], "errors": counts["error"]}
    return {"name": printable(name), "skipped": str(counts["skipped"])} | {key: str(n) for key, n in totals.items()}


def _element(case: Case, occurrence: int) -> Element:
    # CI systems merge cases of the same name, and one line may hold several steps.
    name = case.name if occurrence == 1 else f"{case.name} ({occurrence})"
    attributes = {"classname": case.suite, "name": name, "file": case.path, "line": case.line}
    element = Element("testcase", {key: printable(str(item)) for key, item in attributes.items() if item})
    if case.status != "passed":
        message = printable(f"{case.verdict}: {case.message}")
        SubElement(element, case.status, type=case.verdict, message=message).text = "\n".join(case.details)
    return element
