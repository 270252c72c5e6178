"""What kinds of condition may lie in words that were not understood.

A hint never proves anything. It only allows a false step to be tried again under a condition of that kind, which the
verdict then names.
"""

import re
import unicodedata
from typing import Literal

from verify.notes.wording.cues import phrases

Hint = Literal["orthogonal", "centred", "unit", "symmetric", "commuting"]

_HINTS: dict[Hint, re.Pattern[str]] = {
    "orthogonal": phrases(
        r"""orthogonal\w*; orthonormal\w*; perpendicular\w*; right angles?; normal to; uncorrelated; pythagor\w+;
        rotations?; unitary; isometr\w+; eigen\w+; svd; singular v\w+; null ?space; principal; disjoint"""
    ),
    "centred": phrases(
        r"""cent(?:e?red|ering|ring); zero.mean; mean.(?:zero|free); de-?meaned; standardi[sz]\w+; z-scor\w+;
        (?:sum|add)s?(?: up)? to (?:zero|0); (?:subtract|remov)\w+ (?:the|its|their) (?:\w+ )?means?"""
    ),
    "unit": phrases(
        r"""unit; normali[sz]\w+; standardi[sz]\w+; (?:re)?scaled; whiten\w+; sphere; (?:length|norm) (?:one|1);
        (?:sum|add)s?(?: up)? to (?:one|1);
        probabilit\w+; one.hot; convex combination; simplex; eigenvectors?; orthonormal\w*"""
    ),
    "symmetric": phrases(r"symmetr\w+; self.adjoint; hermitian; covariance; project\w+; idempoten\w+; diagonal"),
    "commuting": phrases(r"commut\w+; simultaneously diagonal\w+"),
}
_EVERY = frozenset(_HINTS)

_REASON = phrases(
    r"""(?<!terms )cancel\w*; vanish\w*; drops? out; disappears?; (?:is|are|equals?) zero;
    (?:by|from|using|use[sd]?) (?:the |this |our )?(?:\w+ )?(?:constraints?|assumptions?|conditions?)"""
)
_EXPLAINS = phrases(
    r"""because; since; thanks to; due to; we (?:have )?used?; uses; using; (?:last|second|third|final) (?:step|line);
    equality; follows from; provided; assuming; as long as"""
)
ONE_SAMPLE = phrases(
    r"stochastic; sgd; online; (?:single|one|each|per)[ -](?:training |data )?(?:example|sample|point|observation)",
    "单个样本 一个样本 随机梯度 確率的",
)
_OTHER_LANGUAGE = phrases(
    """und; der; das; ist; sind; sei; seien; gilt; wir; eine?; für; mit; les; une; est; sont; soit; nous; alors; donc;
    que; los; las; una; sea; entonces; uma; seja; então; che; della; sono; sia; allora; het; een; zijn; jest; oraz;
    yang; dengan; adalah; của; là; bir; için; och; är"""
)


def is_foreign(words: str) -> bool:
    """Whether the words are in a language other than English. A few letters may be names or Greek symbols."""
    scripts = (unicodedata.name(letter, "").partition(" ")[0] for letter in words if letter.isalpha())
    others = sum(script not in ("LATIN", "GREEK", "MATHEMATICAL", "MODIFIER", "DOUBLE-STRUCK") for script in scripts)
    return others > 1 or bool(_OTHER_LANGUAGE.search(words))


def hints_in(words: str) -> frozenset[Hint]:
    """What the words may say of the symbols, from here to the end of the page."""
    return _EVERY if is_foreign(words) else frozenset(hint for hint, found in _HINTS.items() if found.search(words))


def hints_around(before: str, after: str) -> frozenset[Hint]:
    """What the words next to a step may give as its reason."""
    if _REASON.search(f"{before} {after}"):
        return _EVERY
    return hints_in(after) if _EXPLAINS.search(after) or is_foreign(after) else frozenset()
