"""Words that mark a formula as an assumption, a case, a consequence or a wish.

English is read in some detail. Of other languages only the commonest connectives are known, and nothing rests on them:
a formula with no cue is judged by its form.
"""

import re
from typing import Literal

Role = Literal["assume", "case", "given", "constraint", "follows", "goal", ""]


def phrases(english: str, others: str = "") -> re.Pattern[str]:
    """Each phrase stands alone between word boundaries, except in scripts that have none."""
    spaced = "|".join(phrase.strip() for phrase in english.replace("\n", "").split(";"))
    return re.compile(rf"(?<![\w'])(?:{spaced})(?!\w)" + "".join(f"|{word}" for word in others.split()), re.I)


_END = r"(?=[\s:,]*$)"
_CUES: dict[Role, re.Pattern[str]] = {
    "assume": phrases(
        rf"""let(?!['’]s| us| me); (?:re)?defin(?:e|es|ed|ing); assum(?:e|es|ed|ing); suppos(?:e|ing);
        denot(?:e|es|ing); convention; introduce; abbreviate;
        (?<!can )(?<!may )(?:set|put|write|writing|fix|take|choose|pick|consider|call){_END};
        sei; seien; definiere\w*; soit; soient; posons; on (?:pose|note); sea; sean; definimos; seja; sia; пусть;
        положим; обозначим""",
        "假设 假定 定义 定義 令 记 记作 设 設 とおく とする 정의 가정",
    ),
    "constraint": phrases(
        r"s\.\s?t\.?; subject to; such that; constraints?; constrained; requir\w+; impos\w+; enforc\w+; conditions?",
        "约束 制約 条件",
    ),
    "case": phrases(
        r"""if(?! we (?:expand|multiply|diff|take|sub|plug|use|write|look|comp|app|re))(?! and only);
        when(?:ever)?; unless; provided; in (?:the )?case; otherwise; either; or; exists; wenn; falls; si; если""",
        "如果 若 当 或 場合 とき",
    ),
    "given": phrases(
        rf"""where; with(?! respect); for(?: all| any| each| every)?{_END}; given{_END}; since; because;
        (?:^|(?<=[,(]))\s*as{_END}; using{_END}; here; recall\w*; at{_END}; under;
        wobei; mit; où; avec; donde; onde; где""",
        "其中 式中 这里 由于 因为 ここで ただし 여기서",
    ),
    "goal": phrases(r"show; prove; verify; check; claim; whether"),
    "follows": phrases(
        rf"""then; so(?! that); thus; hence; therefore; consequently; whence; it follows; giv(?:es|ing);
        yield(?:s|ing)?; impl(?:y|ies); obtain\w*; we (?:\w+ )?(?:have|get|find|see|conclude|deduce|compute|arrive);
        one (?:has|gets|finds); becomes?; leads? to; reduces? to; simplif\w+; expand\w*; multiplying; dividing;
        solving; substitut\w+; plugg\w+; putting; rewrit\w+;
        rearrang\w+; collecting; differentiating;
        note that; notice; observe; clearly; always;
        holds?; equals; equivalently;
        (?:\w*written|expressed)(?: \w+)? as;
        means; shows; tells us; moreover; in particular; by{_END}; ^\s*by;
        also; somit; daher; damit; folglich; dann; ergibt; folgt; liefert; donc; alors; ainsi; d['’]où; on obtient;
        entonces; luego; obtenemos; portanto; obtemos; quindi; тогда; получ\w+; следовательно; отсюда""",
        "因此 所以 于是 从而 可得 得到 则 那么 展开 代入 带入 化简 整理 求得 解得 即 "
        "よって したがって 従って ゆえに 展開 따라서 그러므로",
    ),
}

RESTATES = phrases(
    r"""such that; satisf(?:y|ies|ying); solves; that is; i\.e\.?; so that; namely; meaning; in other words;
    which says"""
)
HEDGE = phrases(
    r"""not (?:true|equal|hold|always|generally|the case|correct|valid|necessarily|in general|have|imply|write|say);
    false; wrong(?:ly)?; incorrect\w*; mistak\w+; erroneous\w*; fallac\w+; tempt\w+; contradict\w+; absurd; naive\w*;
    (?:cannot|can't|don't|doesn't|do not) (?:\w+ )?(?:write|say|have|conclude|hold|mean|imply); approximat\w+;
    roughly; ignor\w+; dropp?(?:ing|ed)?; omit\w*; neglect\w*; up to; absorb\w*; constant factor; abuse;
    taylor; first.order; falsch; faux; falso; неверно""",
    "错误 不成立 忽略 近似 省略 誤り 無視",
)
"""The formula is quoted as a mistake, or is meant loosely."""

