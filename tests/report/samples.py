"""Findings written out in full, so that the renderings are tested apart from the engines."""

import numpy as np

from verify.findings import (
    Certificate,
    FileReport,
    Finding,
    FitReport,
    NotesReport,
    Passage,
    Picture,
    Premise,
    Repair,
    RunReport,
    SolverReport,
    Step,
    Witness,
)

WRONG = Step(
    7,
    "refuted",
    "the two sides differ",
    r"\nabla_w \|Xw - y\|^2 = X^\top (Xw - y)",
    reading=("$X$ is an m × d matrix",),
    counterexample=Witness({"X": "[[1, 0], [0, -1/2]]", "w": "[1, 0]", r"\lambda": "1/3"}, "[2, 0]", "[1, 0]"),
    repair=Repair("off by a factor of 2", r"\nabla_w \|Xw - y\|^2 = 2 X^\top (Xw - y)"),
)
STEPS = {
    "assumed": Step(3, "assumed", "a definition", r"J(w) = \|Xw - y\|^2"),
    "proved": Step(5, "proved", "for all sizes", r"(AB)^\top = B^\top A^\top", rules=("expand",), axioms=("Schur",)),
    "refuted": WRONG,
    "conditional": Step(9, "conditional", "under a condition", r"A^{-1} A = I", conditions=("$A$ is invertible",)),
    "tested": Step(11, "tested", "no counterexample at 200 points", r"e^x \ge 1 + x"),
    "unread": Step(13, "unread", r"\oint is not understood", r"\oint f = 0"),
}


def notes(*verdicts, error=None):
    files = [FileReport("lecture.md", tuple(STEPS[verdict] for verdict in verdicts))]
    if error:
        files.append(FileReport("broken.md", error=error))
    return NotesReport(tuple(files))


def picture(kind="classification", features=2, offset=0.0):
    axes = [offset + np.linspace(-1, 3, 21) for _ in range(features)]
    total = sum(np.meshgrid(*axes)) - features * offset
    points = offset + np.array([[0.0, 0.0], [2.0, 1.0], [2.0, 2.0]])[:, :features]
    grids = (total - 2.5).tolist(), (total / 1.5 - 1).tolist()
    return Picture(kind, points.tolist(), [-1.0, 1.0, 1.0], [1], [axis.tolist() for axis in axes], *grids)


def solver(verdict="failed", drawn=None):
    finding = Finding(
        "kkt",
        verdict,
        "point 1 lies inside the margin",
        {"X": [[0.0, 0.0], [2.0, 1.0], [2.0, 2.0]], "y": [-1.0, 1.0, 1.0], "C": 1.0, "kernel": "linear"},
        answer={"alpha": [0.4, 0.4, 0.0], "b": -2.5},
        expected={"alpha": [0.4, 0.4, 0.0], "b": -1.0},
        cause="α is optimal and b is wrong",
        failure_rate=0.25,
        reproducer=".mlverify/test_kkt.py",
        picture=drawn or picture(),
    )
    findings = () if verdict == "passed" else (finding,)
    return SolverReport("my_svm.py:fit", "svc", verdict, findings, {"ties": 30, "tiny": 12}, ("feasible", "kkt"))


def fit(certified=True, **changes):
    fields = {"coef": [1.234567890123, -2.0], "intercept": 0.5, "figures": {"R²": 0.98}} | changes
    certificate = Certificate(certified, "the gradient is within 1e-15 of zero", {"gradient": 1e-15})
    return FitReport("data.csv", "least-squares", 10, ("x", "x^2"), "t", certificate=certificate, **fields)


def run(*verdicts, solver_verdict="passed"):
    return RunReport(notes(*verdicts), (solver(solver_verdict),))


def saturated(text):
    """A report of each kind, with `text` wherever users' text can stand."""
    each = (text,)
    witness, repair = Witness({text: text}, text, text), Repair(text, text)
    premises = Premise(1, text), Premise(1, text, 1, f"{text}.tex")
    steps = tuple(
        Step(1, verdict, text, text, None, text, each, each, each, each, each, witness, repair, premises, text)
        for verdict in STEPS
    )
    passages = Passage((text, text, text), range(1, 2)), Passage(("", text, ""), range(2, 3), display=True)
    files = NotesReport((FileReport(text, steps, text, each, passages), FileReport(text)))
    certificate = Certificate(True, text, {text: 1.0})
    finding = Finding(text, "failed", text, {text: text}, {text: text}, {text: [text]}, text, 0.5, text)
    audit = SolverReport(f"{text}.py:f", text, "failed", (finding,), {text: 1}, each, each, {text: certificate})
    scores = {text: {text: 1.0}}
    fitted = FitReport(
        text, text, 1, each, text, [1.0], 0.0, certificate, {text: text}, {text: 1.0}, scores, each, text
    )
    return [files, audit, fitted, RunReport(files, (audit,))]
