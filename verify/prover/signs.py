"""Proving that a polynomial is not negative, by a bounded search for a certificate."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from verify.prover import axioms, cases, determinants, functions, linear, matrices, squares, sums, tangents, termwise
from verify.prover.factoring import factored, lone, surds
from verify.prover.facts import TIMES, Fact, Facts, power_sign, sign_of
from verify.prover.ideal import ideal_of
from verify.prover.indices import symbol
from verify.prover.lemmas import lemmas
from verify.prover.polynomial import Poly, Sign, Tensor
from verify.prover.record import Stuck
from verify.prover.samples import is_plainly_not

DEEPEST = 5
MOST_PIVOTS = 3
COMBINATION_WORK = 4_000
Tactic = Callable[[Poly, bool, int], bool | None]
"""True proves the goal. None says that the goal was turned into an equivalent one, so no other tactic need try."""


class Signs:
    """Each method returns True only if `goal ≥ 0` follows, or `goal > 0` if `strict`. `depth` bounds the search."""

    def __init__(self, facts: Facts, is_zero: Callable[[Poly], bool]) -> None:
        self.facts, self.algebra, self.record, self.is_zero = facts, facts.algebra, facts.algebra.record, is_zero

    def holds(self, goal: Poly, strict: bool, deepest: int = DEEPEST) -> bool:
        return any(self._holds(goal, strict, depth) for depth in sorted({1, min(3, deepest), deepest}))

    def sign(self, poly: Poly, depth: int = 2) -> Sign:
        """As much of the sign as a short search finds."""
        sign = self.facts.sign(poly)
        for way, strict in ((1, True), (1, False), (-1, True), (-1, False)):
            wanted = TIMES[sign_of(way), Sign.POSITIVE if strict else Sign.NONNEGATIVE]
            if sign in wanted or self._holds(poly * way, strict, depth):
                return sign & wanted
        return sign

    def is_semidefinite(self, matrix: Tensor, strict: bool, deepest: int = DEEPEST) -> bool:
        """Symmetric, with vᵀMv ≥ 0 for a new vector v; or > 0 for v ≠ 0."""
        algebra, i, j = self.algebra, *map(symbol, matrix.axes)
        question = ("semidefinite", self._canonical(matrix), strict)
        if question not in algebra.memo:
            memo = algebra.memo
            cited = len(self.record.axioms)
            memo[question] = None  # What a circular question is told.
            head = algebra.variable(algebra.ranges.fresh())
            vector = algebra.tensor(matrix.sizes[:1], lambda k: algebra.entry(head, k))
            form = matrices.matmul(vector, matrices.matmul(matrix, vector)).entry
            nonzero = [Fact(matrices.matmul(vector, vector).entry, Sign.POSITIVE)] if strict else []
            if self.is_zero(matrix.entry - matrix.at(j, i)):
                with self.facts.case(*nonzero):
                    algebra.memo |= {key: known for key, known in memo.items() if _is_matrix_question(key)}
                    self.facts.vectors = [vector, *self.facts.vectors]
                    if self.holds(form, strict, deepest):
                        memo[question] = self.record.axioms[cited:]
        if algebra.memo[question] is None:
            return False
        # The attempt that first asked may have failed since, and taken its citations with it.
        self.record.axioms += algebra.memo[question]
        return self.record.rule("a matrix is semidefinite if its quadratic form is")

    def is_invertible(self, matrix: Tensor) -> bool:
        """Assumed so up to a transpose and a factor, or the inverse or a product of such, or definite."""
        algebra = self.algebra
        if not matrix.entry:
            return False
        if (vector := matrices.diagonal(matrix)) is not None:
            return self.sign(vector.entry) in Sign.NONZERO
        scale, core = matrices.content(matrix)
        if self.sign(scale) not in Sign.NONZERO:
            return False
        if matrices.uninverted(core) is not None and not algebra.guarded:
            return True
        if any(
            u.sizes == core.sizes and self.is_invertible(u) and self.is_invertible(v)
            for u, v in matrices.products(core)
        ):
            return self.record.rule("a product of invertible matrices is invertible")
        if self.facts.sign(matrices.determinant(core)) in Sign.NONZERO:
            return self.record.rule("a matrix is invertible if its determinant is not 0")
        return self._judge(core, True) and self.record.rule("a definite matrix is invertible")

    @staticmethod
    def _canonical(matrix: Tensor) -> object:
        return matrix.at(symbol(1), symbol(2)), matrix.sizes

    def _judge(self, matrix: Tensor, strict: bool) -> bool:
        return self.is_semidefinite(matrix, strict, 3)

    def _holds(self, goal: Poly, strict: bool, depth: int) -> bool:
        self.record.spend()
        sign, wanted = self.facts.sign(goal), Sign.POSITIVE if strict else Sign.NONNEGATIVE
        if sign in wanted:
            return self.record.rule("signs of sums and products")
        if depth <= 0:
            return self.facts.sign(ideal_of(self.facts).remainder(goal)) in wanted
        memo, question = self.algebra.memo, ("failed", goal, strict)
        if not sign & wanted or sign == Sign.NONPOSITIVE or memo.get(question, 0) >= depth:
            return False
        memo[question] = depth
        if is_plainly_not(self.facts, goal, Sign.NONNEGATIVE):
            memo[question] = DEEPEST
            return False
        for tactic in self._tactics(goal):
            mark = self.record.mark()
            verdict: bool | None = False
            with suppress(Stuck):
                verdict = tactic(goal, strict, depth)
            if verdict:
                del memo[question]
                return True
            self.record.forget(mark)
            if verdict is None:
                break
        return False

    def _tactics(self, goal: Poly) -> list[Tactic]:
        bounds = [
            fact for fact in self.facts.known if fact.sign not in (Sign.ZERO, Sign.NONZERO) and len(fact.poly) > 1
        ]
        bounded = any(fact.poly.heads & goal.heads for fact in bounds)
        return [
            self._by_rewriting,
            *([self._by_combination] if bounded else []),
            self._by_factors,
            self._by_determinant,
            self._by_guard,
            self._by_cases,
            self._by_roots,
            self._by_terms,
            self._by_vector_square,
            self._by_diagonal,
            self._by_summands,
            self._by_scalar_square,
            self._by_monotonicity,
            self._by_tangents,
            self._by_largest,
            self._by_combination,
            self._by_elimination,
        ]

    def _by_rewriting(self, goal: Poly, strict: bool, depth: int) -> bool:
        rest = ideal_of(self.facts).remainder(goal)
        return rest != goal and self._holds(rest, strict, depth) and self.record.rule("rewrite by assumed equations")

    def _by_factors(self, goal: Poly, strict: bool, depth: int) -> bool | None:
        scale, factors = factored(goal)
        if not scale:
            return not strict
        if len(factors) == 1 and factors[0][1] == 1 and factors[0][0] * scale == goal:
            return False
        sign, unknown = sign_of(scale), []
        for factor, exponent in sorted(factors, key=lambda pair: len(pair[0])):
            known = power_sign(self.facts.sign(factor), exponent)
            known &= Sign.NONZERO if exponent < 0 else Sign.ANY
            if _is_settled(known, strict):
                sign = TIMES[sign, known]
            else:
                unknown.append((factor, exponent))
        if not unknown:
            return sign in Sign.NONNEGATIVE and self.record.rule("factorise")
        *others, (last, exponent) = unknown
        if exponent % 2 != 1:
            others, last, exponent = unknown, self.algebra.one, 1
        for n, (factor, e) in enumerate(others):
            known = power_sign(self.sign(factor, depth - 1), e) & (Sign.NONZERO if e < 0 else Sign.ANY)
            if _is_settled(known, strict):
                sign = TIMES[sign, known]
            else:
                last *= factor ** (1 if others[n][1] % 2 == 1 else 2)
        rest = last if sign in Sign.NONNEGATIVE else -last
        if self._holds(rest, strict and (exponent > 0 or len(unknown) > 1), depth):
            return self.record.rule("factorise")
        return None if len(unknown) == 1 and sign in Sign.NONZERO and not self.facts.qualities else False

    def _by_determinant(self, goal: Poly, strict: bool, depth: int) -> bool:
        atom = lone(goal)
        if atom is None or atom.kind != "det":
            return False
        if self._judge(self.algebra.bodies(atom)[0], strict):
            return self.record.axiom(axioms.DETERMINANT)
        others = determinants.rewritten(self.facts, goal, self.is_invertible) if depth > 1 else iter(())
        return any(self._holds(other, strict, depth - 1) and cite() for other, cite in others)

    def _by_guard(self, goal: Poly, strict: bool, depth: int) -> bool:
        guards = goal.guards
        return bool(guards) and cases.by_guard(self.facts, goal, guards[0], lambda g: self._holds(g, strict, depth))

    def _by_combination(self, goal: Poly, strict: bool, depth: int) -> bool:
        question = ("no combination", goal, strict)
        if question not in self.algebra.memo:
            self.algebra.memo[question] = True
            with self.record.allowing(COMBINATION_WORK):
                plain, cited = lemmas(self.facts, goal, self._judge)
                if linear.is_combination(self.facts, goal, strict, plain + cited):
                    if cited and not linear.is_combination(self.facts, goal, strict, plain):
                        self.record.axiom(axioms.CAUCHY_SCHWARZ)
                    del self.algebra.memo[question]
                    return self.record.rule("a non-negative combination of assumed inequalities and squares")
        return False

    def _by_cases(self, goal: Poly, strict: bool, depth: int) -> bool | None:
        atom = cases.splitting_atom(goal)
        return atom is not None and (
            cases.by_value(self.facts, goal, atom, lambda g: self._holds(g, strict, depth)) or None
        )

    def _by_roots(self, goal: Poly, strict: bool, depth: int) -> bool:
        """A + B√S, by comparing A² with B²S."""
        for radicand, a, b in surds(goal):
            if self._holds(-b, False, 1):
                found = self._holds(a, False, depth - 1) and self._holds(a * a - b * b * radicand, strict, depth)
            else:
                found = self._holds(b, False, depth - 1) and self._holds(b * b * radicand - a * a, strict, depth)
            if found:
                return self.record.rule("compare squares")
        return False

    def _by_terms(self, goal: Poly, strict: bool, depth: int) -> bool:
        """Each term on its own, as in vᵀv + vᵀA⁻¹v, where completing a square across them would lead astray."""
        if len(goal) < 2 or not self.facts.qualities or any(coefficient < 0 for _, coefficient in goal):
            return False
        parts = goal.parts()
        return all(self._holds(part, False, depth) for part in parts) and (
            not strict or any(self._holds(part, True, depth) for part in parts)
        )

    def _by_vector_square(self, goal: Poly, strict: bool, depth: int) -> bool:
        for form, a in islice(squares.pivots(self.facts, goal, self._judge), MOST_PIVOTS):
            scalar, b = squares.crossing(form, a, goal)
            if b and self._holds(scalar, True, depth - 1):
                # Half of b completes the square. All of b suits a projection, as in ‖x‖² − xᵀHx = ‖x − Hx‖².
                trials = [(a * scalar + b * step, self.algebra.one, scalar) for step in (Fraction(1, 2), 1)]
            else:
                trials = [(a, scalar, self.algebra.one)] if scalar and self._holds(scalar, False, depth - 1) else []
            for u, weight, scale in trials:
                rest = goal * scale - form.of(u, u) * weight
                positive = strict and form.definite and self.facts.sign(weight) == Sign.POSITIVE
                positive = positive and self._holds(form.length(u), True, depth - 1)
                if self._holds(rest, strict and not positive, depth - 1):
                    return self.record.rule("complete the square")
        return False

    def _by_scalar_square(self, goal: Poly, strict: bool, depth: int) -> bool:
        """a·v² + b·v + c, by its discriminant."""
        for a, b, c in islice(squares.quadratics(goal), MOST_PIVOTS):
            if not b:
                found = self._holds(a, False, depth - 1) and self._holds(c, strict, depth - 1)
            else:
                opens_up = self._holds(a, True, depth - 1) or (
                    self._holds(a, False, depth - 1) and self._holds(c, False, depth - 1)
                )
                found = opens_up and self._holds(a * c * 4 - b * b, strict, depth - 1)
            if found:
                return self.record.rule("complete the square")
        return False

    def _by_diagonal(self, goal: Poly, strict: bool, depth: int) -> bool:
        matrix = squares.with_diagonal(goal) if depth > 1 else None
        return (
            matrix is not None
            and self._judge(matrix, strict)
            and self.record.rule("the diagonal of a semidefinite matrix is not negative")
        )

    def _by_summands(self, goal: Poly, strict: bool, depth: int) -> bool:
        for count in (1, 2):
            for keys, summand in islice(termwise.summands(goal, count), 2):
                ends = sums.limits(keys[0], self.algebra.ranges.scope[keys[0]])
                if strict and (
                    ends is None or self.facts.sign(self.algebra.value(ends[1] - ends[0] + 1)) != Sign.POSITIVE
                ):
                    continue
                if self._holds(summand, strict, depth - 1):
                    return self.record.rule("term by term" if count == 1 else "term by term, in pairs")
        return False

    def _by_monotonicity(self, goal: Poly, strict: bool, depth: int) -> bool:
        return any(
            other is not None
            and self._holds(other, strict, depth - 1)
            and self.record.rule("exp and log are increasing")
            for other in (change(goal) for change in (tangents.exponentiated, tangents.logarithmic))
        )

    def _by_tangents(self, goal: Poly, strict: bool, depth: int) -> bool:
        if not any(head.kind in ("exp", "log") for head in goal.heads):
            return False
        for keys, summand in [((), goal), *islice(termwise.summands(goal, 1, only_knotted=True), 1)]:
            for bound, axiom in tangents.lower_bounds(summand):
                if self._holds(sums.summed(bound, *keys), strict, depth - 1):
                    return self.record.axiom(axiom)
        return False

    def _by_largest(self, goal: Poly, strict: bool, depth: int) -> bool:
        """The largest entry is at least each entry, and equal to one."""
        largest = [atom for atom in cases.atoms_within(goal) if atom.kind == "max"]
        if not largest or self.algebra.guarded:
            return False
        atom = min(
            largest, key=lambda a: self.facts.sign(goal.by_power(a).get(1, self.algebra.one)) not in Sign.NONPOSITIVE
        )
        (body,) = self.algebra.bodies(atom)
        if any(self.facts.sign(self.algebra.value(size)) != Sign.POSITIVE for size in body.sizes):
            return False
        (other,) = self.algebra.bodies(atom)
        scope = tuple(guard for axis in other.axes for guard in self.algebra.ranges.scope[axis])
        bounds = [other.entry]
        if (inner := lone(other.entry)) is not None and inner.kind == "abs":
            bounds += [self.algebra.argument(inner) * way for way in (1, -1)]
        with self.facts.case(*(Fact(body.entry - bound, Sign.NONNEGATIVE, other.axes, scope) for bound in bounds)):
            found = self._holds(functions.replaced(goal, atom, body.entry), strict, depth)
        return found and self.record.rule("a largest entry is attained")

    def _by_elimination(self, goal: Poly, strict: bool, depth: int) -> bool:
        return depth > 1 and any(
            self._holds(rest, strict and not positive, depth - 1) and self.record.rule("apply an assumption")
            for rest, positive in linear.eliminations(self.facts, goal)
        )


def _is_settled(sign: Sign, strict: bool) -> bool:
    return (
        sign in Sign.POSITIVE or sign in Sign.NEGATIVE or (not strict and sign in (Sign.NONNEGATIVE, Sign.NONPOSITIVE))
    )


def _is_matrix_question(key: object) -> bool:
    return isinstance(key, tuple) and key[:1] == ("semidefinite",)
