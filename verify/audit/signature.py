"""What a candidate's parameters mean, told from their names."""

import re
from dataclasses import dataclass
from typing import Any

from verify.audit.cases import KINDS
from verify.errors import InputError

EXPECTED = (
    "expected f(K, y, C) or f(X, y, C[, kernel, gamma]) for an SVM, with epsilon for SVR, f(X, y) for least squares, "
    "f(X, y, penalty) for ridge, or a scikit-learn estimator; anything else needs a short adapter (see docs/audit.md)"
)

_NAMES = {
    "K": "k gram kernelmatrix kmat kernelmat grammatrix grammat g",
    "X": "x xs a phi features feature data inputs input design points samples examples",
    "y": "y ys t b labels label targets target classlabels outputs response",
    "C": "c cost",
    "kernel": "kernel kerneltype kernelname kernelfunction kernelfunc kernelfn",
    "gamma": "gamma",
    "sigma": "sigma",
    "degree": "degree deg power",
    "coef0": "coef0 coef",
    "epsilon": "epsilon eps",
    "penalty": "penalty alpha lam lamb lambda lambd lmbda lmbd lamda lmb l2 reg ridge regularization regularisation "
    "lambdareg reglambda lambdaparam l2penalty l2reg",
    "intercept": "fitintercept intercept addintercept fitbias addbias",
    "seed": "seed randomstate randomseed",
    "rng": "rng generator",
    "tol": "tol tolerance toler",
    "copy": "copyx",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_DECORATION = re.compile(r"^train(ing)?|(train(ing)?|matrix|mat|matin|arr|array|vec|vector|in|data)$")
_ITERATIONS = re.compile(r"iter|epoch|steps")

# Parameters of scikit-learn's estimators that mean another objective.
_FOREIGN = {"nu", "l1_ratio", "intercept_scaling", "selection"}
_NEUTRAL = {
    "class_weight": (None,),
    "positive": (False,),
    "loss": (None, "hinge", "epsilon_insensitive", "squared_error"),
}
_NEEDS = {"svc": set(), "svr": {"C", "epsilon"}, "least-squares": {"X"}, "ridge": {"X", "penalty"}}
_SHARED = {"X", "y", "intercept", "seed", "rng"}
_SVM = _SHARED | {"K", "C", "kernel", "gamma", "sigma", "degree", "coef0"}
_SUPPLIED = {"svc": _SVM, "svr": _SVM | {"epsilon"}, "least-squares": _SHARED, "ridge": _SHARED | {"penalty"}}


@dataclass(frozen=True)
class Parameter:
    name: str
    stage: str
    """"build" for a constructor's, "call" for a function's or a training method's."""
    required: bool
    default: Any
    """A plain value, or `...` for any other object."""
    chosen: bool
    """The instance was given another value than its class's default."""


@dataclass(frozen=True)
class Signature:
    label: str
    name: str
    parameters: tuple[Parameter, ...]
    roles: dict[str, Parameter]
    estimator: bool = False
    instance: bool = False
    scikit_learn: bool = False
    classifier: bool = False
    regressor: bool = False

    @staticmethod
    def of(label: str, description: dict[str, Any]) -> "Signature":
        parameters = tuple(Parameter(**entry) for entry in description["parameters"])
        fields: dict[str, Any] = description | {"parameters": parameters, "roles": _roles(parameters)}
        signature = Signature(label, **fields)
        if "y" not in signature.roles or not {"X", "K"} & set(signature.roles):
            raise signature.refusal("its parameters do not name the data")
        if signature.scikit_learn and any(p.name == "cv" for p in parameters):
            raise InputError(
                f"{label} is a search that chooses its own parameters, so it cannot be set a problem; "
                "audit the estimator that it tunes, such as solvers:SVC for solvers:SVCCV"
            )
        for p in parameters:
            if (p.name in _FOREIGN and signature.scikit_learn) or p.default not in _NEUTRAL.get(p.name, (p.default,)):
                raise InputError(f"{label} has the parameter {p.name}, so it solves none of {', '.join(KINDS)}")
        return signature

    def refusal(self, reason: str) -> InputError:
        names = ", ".join(parameter.name for parameter in self.parameters)
        return InputError(f"cannot call {self.label}, which takes ({names}): {reason}; {EXPECTED}")

    def number(self, role: str) -> float | None:
        """The parameter's default, if it is a number."""
        default: Any = self.roles[role].default if role in self.roles else None
        return float(default) if type(default) in (int, float) else None

    def is_called(self, pattern: str) -> bool:
        return re.search(pattern, self.name, re.IGNORECASE) is not None

    @property
    def polynomial(self) -> bool:
        return self.estimator and "degree" in self.roles and not {"kernel", "C"} & set(self.roles)

    def supplied(self, kind: str) -> set[str]:
        """The roles that an audit of this kind fills."""
        return (_SUPPLIED[kind] | ({"degree"} if self.polynomial else set())) & set(self.roles)

    def kinds(self, problem: str | None) -> list[str]:
        """The problems that it may solve, the likeliest first."""
        if problem is not None and problem not in KINDS:
            raise InputError(f"the problem must be one of {', '.join(KINDS)}; got {problem!r}")
        kinds = [problem] if problem else self._guesses()
        if possible := [kind for kind in kinds if not self._obstacle(kind)]:
            return possible
        raise self.refusal(self._obstacle(kinds[0]))

    def _obstacle(self, kind: str) -> str:
        if missing := _NEEDS[kind] - set(self.roles):
            return f"{kind} needs a parameter {min(missing)}"
        filled = [self.roles[role] for role in self.supplied(kind)]
        if unknown := [p.name for p in self.parameters if p.required and p not in filled]:
            return f"{unknown[0]} has no default, and {kind} gives it no value"
        if kind in ("least-squares", "ridge") and ("C" in self.roles or self.classifier):
            return f"it is an SVM or a classifier, which {kind} is not"
        if kind == "svc" and (self.regressor or ("penalty" in self.roles and "C" not in self.roles)):
            return "svc needs a classifier with the parameter C"
        return ""

    def _guesses(self) -> list[str]:
        if "C" in self.roles or "K" in self.roles:
            if self.classifier or "epsilon" not in self.roles:
                return ["svr"] if self.regressor else ["svc"]
            # An epsilon may be the tube's width or a tolerance.
            tube = self.roles["epsilon"].required or (self.number("epsilon") or 0) >= 0.05
            return ["svr", "svc"] if tube or self.regressor or self.is_called("svr|regress") else ["svc", "svr"]
        if self.classifier or self.is_called("svm|svc|smo($|_)|margin"):
            return ["svc", "least-squares"]
        return ["ridge"] if self._is_ridge() else ["least-squares", "svc"]

    def _is_ridge(self) -> bool:
        penalty = self.roles.get("penalty")
        if penalty is None:
            return False
        if penalty.required or self.scikit_learn or self.is_called("ridge|tikhonov"):
            return True
        is_step_size = penalty.name == "alpha" and any(_ITERATIONS.search(p.name) for p in self.parameters)
        # A tiny default is a least-squares solver's jitter, and is judged as such.
        return not is_step_size and (self.number("penalty") or 0) >= 0.01


def _roles(parameters: tuple[Parameter, ...]) -> dict[str, Parameter]:
    roles: dict[str, Parameter] = {}
    # Required parameters first, so that `X` wins over an optional `a`, and `epsilon` over an optional `eps`.
    for parameter in sorted(parameters, key=lambda p: (not p.required, p.stage != "call", p.name == "eps")):
        name = parameter.name.lower().replace("_", "")
        role = _ROLES.get(name)
        if role is None and _ROLES.get(bare := _DECORATION.sub("", name)) in ("X", "y", "K"):
            role = _ROLES[bare]
        if role in ("X", "K") and ({"X", "K"} & set(roles) or not parameter.required):
            continue
        if role == "intercept" and not (parameter.required or isinstance(parameter.default, bool)):
            continue
        if role == "penalty" and isinstance(parameter.default, str):
            continue
        if role is not None:
            roles.setdefault(role, parameter)
    return roles
