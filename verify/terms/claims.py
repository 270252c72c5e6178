"""Propositions about terms, and claims: a proposition with its assumptions."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from verify.terms.nodes import ShapeError, Term, Var
from verify.terms.tree import Prop

Quality = Literal["symmetric", "diagonal", "semidefinite", "definite", "invertible", "full column rank"]


@dataclass(frozen=True, eq=False)
class Relation(Prop):
    """`=`, `<=` and `<` hold in every entry; `!=` holds if the sides differ in some entry."""

    sign: Literal["=", "!=", "<=", "<"]
    left: Term
    right: Term

    def __post_init__(self) -> None:
        if self.left.shape != self.right.shape:
            raise ShapeError("a relation", self.left.shape, self.right.shape)


@dataclass(frozen=True, eq=False)
class Is(Prop):
    """A quality of a matrix. "semidefinite" and "definite" mean positive, and both include symmetry."""

    matrix: Term
    quality: Quality

    def __post_init__(self) -> None:
        shape = self.matrix.shape
        if len(shape) != 2 or (self.quality != "full column rank" and shape[0] != shape[1]):
            raise ShapeError(f"a matrix that is {self.quality}", shape)


@dataclass(frozen=True, eq=False)
class OneOf(Prop):
    """Every entry takes one of a few values, as labels in {−1, 1} do."""

    term: Term
    values: tuple[Fraction, ...]


@dataclass(frozen=True, eq=False)
class ForAll(Prop):
    """`body` holds as the bound `index` runs from `low` to `high`."""

    index: Var
    low: Term
    high: Term
    body: Prop


@dataclass(frozen=True, eq=False)
class And(Prop):
    parts: tuple[Prop, ...]


@dataclass(frozen=True, eq=False)
class Or(Prop):
    parts: tuple[Prop, ...]


@dataclass(frozen=True, eq=False)
class Implies(Prop):
    premise: Prop
    conclusion: Prop


@dataclass(frozen=True, eq=False)
class Iff(Prop):
    left: Prop
    right: Prop


@dataclass(frozen=True)
class Claim:
    """The statement holds for all sizes, indices and values that meet the assumptions and leave it defined.

    Definitions have been substituted already. An assumption is defined wherever it holds.
    """

    statement: Prop
    assumptions: tuple[Prop, ...] = ()
