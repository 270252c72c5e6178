"""What every family draws from: a random generator, kept within what the candidate takes and the user asked for."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from verify.audit.domain import KERNELS, Domain
from verify.audit.tuned.cases import Case

Option = TypeVar("Option")


@dataclass(frozen=True)
class Scope:
    """The problems that may be generated."""

    kind: str
    domain: Domain = field(default_factory=Domain)
    kernels: dict[str, dict[str, Any]] = field(default_factory=lambda: {name: {} for name in KERNELS[:3]})
    """Each kernel, with those of its parameters that are fixed."""
    intercepts: tuple[bool, ...] = (True,)
    soft_margin: bool = True
    hard_margin: bool = False
    any_labels: bool = False
    precomputed: bool = False
    polynomial: bool = False


@dataclass(frozen=True)
class Family:
    name: str
    series: str
    """The part of an audit that it belongs to: small, medium, long, stiff, large, bounded or extreme."""
    build: Callable[["Draw"], Case | None]
    n: tuple[int, int] = (4, 16)
    d: tuple[int, int] = (1, 4)


class Draw:
    def __init__(self, family: Family, scope: Scope, seed: Sequence[int]) -> None:
        self.family, self.scope = family, scope
        self.rng = np.random.default_rng(seed)

    def pick(self, options: Sequence[Option]) -> Option:
        return options[int(self.rng.integers(len(options)))]

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def shape(self) -> tuple[int, int]:
        return self._whole("n", *self.family.n), self._whole("d", *self.family.d)

    def _whole(self, name: str, low: int, high: int) -> int:
        """In the family's range if the domain meets it, else at the domain's nearer end."""
        low, high = (round(self.scope.domain.nearest(name, end)) for end in (low, high))
        return max(1, int(self.rng.integers(low, high + 1)))

    def round_number(self, low: float, high: float) -> float:
        """Uniform in the logarithm, with one significant digit."""
        return float(f"{math.exp(self.rng.uniform(math.log(low), math.log(high))):.0e}")

    def intercept(self) -> bool:
        return self.scope.intercepts[-1 if self.chance(0.3) else 0]

    def seed(self) -> int:
        return int(self.rng.integers(2**31))
