"""The Python names that a page's symbols answer to."""

import re
from collections.abc import Callable, Sequence

from verify import terms as t

_FONTS = re.compile(r"\\(?:math[a-z]+|boldsymbol|bm|bf|vec|text[a-z]*|operatorname)\b|\\var(?=[a-z])")
_SPELLINGS = dict.fromkeys(("lambda", "lamb", "lambd", "lmbda", "lmbd", "lamda", "lmda", "lmb"), "lam")
_SPELLINGS |= {"eps": "epsilon", "ell": "l"}


def keyword(name: str) -> str:
    r"""\mathbf{w} is w, \hat\beta is hat_beta, \beta_{0} is beta_0, and \lambda is lam."""
    words = re.findall(r"[^\W_]+", _FONTS.sub(" ", name).replace("'", " prime"))
    return "_".join("lam" if word == "lambda" else word for word in words)


def _spelling(name: str) -> str:
    """The same for lambda_1, lam1 and lmbda_1, and for hat_y and y_hat."""
    return " ".join(sorted(_SPELLINGS.get(word, word) for word in re.findall(r"[^\W\d_]+|\d+", keyword(name))))


def match(variables: Sequence[t.Var], names: Sequence[str]) -> dict[t.Var, str]:
    """The name of each variable that has one. Case matters unless that leaves it without."""
    found: dict[t.Var, str] = {}
    ways: tuple[Callable[[str], str], ...] = (_spelling, lambda name: _spelling(name.lower()))
    for way in ways:
        for variable in variables:
            free = [name for name in names if way(name) == way(variable.name) and name not in found.values()]
            if free and variable not in found:
                found[variable] = free[0]
    return found
