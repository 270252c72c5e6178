"""Read the problem that a page poses as a Program."""

from os import PathLike

from verify import terms as t
from verify.errors import InputError
from verify.notes.checking import TIME_LIMIT
from verify.notes.inference.choices import Clash
from verify.notes.inference.readings import readings
from verify.notes.judging.premises import relevant
from verify.notes.notation.atoms import Atom, Unread, integer
from verify.notes.page import Page
from verify.notes.scope import Holds
from verify.notes.sources import read_document, read_macros


def read_program(path: str | PathLike[str]) -> t.Program:
    """The last problem that a page poses with min or max. Raises InputError unless all of it is understood."""
    page = Page(read_document(str(path), read_macros(())), TIME_LIMIT, proving=False)
    page.check()
    scope, problem = page.scope, page.scope.problem
    if problem is None or not problem.unknowns:
        raise InputError(rf"{path}: no problem was found; write it as \min_w …, with its unknowns under the \min")
    unknowns = {unknown.name for unknown in problem.unknowns}
    trees = [problem.objective, *(tree for known in problem.constraints for tree in known.condition.trees)]
    given = [p for p in relevant(scope, trees, scope.premises) if p.source in ("stated", "hinted", "lapsed")]
    given = [premise for premise in given if not premise.names & unknowns]
    try:
        whole = Holds("=", problem.objective, problem.objective)
        found = readings(whole, scope, page.far, [*problem.constraints, *given])
        reading = next(x for x in found if not next(t.children(x.stated)).shape)  # type: ignore[union-attr]
    except (Clash, Unread, StopIteration) as error:
        raise InputError(
            f"{path}:{problem.place.line}: cannot read the objective: {str(error) or 'it is no scalar'}"
        ) from None
    for lost in (known for known in problem.constraints if known not in reading.premises.values() or known.fixed):
        raise InputError(f"{path}:{lost.place.line if lost.place else 0}: cannot read the constraint {lost.text}")
    objective = reading.stated.left * -1 if problem.maximises else reading.stated.left  # type: ignore[attr-defined]
    constraints = tuple(prop for prop, known in reading.premises.items() if known in problem.constraints)
    free = t.free_variables(objective, *constraints)
    variables = tuple(v for unknown in problem.unknowns for v in free if _is_variable(v, unknown))
    if len(variables) != len(problem.unknowns):
        raise InputError(f"{path}:{problem.place.line}: each unknown must stand in the problem, with one shape")
    lines: dict[t.Term | t.Prop, int] = {objective: problem.place.line}
    lines |= {prop: known.place.line for prop, known in reading.premises.items() if known.place}
    assumptions = tuple(prop for prop in reading.premises if prop not in constraints)
    return t.Program(variables, objective, constraints, assumptions, bool(problem.maximises), lines)


def _is_variable(variable: t.Var, unknown: Atom) -> bool:
    numbered = [str(integer(index)) for index in unknown.indices if integer(index) is not None]
    return variable.kind == "real" and variable.name == unknown.name + (
        f"_{{{','.join(numbered)}}}" if numbered else ""
    )
