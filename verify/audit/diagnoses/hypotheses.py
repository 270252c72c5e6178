"""Test hypotheses on several failing problems, since on one small problem many agree by chance."""

from collections.abc import Callable, Iterable

import numpy as np

from verify.audit.trials import Trial
from verify.errors import InputError

Hypothesis = Callable[[Trial], object]


def holds(hypothesis: Hypothesis, trial: Trial) -> bool:
    try:
        return bool(hypothesis(trial))
    except (InputError, ValueError, IndexError, ZeroDivisionError, np.linalg.LinAlgError):
        # It has no meaning on this problem, as when it takes the first of no support vectors.
        return False


def confirmed(hypotheses: Iterable[tuple[str, Hypothesis]], trials: list[Trial]) -> list[str]:
    """Those that hold on the first trial and on most of the others, if no other holds on more."""
    support = {
        text: sum(holds(hypothesis, trial) for trial in trials[1:])
        for text, hypothesis in hypotheses
        if holds(hypothesis, trials[0])
    }
    best = max(support.values(), default=0)
    return [text for text, count in support.items() if count == best >= 0.75 * (len(trials) - 1)]
