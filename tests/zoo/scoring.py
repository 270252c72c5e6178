"""Whether an audit's report names the cause that was planted."""

import re

_WORDS = {
    "b": r"optimal and (b|the intercept) is wrong",
    "early": r"still gains|w is not optimal",
    "balance": r"Σαy? ≠ 0",
    "box": r"leaves the box",
    "problem": r"solves a different problem",
    "predict": r"training is right and \w+ is wrong",
    "rounding": r"float32|normal equations|in XᵀX",
    "size": r"at larger [nd]|(only|after) the first \d+|the last \w+ is ignored|only when there are more",
    "algebra": r"Vᵀ stands|every entry",
    "nan": r"no support vector is free|a column is zero",
}
# For these the check that fails is the cause, provided that the report also says where or when.
_CHECKS = {"crash": "no-crash", "hang": "terminates"}


def names_cause(specimen, report):
    if specimen.cause == "input":
        return any(finding.check == "inputs-unchanged" for finding in report.findings)
    if specimen.cause in _CHECKS:
        return any(finding.check == _CHECKS[specimen.cause] and finding.cause for finding in report.findings)
    return any(re.search(_WORDS[specimen.cause], finding.cause or "") for finding in report.findings)
