"""The problems that a solver is meant for."""

import math
from dataclasses import dataclass, fields
from typing import Any

from verify.errors import InputError

KERNELS = ("linear", "rbf", "poly", "sigmoid")
Range = tuple[float, float]
_ANY: Range = (0.0, math.inf)
_FLAGS = ("full_rank", "well_scaled")


@dataclass(frozen=True)
class Domain:
    """Inclusive ranges, each given as (low, high) or as one number. Problems outside them are not tried."""

    n: Range = _ANY
    d: Range = _ANY
    C: Range = _ANY
    gamma: Range = _ANY
    epsilon: Range = _ANY
    penalty: Range = _ANY
    degree: Range = _ANY
    kernel: tuple[str, ...] = KERNELS
    full_rank: bool = False
    well_scaled: bool = False

    def __post_init__(self) -> None:
        for name in _RANGES:
            object.__setattr__(self, name, _range(name, getattr(self, name)))
        kernels = tuple(self.kernel.split("+") if isinstance(self.kernel, str) else self.kernel)
        if not kernels or not set(kernels) <= set(KERNELS):
            raise InputError(f"the domain's kernels must be among {', '.join(KERNELS)}; got {self.kernel!r}")
        object.__setattr__(self, "kernel", kernels)

    @staticmethod
    def of(domain: "Domain | str | None") -> "Domain":
        """Read text such as "n=4:200,C=0.1:100,kernel=linear+rbf,full-rank"."""
        if isinstance(domain, Domain):
            return domain
        if not isinstance(domain, str | None):
            raise InputError(f"the domain must be text or a Domain; got {domain!r}")
        values: dict[str, Any] = {}
        for part in filter(None, "".join((domain or "").split()).split(",")):
            name, equals, value = part.partition("=")
            name = "C" if name == "c" else name.replace("-", "_")
            if name not in (_FLAGS if not equals else (*_RANGES, "kernel")):
                raise InputError(
                    f"cannot read {part!r} in the domain: expected NAME=LOW:HIGH for {', '.join(_RANGES)}, "
                    "or kernel=linear+rbf, full-rank or well-scaled"
                )
            values[name] = value if equals else True
        return Domain(**values)

    def nearest(self, name: str, value: float) -> float:
        low, high = getattr(self, name)
        return float(min(max(value, low), high))

    def holds(self, values: dict[str, float]) -> bool:
        return all(self.nearest(name, value) == value for name, value in values.items())

    def __contains__(self, case: Any) -> bool:
        return case.is_in(self) and (case.well_scaled or not self.well_scaled)


_RANGES = tuple(field.name for field in fields(Domain) if field.default is _ANY)


def _range(name: str, value: Any) -> Range:
    ends = value.split(":") if isinstance(value, str) else list(value) if isinstance(value, tuple | list) else [value]
    try:
        low, high = ends * 2 if len(ends) == 1 else ends
        low, high = float(low or 0), math.inf if high in ("", None) else float(high)
    except (TypeError, ValueError):
        raise InputError(f"the domain's {name} must be a number or LOW:HIGH; got {value!r}") from None
    if not 0 <= low <= high or (high == 0 and name != "epsilon") or (low == math.inf and name != "C"):
        raise InputError(f"the domain's {name} must be a positive range with LOW ≤ HIGH; got {value!r}")
    return low, high
