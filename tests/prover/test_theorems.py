from dataclasses import replace
from pathlib import Path

import pytest

from tests.prover.notation import *  # noqa: F403
from verify import prover
from verify import terms as t
from verify.prover import Theorem, axioms, prove

# ruff: noqa: F405


@pytest.mark.parametrize(
    ("statement", "condition"),
    [
        (eq(a / a, 1), ne(a, 0)),
        (eq(b / (2 * s**2) * s**2, b / 2), ne(s, 0)),
        (eq(exp(log(a)), a), lt(0, a)),
        (eq(sqrt(a) ** 2, a), le(0, a)),
        (eq(inv(A) @ A, IN), regular(A)),
        (eq(inv(A) - inv(A), 0), regular(A)),
        (eq(total(i, at(x, i) / at(x, i)), N), every(i, ne(at(x, i), 0))),
        (eq(d(mod(a), a), sign(a)), ne(a, 0)),
        (eq(d(det(A), A), det(A) * T(inv(A))), regular(A)),
        (t.Iff(eq(A @ x, y), eq(x, inv(A) @ y)), regular(A)),
    ],
)
def test_a_condition_is_named_even_if_it_cancels_and_goes_once_assumed(statement, condition):
    assert prove(claim(statement)).conditions == (condition,)
    assert prove(claim(statement, condition)).conditions == ()


def test_a_branch_needs_to_be_defined_only_where_it_is_taken():
    assert prove(claim(eq(a * when(ne(a, 0), 1 / a), when(ne(a, 0), 1)))).conditions == ()
    assert prove(claim(eq(a * when(ne(a, 0), 1 / a), 1))) is None


def test_a_denominator_in_an_empty_sum_may_be_zero():
    others = total(j, when(ne(j, k), 1 / at(x, j)))
    assert prove(claim(eq(at(x, k) * others, 0), eq(at(x, k), 0))) is not None
    assert prove(claim(eq(at(x, k) * others, -1), eq(at(x, k), 0))) is None
    assert prove(claim(lt(0, a**2 + total(i, 1 / a**2, 2)))) is None


@pytest.mark.parametrize("statement", [eq(1 / (a - a), 1 / (a - a)), eq(log(-1), log(-1)), lt(sqrt(-1 - a**2), 0)])
def test_what_is_defined_nowhere_is_no_theorem(statement):
    assert prove(claim(statement)) is None


def test_an_assumption_at_a_kink_does_not_rule_the_kink_out():
    assert prove(claim(ne(w, 0), eq(d(norm(w) ** 3, w), u))) is None


def test_a_theorem_lists_what_it_rests_on():
    gaussian = exp(-lam * sq(at(X, i) - at(X, j)))
    theorem = prove(claim(le(0, total(i, total(j, at(z, i) * at(z, j) * gaussian))), lt(0, lam), lt(0, b)))
    assert theorem.used == (lt(0, lam),)
    assert axioms.EXPONENTIAL in theorem.axioms
    assert theorem.rules
    assert prove(claim(eq(x @ y, y @ x))).axioms == ()


def test_unrelated_assumptions_that_contradict_each_other_prove_nothing():
    assert prove(claim(eq(x, y), lt(a, 0), lt(0, a))) is None


def test_only_the_prover_makes_theorems():
    false = claim(eq(0, 1))
    with pytest.raises(TypeError):
        Theorem(false, (), (), (), ())
    with pytest.raises(TypeError):
        replace(prove(claim(eq(1, 1))), claim=false)


@pytest.mark.parametrize(
    "huge", [(a + b + c + s + 1) ** 900, t.as_term(7) ** 10**12, ((((a**900) ** 900) + 9) ** 900) ** 900]
)
def test_huge_terms_are_given_up(huge, monkeypatch):
    monkeypatch.setattr("verify.prover.theorem.WORK", 3_000)
    assert prove(claim(eq(huge, 0))) is None


def test_no_guard_is_an_assert():
    sources = [path.read_text("utf-8") for path in Path(prover.__file__).parent.glob("*.py")]
    assert sources
    assert not any(line.lstrip().startswith("assert ") for source in sources for line in source.splitlines())


def test_the_manual_lists_every_axiom():
    manual = (Path(__file__).parents[2] / "docs" / "prover.md").read_text("utf-8")
    cited = [text for name, text in vars(axioms).items() if name.isupper()]
    assert cited
    assert [text for text in cited if text not in manual] == []


@pytest.mark.parametrize(
    ("proved", "cited"),
    [
        (claim(lt(0, det(A)), pd(A)), axioms.DETERMINANT),
        (claim(psd(A * K), psd(A), psd(K)), axioms.SCHUR),
        (claim(eq(det(IN + outer(x, y)), 1 + x @ y)), axioms.SYLVESTER),
        (claim(le(tr(A) ** 2, N * sq(A))), axioms.CAUCHY_SCHWARZ),
        (claim(le(1 + a, exp(a))), axioms.EXP),
        (claim(le(1 + a + a**2 / 2, exp(a)), le(0, a)), axioms.MEAN_VALUE),
    ],
)
def test_a_cited_theorem_is_listed(proved, cited):
    assert cited in prove(proved).axioms


@pytest.mark.parametrize("hopeless", [regular(T(X) @ X), ne(x @ y, 0), le(0, a * exp(b))])
def test_a_goal_that_fails_at_a_sample_point_reaches_no_tactic(hopeless, monkeypatch):
    monkeypatch.setattr("verify.prover.context.Context.holds", lambda *_: pytest.fail("a tactic was tried"))
    assert prove(claim(hopeless)) is None


def test_a_sample_point_that_ignores_an_alternative_loses_no_proof():
    assert prove(claim(ne(a, 0), t.Or((lt(a, 0), lt(1, a))))) is not None
    assert prove(claim(le(0, a), lt(0, b), t.Implies(lt(0, b), lt(1, a)))) is not None
