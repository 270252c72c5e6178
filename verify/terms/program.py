"""An optimisation problem, stated once."""

from dataclasses import dataclass, field

from verify.terms.nodes import Term, Var
from verify.terms.tree import Prop
from verify.terms.walk import free_variables


@dataclass(frozen=True)
class Program:
    """Minimise `objective` over `variables`, subject to `constraints`, for data that meet `assumptions`."""

    variables: tuple[Var, ...]
    objective: Term
    """Negated, if the page maximises."""
    constraints: tuple[Prop, ...] = ()
    assumptions: tuple[Prop, ...] = ()
    maximises: bool = False
    lines: dict[Term | Prop, int] = field(default_factory=dict, compare=False)
    """Where the page gives the objective, and each constraint and assumption."""

    @property
    def data(self) -> tuple[Var, ...]:
        found = free_variables(self.objective, *self.constraints)
        return tuple(variable for variable in found if variable.kind == "real" and variable not in self.variables)