_LOADED = phrases(
    r"""(?:mini|maxi|opti)m\w+; solutions?; solv\w+; stationar\w+; vanish\w*; to zero; constrain\w+; feasible;
    conditions?; hyperplanes?; boundary; margins?; separa\w+; classif\w+; support vectors?; eigen\w+; singular values?;
    equations?; system; model; need; want; must; should; requir\w+; kkt; slackness; fixed point; converge\w*;
    cent(?:e?red|ering|ring); zero.mean; standardi[sz]ed; normali[sz]ed; whitened; orthogonal\w*; perpendicular;
    project\w+; span; null ?space; sorted; ordered; probabilit\w+; distribut\w+; independent; commut\w+; lies?;
    equal to; same; identical; interpolat\w+; perfect\w*; exact\w*; small; large; bounded; convex; concave;
    lipschitz; update\w*"""
)
"""Words that can put a condition on the symbols."""

_SPELT_OUT = phrases(
    r"""support vector (?:machines?|regression); orthogonal(?! to| columns| rows| vectors)(?: projection)?;
    (?:linearly )?independent (?:columns|rows); (?:of )?the same (?:size|length|shape|dimension)"""
)
"""Phrases with such words that are understood, or harmless."""

OFFERS = phrases(r"satisf(?:y|ies); obeys?; identity; inequality; property; formula; rule; law")
INSISTS = phrases(r"(?<!not )(?<!n't )(?<!almost )(?<!nearly )always(?! (?:want|need|assume|require|choose|take))")
QUANTIFIES = re.compile(r"\b(?:for|all|each|every)\s*$", re.I)
SETS_TO_ZERO = re.compile(
    r"(?:set|equat|put)\w*\b(?! (?:the |all |some )*(?:weight|bias|intercept|coefficient|parameter|multiplier|entr))"
    r"[^.]{0,80}(?:zero|\b0\b)|vanish|a cero|приравн|"
    r"(?:为|為|等于)\s*[零0]|(?:ゼロ|0)\s*とお|null\s*setz|annul",
    re.I,
)
THE_LAST = phrases(r"(?:set|equat|put)\w* (?:this|it|that)")
CONTINUES = re.compile(r"\s*(?:here|where|with|其中|式中|这里|ここで|ただし)(?![a-z])", re.I)
"""A sentence that explains the formula before it."""

REWRITES = phrases(
    r"""expand\w*; multiplying; simplif\w+; substitut\w+; plugg\w+; putting; rearrang\w+; collecting; completing;
    ausmultipliz\w+; einsetzen; développ\w+; desarroll\w+; sustituy\w+; подстав\w+; раскр\w+""",
    "展开 展開 化简 代入 带入",
)
"""The formula is an earlier one in another form."""

RECALLS = phrases(r"recall\w*; remember", "回顾")

VARIANT = phrases(
    r"""convenien\w+; instead; alternativ\w+; another; other; new; modif\w+; add(?:ing|ed)?; regulari[sz]\w+;
    penal\w+; examples?; e\.g; variant; replac\w+; (?:re)?scal\w+; averag\w+; mean; general\w+; definition;
    sometimes; now""",
    "方便 定义 定義 例如",
)
"""The formula may give a symbol a new meaning."""


_MAIN_VERB = re.compile(r"\b(?:is|are|reads)[\s:]*$")
"""In "with this notation the loss is …", the formula is no longer under the "with"."""
_EXPLAINS = re.compile(r"\b(?:where|here)\b", re.I)
DEFINES = re.compile(r"\b(?:by|as)[\s:,]*$")
"""As in "is given by", which leads to a definition as often as to a result."""


def role_of(words: str) -> Role:
    """The role that the last cue gives to the formula after these words."""
    found = [(match.end(), role) for role, cue in _CUES.items() for match in cue.finditer(words)]
    end, last = max(found, key=lambda pair: pair[0], default=(0, ""))
    if last == "given" and _MAIN_VERB.search(words, end) and not _EXPLAINS.search(words):
        found = [pair for pair in found if pair[1] != "given"]
        last = max(found, key=lambda pair: pair[0], default=(0, ""))[1]
    if (
        last in ("given", "constraint")
        and any(role == "assume" for _, role in found)
        and all(r != "follows" for _, r in found)
    ):
        return "assume"
    return last


def is_loaded(words: str) -> bool:
    return bool(_LOADED.search(_SPELT_OUT.sub("", words)))


def has_cue(role: Role, words: str) -> bool:
    return bool(_CUES[role].search(words))
