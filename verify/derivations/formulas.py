"""NumPy functions compiled from the labelled formulas of the bundled pages.

The numeric checks evaluate these, so they test the very expressions that are proved. Each function takes keyword
arguments and ignores those it does not need. Arrays may be float64, or hold exact rationals or balls.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, cast

from verify import derivations
from verify import terms as t
from verify.terms.numeric import evaluate

Formula = Callable[..., Any]


@cache
def _labelled(page: str) -> dict[str, t.Claim]:
    from verify.notes import labelled

    return labelled((derivations.FOLDER / f"{page}.md").read_text("utf-8"))


def _term(page: str, label: str) -> t.Term:
    return cast(t.Relation, _labelled(page)[label].statement).right


def _compiled(term: t.Term, keywords: dict[str, str]) -> Formula:
    """`keywords` renames the variables whose name on the page is not their keyword."""
    wanted = [v for v in t.free_variables(term) if v.kind == "real" or v.name in keywords]
    names = {variable: keywords.get(variable.name, variable.name.lstrip("\\")) for variable in wanted}
    return lambda **given: evaluate(term, {variable: given[name] for variable, name in names.items()})


class Derived:
    """An objective as a page defines it, with the gradient and the Hessian that SymPy derives from it on first use."""

    def __init__(self, page: str, wrt: str, keywords: dict[str, str]) -> None:
        self._term, self._keywords = _term(page, "objective"), keywords
        self._assumptions = _labelled(page)["objective"].assumptions
        self._wrt = next(variable for variable in t.free_variables(self._term) if variable.name == wrt)
        self.objective = _compiled(self._term, keywords)

    @cached_property
    def gradient(self) -> Formula:
        return self._derived(t.Derivative(self._term, self._wrt))

    @cached_property
    def hessian(self) -> Formula:
        return self._derived(t.Derivative(t.Derivative(self._term, self._wrt), self._wrt))

    def _derived(self, derivative: t.Derivative) -> Formula:
        from verify.symbolic import derive

        term = derive(derivative, self._assumptions)
        if term is None:
            raise RuntimeError("the objective of a bundled page could not be differentiated")
        return _compiled(term, self._keywords)


_DESIGN = {r"\Phi": "X", "t": "y", r"\lambda": "penalty"}


@cache
def least_squares() -> Derived:
    """½‖Xw − y‖² in w. Arguments: X, y, w."""
    return Derived("least-squares", "w", _DESIGN)


@cache
def ridge() -> Derived:
    """½‖Xw − y‖² + ½·penalty·‖w‖² in w; penalty is scikit-learn's alpha. Arguments: X, y, w, penalty."""
    return Derived("ridge", "w", _DESIGN)


@cache
def svc_dual() -> Derived:
    """Σαᵢ − ½ΣΣαᵢαⱼyᵢyⱼKᵢⱼ in α, to be maximised. Arguments: K, y, alpha."""
    return Derived("dual", r"\alpha", {})


@cache
def svr_dual() -> Derived:
    """Σyᵢβᵢ − ½βᵀKβ in β = α − α*: the smooth part of the dual, which is this less ε‖β‖₁. Arguments: K, y, beta."""
    return Derived("svr", r"\beta", {})


@cache
def svc_gap() -> Formula:
    """Primal less dual where Σαy = 0, from the slacks r = y∘f − 1. Arguments: alpha, r, C."""
    return _compiled(_term("dual", "gap"), {})


@cache
def decision() -> Formula:
    """The dual decision values Σⱼ αⱼyⱼKᵢⱼ + b, for a square K. Arguments: K, y, alpha, b."""
    return _compiled(_term("dual", "decision"), {})


@cache
def kernel(name: str) -> Formula:
    """k(x, z) for one pair of points; name is linear, poly, rbf or sigmoid. Arguments: x, z, gamma, coef0, degree."""
    return _compiled(_term("kernels", name), {"r": "coef0", "p": "degree"})


@cache
def gaussian_factorised() -> Formula:
    """exp(−γ‖x‖²)·exp(2γ⟨x, z⟩)·exp(−γ‖z‖²), proved equal to the Gaussian kernel. Arguments: x, z, gamma."""
    return _compiled(_term("kernels", "factorised"), {})


@cache
def quadratic_features() -> Formula:
    """φ(x) for x in the plane, with ⟨φ(x), φ(z)⟩ = ⟨x, z⟩². Argument: x."""
    return _compiled(_term("feature-map", "features"), {})


@cache
def kernel_score() -> Formula:
    """Σ aᵢ⟨xᵢ, z⟩ over the rows of X, proved equal to ⟨Xᵀa, z⟩. Arguments: X, a, z."""
    return _compiled(_term("kernel-methods", "score"), {})


@cache
def covariance() -> Formula:
    """XᵀX/N for centred features. Argument: X."""
    return _compiled(_term("kernel-methods", "covariance"), {})
