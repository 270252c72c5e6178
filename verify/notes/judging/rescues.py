"""Conditions that authors leave unsaid, under which a step that is false as it stands may hold.

They are only ever put on symbols that the page has not declared.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from verify import terms as t
from verify.notes.inference.readings import Reading
from verify.notes.inference.usage import POSITIVE_LETTERS
from verify.notes.judging.trial import Outcome, proved, searched, words
from verify.notes.notation.atoms import letter_of
from verify.refuter import stands

_ORTHONORMAL = {"U", "V", "Q", "P", "R", "O", "W"}
_PROJECTIONS = {"H", "P", "M"}
_UNIT = {"u", "v", "e", "n", "q"}
_SUMS_TO_ONE = {"y", "t", "p", "q", r"\pi"}
_FEATURES = {"x", r"\phi"}
_LABELS = {"y", "t"}
_SIGNS = (Fraction(-1), Fraction(1))
_ONE = t.as_term(1)


def rescued(outcome: Outcome, may_be_square: Callable[[str], bool]) -> Outcome | None:
    reading = outcome.reading
    if reading is None:
        return None
    undeclared = {letter_of(key[0]) for key in reading.kinds}
    free = t.free_variables(reading.claim.statement)
    variables = [v for v in free if v.kind == "real" and letter_of(v.name) in undeclared]
    usual = tuple(prop for v in variables for prop in _usual(v, may_be_square))
    unusual = [(), *((prop,) for v in variables for prop in _unusual(v, reading, may_be_square))]
    for rows in (False, True):
        unusual.append(tuple(p for v in variables if len(v.shape) == 2 for p in _orthonormal(v, rows)))
    unusual.append(tuple(t.Relation("<", _zero(v), v) for v in variables if len(v.shape) < 2))
    unusual.append(tuple(t.OneOf(v, _SIGNS) for v in variables if _is_label(v) and not v.shape))
    unusual.append(tuple(t.Relation("=", first, second) for first, second in reading.alike))
    for extra in dict.fromkeys(unusual):
        for offered in dict.fromkeys((usual + extra, extra)):
            if offered and (found := holding_under(reading, offered)):
                return found
    return None


def holding_under(reading: Reading, offered: tuple[t.Prop, ...]) -> Outcome | None:
    """The step, proved or tested under as few of the conditions as it needs."""
    if not stands(_with(reading, offered).claim):
        return None
    found = _under(reading, _needed(reading, offered))
    return found if found.status == "holds" or (found.status == "open" and found.tested) else None


def with_signed_labels(outcome: Outcome) -> Outcome | None:
    """A proof that an equation follows from earlier ones once the labels are ±1."""
    reading = outcome.reading
    if reading is None or not reading.facts or reading.declared:
        return None
    labels = (v for v in t.free_variables(reading.claim.statement) if _is_label(v))
    extra = tuple(t.OneOf(v, _SIGNS) for v in labels if v.kind == "real" and len(v.shape) < 2)
    found = _under(reading, extra) if extra and stands(_with(reading, extra).claim) else None
    return found if found is not None and found.status == "holds" else None


def _with(reading: Reading, extra: tuple[t.Prop, ...]) -> Reading:
    """The reading with more assumptions. Sizes are made equal by substitution, since shapes must match."""
    claim = reading.claim
    sizes = {p.right: p.left for p in extra if isinstance(p, t.Relation) and (p.left, p.right) in reading.alike}
    values = {old: new for old, new in sizes.items() if isinstance(old, t.Var)}
    given = claim.assumptions + tuple(p for p in extra if not (isinstance(p, t.Relation) and p.right in values))
    statement, *assumptions = (t.substitute(prop, values) for prop in (claim.statement, *given))
    return replace(reading, claim=t.Claim(statement, tuple(assumptions)))


def _needed(reading: Reading, offered: tuple[t.Prop, ...]) -> tuple[t.Prop, ...]:
    needed = offered
    for prop in reversed(offered):
        fewer = tuple(other for other in needed if other != prop)
        if fewer and stands(_with(reading, fewer).claim):
            needed = fewer
    narrowed = _with(reading, needed)
    return needed if needed == offered or proved(narrowed) or searched(narrowed).status == "open" else offered


def _under(reading: Reading, extra: tuple[t.Prop, ...]) -> Outcome:
    widened = _with(reading, extra)
    outcome = proved(widened) or searched(widened)
    return replace(outcome, conditions=(*map(words, extra), *outcome.conditions))


def _is_label(variable: t.Var) -> bool:
    """A lone t is a time or a step length."""
    return letter_of(variable.name) in _LABELS and (variable.name != "t" or bool(variable.shape))


def _zero(variable: t.Var) -> t.Term:
    return t.Fill(t.as_term(0), variable.shape) if variable.shape else t.as_term(0)


def _is_square(variable: t.Var, may_be_square: Callable[[str], bool]) -> bool:
    shape = variable.shape
    return len(shape) == 2 and shape[0] == shape[1] and not variable.family and may_be_square(variable.name)


def _usual(variable: t.Var, may_be_square: Callable[[str], bool]) -> Iterator[t.Prop]:
    if _is_square(variable, may_be_square):
        yield t.Is(variable, "symmetric")
    if not variable.shape and letter_of(variable.name) in POSITIVE_LETTERS:
        yield t.Relation("<", t.as_term(0), variable)


def _orthonormal(variable: t.Var, rows: bool) -> Iterator[t.Prop]:
    if letter_of(variable.name) in _ORTHONORMAL and not rows:
        yield t.Relation("=", t.Transpose(variable) @ variable, t.Identity(variable.shape[1]))
    elif letter_of(variable.name) in _ORTHONORMAL or (variable.family and variable.name in _UNIT):
        yield t.Relation("=", variable @ t.Transpose(variable), t.Identity(variable.shape[0]))
    elif letter_of(variable.name) in (r"\Sigma", r"\Lambda", "D", "S") and variable.shape[0] == variable.shape[1]:
        yield t.Is(variable, "diagonal")


def _unusual(variable: t.Var, reading: Reading, may_be_square: Callable[[str], bool]) -> Iterator[t.Prop]:
    letter, rank = letter_of(variable.name), len(variable.shape)
    statement = reading.claim.statement
    if _is_square(variable, may_be_square) and not (isinstance(statement, t.Relation) and statement.sign == "="):
        yield t.Is(variable, "definite")
    if (
        _is_label(variable)
        and rank < 2
        and not any(isinstance(p, t.OneOf) for a in reading.facts for p in t.descendants(a))
    ):
        yield t.OneOf(variable, _SIGNS)
        if not any(variable in t.free_variables(prop) for prop in reading.facts):  # Σαy = 0 would leave no α.
            yield t.OneOf(variable, (Fraction(0), Fraction(1)))
    if letter in _PROJECTIONS and _is_square(variable, may_be_square):
        yield t.And((t.Is(variable, "symmetric"), t.Relation("=", variable @ variable, variable)))
    if rank == 1 and letter in _FEATURES and variable.origin[:1] == (0,):
        yield t.Relation("=", t.Entry(variable, (_ONE,)), _ONE)
    if rank == 1 and letter in _UNIT:
        yield t.Relation("=", variable @ variable, _ONE)
    if rank in (1, 2) and letter in _SUMS_TO_ONE:
        i, k = t.Var("i", kind="index"), t.Var("k", kind="index")
        total = t.Reduce("sum", k, _ONE, variable.shape[-1], t.Entry(variable, (i, k)[2 - rank :]))
        yield (
            t.Relation("=", total, _ONE)
            if rank == 1
            else t.ForAll(i, _ONE, variable.shape[0], t.Relation("=", total, _ONE))
        )
    if rank < 2 and isinstance(statement, t.Implies | t.Iff):
        yield t.Relation("!=", variable, _zero(variable))
