from copy import copy

import pytest

from verify.derivations import formulas
from verify.problems import agreement_with_derivations


def doubled(formula):
    return lambda **arguments: 2 * formula(**arguments)


def failing():
    return " ".join(name for name, holds in agreement_with_derivations().items() if not holds)


def test_the_certificates_agree_with_the_derivations():
    assert list(agreement_with_derivations().values()) == [True] * 5


@pytest.mark.parametrize(("name", "check"), [("kernel", "kernels"), ("svc_gap", "duality gap")])
def test_a_changed_formula_is_noticed(monkeypatch, name, check):
    original = getattr(formulas, name)
    monkeypatch.setattr(formulas, name, lambda *arguments: doubled(original(*arguments)))
    assert check in failing()


@pytest.mark.parametrize(
    ("name", "check"), [("svc_dual", "dual and"), ("svr_dual", "dual and"), ("ridge", "Hessian"), ("ridge", "vanishes")]
)
def test_a_changed_gradient_is_noticed(monkeypatch, name, check):
    original = getattr(formulas, name)()
    changed = copy(original)
    changed.gradient = lambda **arguments: original.gradient(**arguments) + 1
    monkeypatch.setattr(formulas, name, lambda: changed)
    assert check in failing()
