"""Conditions as propositions."""

from typing import Any

from verify import terms as t
from verify.notes.inference import subsets, variations
from verify.notes.inference import values as v
from verify.notes.inference.choices import Clash, Unsupported
from verify.notes.inference.reader import Reader
from verify.notes.inference.sizes import Later
from verify.notes.notation.atoms import Atom, Unread, is_zero
from verify.notes.scope import Condition, Has, Holds, Joined, Trait

_ORDERS = {"succ": "definite", "succeq": "semidefinite", "prec": "definite", "preceq": "semidefinite"}
SIGNS = frozenset({"=", "!=", "<", "<=", ">", ">=", *_ORDERS})


def proposition(r: Reader, condition: Condition) -> Any:
    """A plan for the proposition."""
    match condition:
        case Holds():
            return _relation(r, condition)
        case Has(subject, quality):
            value = r.value(subject)
            if isinstance(quality, tuple):
                return Later(t.OneOf, value.plan, quality)
            if value.rank != 2:
                raise Clash(f"{value} cannot be {quality}")
            if quality != "full column rank":
                v.square(value, f"being {quality}")
            return Later(t.Is, value.plan, quality)
        case Trait():
            raise Unread("a distribution is no proposition")
        case Joined(by, parts):
            plans = tuple(proposition(r, part) for part in parts)
            if by in ("and", "or"):
                return plans[0] if len(plans) == 1 else Later(t.And if by == "and" else t.Or, plans)
            return Later(t.Implies if by == "=>" else t.Iff, *plans)


def _relation(r: Reader, holds: Holds) -> Any:
    if holds.sign in ("in", "notin") and subsets.is_set(r, holds.right):
        return Later(t.Relation, "=", subsets.member(r, holds.left, holds.right, holds.sign == "in").plan, t.as_term(1))
    if holds.sign not in SIGNS:
        raise Unread(f"the sign {holds.sign} is not checked")
    if holds.sign == "=" and variations.is_subdifferential(holds.left):
        ends = variations.subdifferential(r, holds.left), r.value(variations.as_interval(holds.right))
        return Later(t.Relation, "=", *(value.plan for value in ends))
    if shorter := variations.without_constant(r, holds):
        sides = v.aligned([r.value(tree) for tree in shorter.trees], r.chooser, "the two sides are", spread=False)
        return Later(variations.up_to_constant, r, holds.left, *(side.plan for side in sides))
    left, right = r.value(holds.left), r.value(holds.right)
    if holds.sign == "=" and left.rank != right.rank:
        for number, other in ((holds.left, right), (holds.right, left)):
            if other.rank and not is_zero(number) and (left.literal or right.literal):
                r.chooser.strain(2.0)
    elif holds.sign not in ("=", "!=", *_ORDERS) and (left.rank or right.rank):
        r.chooser.strain(0.5)
    square = left.rank == 2 and left.sizes[0].root is left.sizes[1].root and is_zero(holds.right)
    sign: Any = holds.sign
    if square and sign in (">", ">=") and r.chooser.choose("order", {True: 0.0, False: 0.5}):
        r.notes["an inequality between matrices is meant in the semidefinite order"] = None
        sign = "succ" if sign == ">" else "succeq"
    left, right = v.aligned([left, right], r.chooser, "the two sides are", spread=sign not in ("=", "!="))
    if sign in (">", ">=", "prec", "preceq"):
        left, right = right, left
    if sign not in _ORDERS:
        return Later(t.Relation, sign.replace(">", "<"), left.plan, right.plan)
    if left.rank == 1:
        return Later(t.Relation, "<" if _ORDERS[sign] == "definite" else "<=", right.plan, left.plan)
    if not left.rank:
        raise Unsupported("the semidefinite order needs matrices")
    v.square(left, "the semidefinite order")
    return Later(_ordered, left.plan, right.plan, _ORDERS[sign])


def _ordered(larger: t.Term, smaller: t.Term, quality: Any) -> t.Prop:
    def is_null(term: t.Term) -> bool:
        return isinstance(term, t.Fill) and term.value == t.as_term(0)

    return t.Is(larger if is_null(smaller) else -smaller if is_null(larger) else larger - smaller, quality)


def bounds(r: Reader, letter: str) -> Any:
    """That a fixed index lies in its range."""
    index = r.index(Atom(letter))
    return Later(lambda a, b: t.And((t.Relation("<=", a, index.term), t.Relation("<=", index.term, b))), *index.ends())
