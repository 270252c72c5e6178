"""Ways to split a goal that serve equations and inequalities alike: by cases, and term by term under a sum."""

from collections.abc import Callable

from verify.prover import functions, sums
from verify.prover.consequences import learn
from verify.prover.factoring import factored
from verify.prover.facts import Fact, Facts
from verify.prover.indices import Guard, is_size
from verify.prover.polynomial import Atom, Poly, Sign

Judge = Callable[[Poly], bool]


def by_guard(facts: Facts, poly: Poly, guard: Guard, holds: Judge) -> bool:
    """Prove the goal where a guard holds, and where it does not."""
    ranges = facts.algebra.ranges
    for branch in (guard, None) if guard.equality else (guard, *guard.opposites()):
        with facts.case(guard=branch, distinct=None if branch else guard.form):
            if not _reachable(facts, guard):
                continue
            values = {
                key: pin for key in {*poly.symbols, *guard.form.symbols} if (pin := ranges.pinned(key)) is not None
            }
            if branch is not None and ranges.implies(Guard(branch.form, True)):
                keys = [key for key in branch.form.symbols if abs(branch.form.weight(key)) == 1 and not is_size(key)]
                values = {keys[-1]: branch.form.solved(keys[-1]).put(values)} | values if keys else values
            _restate(facts, lambda old, values=values: old.put(values), set(values))  # type: ignore[misc]
            goal = facts.algebra.total(part * facts.algebra.one for part in poly.put(values).parts())
            if not holds(functions.rebuilt(goal, lambda _: None)):
                return False
    return facts.algebra.record.rule("cases on the indices")


def _reachable(facts: Facts, guard: Guard) -> bool:
    return any(facts.algebra.ranges.possible([case]) for case in (guard, *guard.opposites()))


def _restate(facts: Facts, change: Callable[[Poly], Poly], keys: set[int]) -> None:
    for fact in list(facts.known):
        if not fact.symbols and not keys.isdisjoint(fact.poly.symbols):
            facts.add(fact._replace(poly=change(fact.poly)))


def atoms_within(poly: Poly) -> list[Atom]:
    """The atoms at every depth whose indices are all free, inner ones first."""
    algebra, found = poly.algebra, set()
    for atom in poly.atoms:
        found.add(atom)
        if atom.kind == "sum":
            network = sums.opened(algebra, atom)
            inner, hidden = [sums.summand(algebra, network)], set(network.bound)
        else:
            bodies = algebra.bodies(atom)
            inner, hidden = [body.entry for body in bodies], {axis for body in bodies for axis in body.axes}
        if len(atom.head.inside) > 1:
            found.update(other for part in inner for other in atoms_within(part) if hidden.isdisjoint(other.symbols))
    return sorted(found)


def by_value(facts: Facts, poly: Poly, atom: Atom, holds: Judge) -> bool:
    """Prove the goal for each value of a label, or for each sign of what stands in |u| or sign u."""
    algebra = facts.algebra
    if atom.head.values:
        subject = algebra.of(atom)
        cases = [(Fact(subject - value, Sign.ZERO), algebra.constant(value)) for value in atom.head.values]
    elif atom.kind == "abs":
        subject = algebra.argument(atom)
        cases = [(Fact(subject, Sign.NONNEGATIVE), subject), (Fact(subject, Sign.NEGATIVE), -subject)]
    else:
        subject = algebra.argument(atom)
        signs = {Sign.POSITIVE: 1, Sign.NEGATIVE: -1, Sign.ZERO: 0}
        cases = [(Fact(subject, sign), algebra.constant(value)) for sign, value in signs.items()]
    related = list(facts.instances(algebra.total(map(algebra.of, atoms_within(poly)))))
    related += [fact for fact in facts.known if not fact.symbols]
    for assumed, value in cases:
        if not facts.sign(assumed.poly) & assumed.sign:
            continue
        with facts.case():
            restated = [
                f._replace(poly=functions.replaced(f.poly, atom, value)) for f in related if atom.head in f.poly.heads
            ]
            if any(not facts.sign(fact.poly) & fact.sign for fact in restated):
                continue
            facts.known = [fact for fact in facts.known if fact.symbols or atom.head not in fact.poly.heads]
            for fact in (assumed, *restated):
                learn(facts, fact)
            if not holds(functions.replaced(poly, atom, value)):
                return False
    return algebra.record.rule("cases on a label" if atom.head.values else "cases on a sign")


def splitting_atom(poly: Poly, inside_only: bool = False) -> Atom | None:
    """A label, |u| or sign u on which to split. If `inside_only`, a label counts only within a function."""
    hidden = frozenset().union(*(atom.head.inside for atom in poly.atoms if atom.kind != "entry"))
    for atom in atoms_within(poly):
        squared = atom.head.values in ((-1, 1), (0, 1)) and atom.head not in hidden
        if atom.kind in ("abs", "sign") or (atom.head.values and not (inside_only and squared)):
            return atom
    return None


def by_zero_factor(facts: Facts, poly: Poly, holds: Judge) -> bool:
    """Where a product is assumed to be 0, prove the goal for each factor that may be."""
    for fact in [*facts.instances(poly)]:
        factors = [f for f, e in factored(fact.poly)[1] if e > 0] if fact.sign == Sign.ZERO and fact.poly else []
        if len(factors) > 1 and all(facts.sign(factor) != Sign.ZERO for factor in factors):
            for factor in (factor for factor in factors if Sign.ZERO in facts.sign(factor)):
                with facts.case():
                    learn(facts, Fact(factor, Sign.ZERO))
                    if not holds(poly):
                        return False
            return facts.algebra.record.rule("a product is 0 only if a factor is")
    return False
