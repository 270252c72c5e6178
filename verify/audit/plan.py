"""The series of problems that make up an audit, and the running of one series.

A series ends by its count of problems or of steps, which are the same on every run. Seconds are only a backstop, for
work in compiled code that steps do not see. No series depends on another, so they can run anywhere in any order.
"""

import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from statistics import median

from verify.audit.domain import Domain
from verify.audit.drawing import examples
from verify.audit.outcomes import CONVERGING, UNFINISHED, Trial
from verify.audit.problem import Case, Problem, Series
from verify.audit.process import Workers
from verify.audit.trials import Examiner

_ENOUGH_FAULTS = 12
_AFTER_FAULT = 80
"""How many more problems are tried after a fault, to learn what the failing ones have in common."""
_SAMPLES = 3
"""Of each family."""
_ENOUGH_SLOW = 3
"""After so many answers that turning has mended, it is enough that an answer gets nearer."""


@dataclass
class Tally:
    tried: Counter[str] = field(default_factory=Counter)
    excused: Counter[str] = field(default_factory=Counter)
    traits: Counter[str] = field(default_factory=Counter)
    """Of the problems that were judged."""
    failures: list[Trial] = field(default_factory=list)
    samples: list[Trial] = field(default_factory=list)
    """A few right answers."""
    slow: list[Trial] = field(default_factory=list)
    drawn: int = 0
    """How many examples of Hypothesis's the solver was given."""
    solved: int = 0
    """How many problems cvxpy solved, to compare the solver's answer with."""
    largest: int = 0
    by_clock: bool = False

    @property
    def is_mostly_short(self) -> bool:
        return 2 * (len(self.slow) + self.excused[CONVERGING]) > self.tried.total() + self.excused[CONVERGING] > 0

    def add(self, trial: Trial, problem: Problem) -> None:
        self.drawn += 1
        if trial.excuse:
            self.excused[trial.excuse] += 1
            return
        self.tried[trial.case.family] += 1
        self.traits.update(problem.traits(trial))
        self.solved += trial.compared
        self.largest = max(self.largest, trial.case.n)
        if trial.faults:
            self.failures.append(trial)
        elif trial.is_slow:
            self.slow.append(trial)
        elif trial.case.well_scaled and trial.case.n <= 20 and self.tried[trial.case.family] <= _SAMPLES:
            self.samples.append(replace(trial, certificate=None))

    def merge(self, other: "Tally") -> None:
        self.tried += other.tried
        self.excused += other.excused
        self.traits += other.traits
        self.failures += other.failures
        self.samples += other.samples
        self.slow += other.slow
        self.drawn += other.drawn
        self.solved += other.solved
        self.largest = max(self.largest, other.largest)
        self.by_clock |= other.by_clock


def scaled(stage: tuple[Series, ...], effort: float, time_share: float) -> list[Series]:
    """The series of a stage at some effort. `time_share` below 1 also cuts the work that each may take."""
    rounds = math.ceil(effort)
    return [
        Series(
            series.name,
            math.ceil(series.count * effort / rounds),
            series.steps * time_share,
            series.seconds * time_share,
            min(1.0, series.share / math.sqrt(time_share)),
            number,
        )
        for number in range(rounds)
        for series in stage
    ]


@dataclass(frozen=True)
class Plan:
    """All that a series needs, on this machine or another."""

    workers: Workers
    problem: Problem
    domain: Domain
    seed: int
    tolerance: float | None
    deadline: float

    def cases(self, series: Series) -> Iterator[Case]:
        """The families in turn, so that a series that ends early has met them all."""
        families = self.problem.strategies(series.name, self.domain)
        drawn = [
            examples(strategy, count, hash((self.seed, series.number, place, *series.name.encode())))
            for place, strategy in enumerate(families)
            if (count := len(range(place, series.count, len(families))))
        ]
        for recipes in zip_longest(*drawn):
            yield from (case for recipe in recipes if recipe and (case := recipe()) is not None)

    def run(self, series: Series) -> Tally:
        """A series may take twice its seconds, if it runs beside the others or those before it left that much."""
        with self.workers.borrow() as worker:
            extra = series.seconds if self.workers.sent else min(max(worker.spare, -series.seconds / 2), series.seconds)
            run = _Run(Examiner(worker, self.problem, self.tolerance, self.deadline), series, series.seconds + extra)
            tally = run.over(self.cases(series))
            worker.spare += run.seconds - extra
            return tally


class _Run:
    def __init__(self, examiner: Examiner, series: Series, seconds: float) -> None:
        self._examiner, self._series = examiner, series
        self._steps, self.seconds = series.steps, seconds
        self._times: list[tuple[int, float]] = []
        """The size and the seconds of each problem that finished."""
        if examiner.problem.seconds is not None:
            self._times.append((12, examiner.problem.seconds))
        self._second_chances = 5

    def over(self, cases: Iterator[Case]) -> Tally:
        tally, time_outs, since_fault = Tally(), Counter[str](), 0
        rounded = Tally()
        for done, case in enumerate(cases):
            if done.bit_count() == 1:
                rounded = Tally()
                rounded.merge(tally)
            if time.time() > self._examiner.deadline or self._examiner.worker.left <= 0 or (self.seconds <= 0 and done):
                # Where the clock stops a series varies, but the last power of two before that seldom does.
                return replace(
                    rounded if rounded.tried and not (tally.failures or tally.slow) else tally, by_clock=True
                )
            if time_outs[case.family] >= (1 if self._series.name == "large" else 4):
                continue
            trial = self._try(case, thorough=len(tally.slow) < _ENOUGH_SLOW)
            tally.add(trial, self._examiner.problem)
            if trial.outcome.status == "expired":
                # A process that had to be killed is slow to start again.
                time_outs[case.family] += 1 if trial.outcome.steps else 4
            since_fault += bool(tally.failures)
            costly = trial.faults and trial.outcome.status in ("expired", "memory")
            if costly or len(tally.failures) >= _ENOUGH_FAULTS or since_fault > _AFTER_FAULT or self._steps <= 0:
                break
        return tally

    def _try(self, case: Case, thorough: bool) -> Trial:
        series, examiner = self._series, self._examiner
        seconds = min(series.seconds * min(1.0, 4 * series.share), max(self.seconds, series.seconds / 8))
        seconds = min(seconds, max(examiner.worker.left, series.seconds / 8))
        overhead = examiner.worker.overhead
        trial = examiner.attempt(case, examiner.limit(seconds, series.steps * series.share), thorough)
        self._charge(trial)
        if trial.excuse == UNFINISHED and trial.outcome.status == "expired" and self._second_chances:
            first, trial = trial, examiner.insist(trial, self._usual(case.n))
            if trial is not first:
                self._second_chances -= 1
                self._charge(trial)
        if trial.outcome.status == "done":
            self._times.append((case.n, trial.outcome.seconds))
        self.seconds -= examiner.worker.overhead - overhead
        return trial

    def _usual(self, size: int) -> float | None:
        """The seconds of problems of about this size, or else of smaller ones, scaled as a factorisation's are."""
        like = [seconds for n, seconds in self._times if n >= size / 2.2]
        like = like or [seconds * (size / n) ** 3 for n, seconds in self._times]
        return median(like) if like else None

    def _charge(self, trial: Trial) -> None:
        self._steps -= trial.outcome.steps + trial.reruns[0] // 2
        self.seconds -= trial.seconds
