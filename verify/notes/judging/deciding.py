"""Apply the policy within the time limit: to a link as it stands, and to each result that it may be."""

from dataclasses import replace

from verify.findings import Step
from verify.notes.judging import policy
from verify.notes.judging.evidence import Evidence
from verify.notes.judging.intent import Intent
from verify.notes.judging.reasons import Decision
from verify.notes.judging.results.kinds import results_of
from verify.notes.limits import OutOfTime, within


def as_result(e: Evidence, base: Decision | None, seconds: float) -> tuple[Intent, Decision] | None:
    """The first result as which the link holds; or else the first that the words are sure of, if that says more."""
    results = [replace(e, intent=intent) for intent in results_of(e.link, e.intent, e.scope)]
    verdict = base.step.verdict if base else "assumed"
    sure = next((x for x in results if x.intent.sure), None) if verdict in ("assumed", "unread", "tested") else None
    for result in results:
        decision = decided(result, seconds, only_if_it_stands=True)
        if decision.step.verdict in ("proved", "conditional") or (
            decision.step.verdict == "tested" and verdict != "conditional"
        ):
            return result.intent, decision
    return (sure.intent, decided(sure, seconds)) if sure else None


def decided(evidence: Evidence, seconds: float, only_if_it_stands: bool = False) -> Decision:
    try:
        if only_if_it_stands and not within(seconds, evidence.is_promising):
            return Decision(Step(0, "unread", ""))
        return within(seconds, lambda: policy.decide(evidence))
    except OutOfTime:
        message = f"no decision within the time limit of {seconds:g} s"
    except RecursionError:
        message = "with its definitions written out, the step is nested too deeply"
    return Decision(Step(0, "unread", message, decided_by="past a limit"))
