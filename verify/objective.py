"""Ask for the gradient, the Hessian or the convexity of an objective that is written in LaTeX."""

import keyword
import re
from functools import cached_property
from typing import Any

from verify import terms as t
from verify.convexity import Convexity, convexity
from verify.errors import InputError
from verify.notes import read_expression
from verify.symbolic import derive, to_sympy
from verify.terms.latex import latex
from verify.terms.numeric import evaluate

_FONTS = re.compile(r"\\(?:math[a-z]+|boldsymbol|bm|bf|vec)\b")


def _keyword(name: str) -> str:
    r"""A LaTeX name as a Python one: \mathbf{w} is w, \hat\beta is hat_beta, x' is x_prime, \lambda is lambda_."""
    word = "_".join(re.findall(r"[^\W_]+", _FONTS.sub("", name).replace("'", " prime")))
    return word + "_" if keyword.iskeyword(word) else word


class Expression:
    """One expression, as LaTeX, as a SymPy expression and as a NumPy function."""

    def __init__(self, term: t.Term, variables: dict[str, t.Var]) -> None:
        self.term, self._variables = term, variables

    @property
    def latex(self) -> str:
        return latex(self.term)

    @property
    def sympy(self) -> Any:
        return to_sympy(self.term)

    def numpy(self, **arguments: Any) -> Any:
        """The value, given the objective's variables by keyword. Those that it does not need may be left out."""
        if unknown := sorted(arguments.keys() - self._variables.keys()):
            raise InputError(f"there is no variable {unknown[0]}; the variables are {', '.join(self._variables)}")
        try:
            return evaluate(self.term, {self._variables[name]: value for name, value in arguments.items()})
        except ValueError as error:
            raise InputError(f"{error}; the variables are {', '.join(self._variables)}") from error

    def __repr__(self) -> str:
        return self.latex

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"


class Objective:
    r"""A scalar function of one of its variables, such as `Objective(r"\|Xw - y\|^2", wrt="w")`.

    Shapes are inferred as in notes. `context` is Markdown that declares or defines things, such as
    r"Let $\lambda > 0$.". `variables` holds the keywords of `.numpy`, and `reading` says what was inferred.
    """

    def __init__(self, formula: str, wrt: str, context: str = "") -> None:
        self.term, self.assumptions, self.reading = read_expression(formula, context)
        if self.term.shape:
            raise InputError("an objective is a scalar, and this formula is a vector or a matrix")
        self.variables: dict[str, t.Var] = {}
        for variable in sorted(t.free_variables(self.term), key=lambda variable: variable.kind != "real"):
            name = _keyword(variable.name)
            while name in self.variables:
                name += "_"
            self.variables[name] = variable
        reals = {name: variable for name, variable in self.variables.items() if variable.kind == "real"}
        self.wrt = next((name for name, variable in reals.items() if variable.name == wrt), _keyword(wrt))
        if self.wrt not in reals:
            raise InputError(f"the formula has no variable {wrt}; its variables are {', '.join(reals) or 'none'}")
        self._slope = t.Derivative(self.term, reals[self.wrt])
        self._curvature = t.Derivative(self._slope, reals[self.wrt])
        self.value = Expression(self.term, self.variables)

    @cached_property
    def gradient(self) -> Expression:
        """It has the shape of the variable."""
        return self._derived(self._slope)

    @cached_property
    def hessian(self) -> Expression:
        return self._derived(self._curvature)

    @cached_property
    def convexity(self) -> Convexity:
        return convexity(self.term, self.variables[self.wrt], self.assumptions)

    def _derived(self, derivative: t.Derivative) -> Expression:
        term = derive(derivative, self.assumptions)
        if term is None:
            raise InputError(f"no closed form was found for the derivative of this formula in {self.wrt}")
        return Expression(term, self.variables)
