"""The model that was asked for, checked before any work is done."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from verify.errors import InputError

_OPTIONS = {
    "least-squares": (),
    "ridge": ("alpha",),
    "svc": ("kernel", "C", "gamma"),
    "svr": ("kernel", "C", "gamma", "epsilon"),
}
_KERNELS = ("linear", "poly", "rbf", "sigmoid")


@dataclass(frozen=True)
class Settings:
    """None stands for an option that was not given. See `fit_file`."""

    model: str
    degree: int | None
    scale: bool
    search: bool
    kernel: str | None
    C: float | None
    gamma: float | None
    alpha: float | None
    epsilon: float | None
    intercept: bool
    folds: int
    seed: int

    def __post_init__(self) -> None:
        if self.model not in _OPTIONS:
            raise InputError(f"--model is one of {', '.join(_OPTIONS)}, not {self.model!r}.")
        for name in ("kernel", "C", "gamma", "alpha", "epsilon"):
            if getattr(self, name) is not None and name not in _OPTIONS[self.model]:
                takers = " or ".join(model for model, names in _OPTIONS.items() if name in names)
                raise InputError(f"--{name} does not apply to {self.model}. It needs --model {takers}.")
        self._check_values()
        if self.is_svm:
            self._check_kernel()
        if self.search and not self.open_parameters:
            raise InputError(f"--search has nothing to choose: {self.model} has no parameter that is left open.")

    @property
    def is_svm(self) -> bool:
        return self.model in ("svc", "svr")

    @property
    def kernel_name(self) -> str:
        return self.kernel or ("rbf" if self.degree is None else "poly")

    @property
    def has_gamma(self) -> bool:
        return self.is_svm and self.kernel_name != "linear"

    @property
    def open_parameters(self) -> list[str]:
        """Those that a search may choose."""
        names = {"alpha": self.model == "ridge", "C": self.is_svm, "gamma": self.has_gamma}
        return [name for name, applies in names.items() if applies and getattr(self, name) is None]

    def _check_values(self) -> None:
        for name, least in [
            ("degree", int(self.model != "least-squares" or not self.intercept)),
            ("folds", 2),
            ("seed", 0),
        ]:
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise InputError(f"--{name} must be a whole number of at least {least}, not {value!r}.")
        if self.C is not None and not (isinstance(self.C, Real) and self.C > 0):
            raise InputError(f"--C must be above 0, not {self.C!r}.")
        for name in ("gamma", "alpha", "epsilon"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise InputError(f"--{name} must be a finite number that is not negative, not {value!r}.")

    def _check_kernel(self) -> None:
        if self.kernel_name not in _KERNELS:
            raise InputError(f"--kernel is one of {', '.join(_KERNELS)}, not {self.kernel!r}.")
        if self.degree is not None and self.kernel_name != "poly":
            raise InputError(f"--degree does not apply to the {self.kernel} kernel.")
        if self.gamma is not None and not self.has_gamma:
            raise InputError("--gamma does not apply to the linear kernel.")
        if not self.intercept:
            raise InputError(f"--no-intercept does not apply to {self.model}.")
