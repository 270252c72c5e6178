"""Making a derived term read as its author would write it. Nothing here is trusted: `derive` checks the result."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from verify import terms as t


class _Product(NamedTuple):
    """number · scalars · (the matrix product of the chain)."""

    number: Fraction
    scalars: tuple[t.Term, ...]
    chain: tuple[t.Term, ...]

    def term(self) -> t.Term:
        factors = list(self.scalars)
        if self.chain:
            # From the right, so that a vector at the end is multiplied first.
            product = self.chain[-1]
            for factor in reversed(self.chain[:-1]):
                product = factor @ product
            factors.append(product)
        if self.number != 1 or not factors:
            factors.insert(0, t.as_term(self.number))
        return t.Mul(tuple(factors)) if len(factors) > 1 else factors[0]


def tidied(term: t.Term, familiar: Callable[[t.Term], t.Term | None]) -> t.Term:
    """Pull common factors out of sums. `familiar` gives the author's own way to write a sum, if there is one."""
    if isinstance(term, t.Var | t.Entry | t.Fill | t.Identity):
        return term
    if isinstance(term, t.Add) and (known := familiar(term)) is not None:
        return known
    term = t.map_children(term, lambda part: tidied(part, familiar) if isinstance(part, t.Term) else part)
    if isinstance(term, t.Add):
        return _factored([_split(part) for part in term.terms], familiar).term()
    return _bounded(term) if isinstance(term, t.Mul) else term


def _bounded(product: t.Mul) -> t.Term:
    """eᵏᵘ/(eᵘ + 1)ᵏ as 1/(1 + e⁻ᵘ)ᵏ, which does not turn into ∞/∞ in floating point."""
    for factor in product.factors:
        match factor:
            case t.Pow(t.Add((t.Apply("exp", u), one)), t.Num(power)) if power < 0:
                above = t.Apply("exp", u if power == -1 else -power * u)
                if above in product.factors and one in (t.as_term(1), t.Fill(t.as_term(1), u.shape)):
                    rest = [other for other in product.factors if other not in (factor, above)]
                    return t.Mul((*rest, (one + t.Apply("exp", -u)) ** power))
    return product


def _split(term: t.Term) -> _Product:
    if isinstance(term, t.Num):
        return _Product(term.value, (), ())
    if isinstance(term, t.MatMul) and len(term.left.shape) == 2:
        return _joined(_split(term.left), _split(term.right))
    if isinstance(term, t.Mul) and sum(bool(factor.shape) for factor in term.factors) <= 1:
        return _joined(*map(_split, term.factors))
    return _Product(Fraction(1), (), (term,)) if term.shape else _Product(Fraction(1), (term,), ())


def _joined(*parts: _Product) -> _Product:
    number, scalars, chain = parts[0]
    for part in parts[1:]:
        number, scalars, chain = number * part.number, scalars + part.scalars, chain + part.chain
    return _Product(number, scalars, chain)


def _factored(parts: list[_Product], familiar: Callable[[t.Term], t.Term | None]) -> _Product:
    if len(parts) == 1:
        return parts[0]
    number = abs(parts[0].number) if len({abs(part.number) for part in parts}) == 1 else Fraction(1)
    shared = tuple(f for f in dict.fromkeys(parts[0].scalars) if all(part.scalars.count(f) == 1 for part in parts))
    parts = [_Product(p.number / number, tuple(f for f in p.scalars if f not in shared), p.chain) for p in parts]
    outside = _Product(number, shared, ())
    for first, count in Counter(part.chain[0] for part in parts if len(part.chain) > 1).most_common(1):
        if count > 1:
            led = [part for part in parts if len(part.chain) > 1 and part.chain[0] == first]
            inner = _factored([part._replace(chain=part.chain[1:]) for part in led], familiar)
            rest = [inner._replace(chain=(first, *inner.chain)), *(part for part in parts if part not in led)]
            return _joined(outside, _factored(rest, familiar))
    total = t.Add(tuple(part.term() for part in parts))
    for way in (1, -1):
        if (known := familiar(way * total)) is not None:
            return _joined(outside._replace(number=way * number), _split(known))
    return _joined(outside, _split(total))
