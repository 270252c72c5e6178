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
    source: str = field(default="", compare=False)
    """The page's path."""

    def place(self, part: Term | Prop) -> str:
        """Such as "page.md:3". A part with no line of its own is put with the objective."""
        return f"{self.source}:{self.lines.get(part, next(iter(self.lines.values()), 1))}"

    @property
    def data(self) -> tuple[Var, ...]:
        found = free_variables(self.objective, *self.constraints)
        return tuple(variable for variable in found if variable.kind == "real" and variable not in self.variables)
