"""Find mathematics that stands in prose with no delimiters."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FUNCTIONS = r"(?:exp|log|tanh|sin|cos|det|sign|min|max|diag)(?![a-z])"
_SHORT_WORDS = r"(?:[Ii][fnst]|[Aa][nst]|[Oo][fnr]|[TtSsNnDd]o|[WwBb]e|By|[Mm]y|up|us)(?![a-z_^(])"
_PIECE = re.compile(
    r"\\(?:text\w*|math(?:rm|it)|operatorname|mbox|begin|end|label)\s*\{[^{}\n]*\}|\\[a-zA-Z]+|\\[^\n]"
    rf"|[_^]\{{[^{{}}\n]*\}}|[_^](?![A-Z][a-z]{{2}})[a-zA-Z]|{_FUNCTIONS}"
    rf"|(?P<stop>[A-Z]?[a-z]{{3,}}|[A-Z][a-z]{{2}}|(?<![a-zA-Z0-9]){_SHORT_WORDS}|[.:;?](?=\s|\Z)|[$`\"#\n]"
    r"|[\u0400-\u04ff\u3002-\u9fff\uac00-\ud7af\uff08\uff09\uff1a]+)"
)
_RELATION = re.compile(r"[=≤≥⇒⇔∈]|\\(?:leq?|geq?|in|iff|implies|Rightarrow|Leftrightarrow|succeq|approx)(?![a-zA-Z])")
_TEX = re.compile(r"\\[a-zA-Z]{2}")
_TYPED = re.compile(r"[\^²³ᵀ∑∂∇‖·×√]")
_ARITHMETIC = re.compile(r"[(+*/-]|\A\s*=")
_CODE = re.compile(
    r"^\s*(?:import |from \S+ import|def |return\b|#|//|>>>)|[a-z]{2}\.[a-z_]{2,}[(\[.]|print\(|\*\*|[;{]$| @ |\+=",
    re.MULTILINE,
)
_PARAGRAPH = re.compile(r"(?:[^\n]+\n?)+")
_LEADING = re.compile(r"(?:[\s,、)\]}>*]|[-+] (?=\S+ ?=)|[aAI] (?=[\w\\({]))*")


class Run(NamedTuple):
    start: int
    end: int
    whole_line: bool


def find_bare(prose: str, plain: bool) -> Iterator[Run]:
    """Stretches with a relation and a LaTeX command; in plain text, also equations typed with no commands."""
    for paragraph in _PARAGRAPH.finditer(prose):
        typed = plain and not _CODE.search(paragraph[0])
        position = paragraph.start()
        stops = [match.span() for match in _PIECE.finditer(prose, position, paragraph.end()) if match["stop"]]
        for stop, following in (*stops, (paragraph.end(), paragraph.end())):
            stretch = prose[position:stop]
            if _RELATION.search(stretch) or (typed and stretch.lstrip().startswith("+ ")):
                whole_line = prose[position - 1 : position] == "\n" and prose[stop : stop + 2].strip(". ")[:1] in "\n"
                is_typed = _TYPED.search(stretch) or (whole_line and _ARITHMETIC.search(stretch))
                if _TEX.search(stretch) or (typed and is_typed):
                    lead = len(stretch) - len(stretch.lstrip()) if whole_line else _lead(stretch)
                    yield Run(position + lead, position + len(stretch.rstrip(" \t,、(")), whole_line)
            position = following


def _lead(stretch: str) -> int:
    match = _LEADING.match(stretch)
    return match.end() if match else 0
