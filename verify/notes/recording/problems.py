"""Keep the problem that a page is working on: min or max, and what follows "subject to"."""

from verify.notes.declarations import membership
from verify.notes.definitions import optimised
from verify.notes.notation.atoms import Atom, factors, items
from verify.notes.recording.writer import Writer
from verify.notes.scope import Condition, Holds, Problem
from verify.notes.syntax import tree as s
from verify.notes.wording.sentences import Mention


def pose(w: Writer, mention: Mention) -> None:
    """Take the last optimum in a formula as the problem at hand."""
    found = [problem for problem in map(optimised, mention.trees) if problem]
    if not found:
        return
    head, objective = found[-1]
    unknowns: list[Atom] = []
    bounds: list[Condition] = []
    for item in items(head.under) if head.under is not None else ():
        operands = item.operands if isinstance(item, s.Relation) else (item,)
        lone = next((x for x in operands if all(isinstance(part, Atom) for part in factors(x))), None)
        new = [part for part in factors(lone) if isinstance(part, Atom)] if lone is not None else []
        unknowns += [atom for atom in new if atom not in unknowns]
        if isinstance(item, s.Relation) and item.kinds == ("in",):
            declared = membership(operands[0], operands[1], w.scope)
            for declaration in declared.declarations if declared else ():
                w.declare(declaration, mention)
            bounds += declared.conditions if declared else [Holds("in", *operands)]
        elif isinstance(item, s.Relation):
            bounds += [Holds(*link) for link in zip(item.kinds, operands, operands[1:], strict=False)]
    constraints = [w.premise(bound, mention, True) for bound in bounds]
    w.scope.problem = Problem("max" in head.kind, tuple(unknowns), objective, constraints, mention.place)
    w.constraining = w.scope.sentence
    w.scope.unknowns |= {atom.name for atom in unknowns}
    w.lifetimes.pose(set() if mention.is_relation else {atom.name for atom in unknowns})
