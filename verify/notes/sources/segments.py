"""Walk a text once, and cut it at the delimiters of mathematics that every format shares."""

import re
from collections.abc import Callable

from verify.notes.sources.document import Directive, Formula, Prose, Segment, Skipped
from verify.notes.sources.text import Text

Handler = Callable[[re.Match[str]], int | None]
"""Acts on a match. Returns where to go on if it took the text, or None if the match is only prose."""

_ENVIRONMENTS = (
    r"(?:equation|align|alignat|aligned|flalign|eqnarray|gather|gathered|multline|split|displaymath|math|dmath"
    r"|IEEEeqnarray|array|cases|[pbvBV]?matrix)\*?"
)
_BEGIN_OR_END = re.compile(rf"\\(begin|end) ?\{{({_ENVIRONMENTS})\}}")
_COMMENT_DIRECTIVE = re.compile(r"(?<!%)%+[ \t]*mlverify:([^\n]*)")
_DIRECTIVE = re.compile(r"(?<!%)%+[ \t]*mlverify:([^\n]*)|<!--\s*mlverify:([^\n]*?)-->")
_IN_DOLLARS = re.compile(r"\\[^\n]|\\(?=\n)|\$|\n[ \t>]*\n")
_TEXT_GROUP = re.compile(r"\\(?:text[a-z]*|[mh]box|intertext|tag)\s*\{(?:[^{}]|\{[^{}]*\}){0,400}\}")
_DOUBLE_DOLLAR = re.compile(r"(?<!\\)(?:\\\\)*(\$\$)")
_SENTENCE = re.compile(r"(?<![\\\w])(?:[^\W\d_]{2,}[,.]? ){5}|^#{1,6} |^```", re.MULTILINE)
_WORD = re.compile(r"(?<![\\\w{])(?!exp|log|sin|cos|tan|max|min|det)[a-zA-Z]{3,}|\b(?:or|to|a|is|in) |[\u3040-\u9fff]")
_MATHEMATICAL = re.compile(r"[\\^_=<>≤≥]")
_GOES_ON = re.compile(r"[\s&]*(?:\\q?quad\s*)*(?:\+|\\(?:cdot|times)\b|-(?![^=]*(?:=|\\[lg]eq?\b|[<>])))")
_UNFINISHED = re.compile(r"(?:(?<![\^_])[-+=]|\\(?:cdot|times))\Z")
_QUOTED = 60


class Scanner:
    """A format adds rules of its own, and says how its prose and formulas are cleaned."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self.characters = text.characters
        self.segments: list[Segment] = []
        self._prose: list[Text] = []
        self._ends = _pair_environments(self.characters)

    def rules(self) -> list[tuple[str, Handler]]:
        return [
            (_COMMENT_DIRECTIVE.pattern, self.comment_directive),
            (r"\$\$", self.double_dollar),
            (r"\$", self.dollar),
            (r"\\[\[(]", self.brackets),
            (rf"\\begin ?\{{{_ENVIRONMENTS}\}}", self.environment),
            (r"\\[\\$%`]", lambda match: None),
        ]

    def clean_formula(self, formula: Text, start: int) -> Text:
        return formula

    def add_prose(self, prose: Text) -> None:
        if prose.characters:
            self.segments.append(Prose(prose.characters, (prose.strip() or prose).places[0]))

    def nested(self, text: Text) -> "Scanner":
        """A scanner of the same format for the body of a directive."""
        return type(self)(text)

    def scan(self) -> list[Segment]:
        rules = self.rules()
        finder = re.compile("|".join(f"(?P<rule{number}>{pattern})" for number, (pattern, _) in enumerate(rules)))
        position = 0
        while match := finder.search(self.characters, position):
            self._prose.append(self.text[position : match.start()])
            end = rules[int(str(match.lastgroup).removeprefix("rule"))][1](match)
            if end is None:
                self._prose.append(self.text[match.start() : match.end()])
            position = match.end() if end is None else end
        self._prose.append(self.text[position:])
        self._flush()
        return _join_broken(self.segments)

    def _flush(self) -> None:
        prose, self._prose = Text.join(self._prose), []
        self.add_prose(prose)

    def add(self, segment: Segment) -> None:
        self._flush()
        self.segments.append(segment)

    def formula(self, start: int, end: int, display: bool) -> None:
        body = self.text[start:end]
        for match in _DIRECTIVE.finditer(body.characters):
            self.directive(*(start + offset for offset in match.span(match.lastindex or 0)))
        body = self.clean_formula(body.sub(_DIRECTIVE, ""), start).strip()
        if body.characters:
            self.add(Formula(body.characters, body.places, display))

    def directive(self, start: int, end: int) -> None:
        body = self.text[start:end].sub(re.compile("mlverify:"), "")
        inside = self.nested(body).scan()
        self.add(
            Directive(tuple(part for part in inside if isinstance(part, Prose | Formula)), self.text.places[start - 1])
        )
        self.segments += [part for part in inside if isinstance(part, Skipped)]

    def skip(self, start: int, reason: str) -> None:
        quoted = " ".join(self.characters[start : start + _QUOTED].split())
        self.add(Skipped(reason, quoted, self.text.places[start]))

    def unclosed(self, match: re.Match[str]) -> int:
        self.skip(match.start(), f"`{match[0]}` is never closed")
        return match.end()

    def comment_directive(self, match: re.Match[str]) -> int:
        self.directive(match.start() + match[0].index(":") + 1, match.end())
        return match.end()

    def double_dollar(self, match: re.Match[str]) -> int | None:
        close = _DOUBLE_DOLLAR.search(self.characters, match.end())
        if not close or _is_prose(self.characters[match.end() : close.start(1)]):
            return self.unclosed(match)
        # kramdown writes inline mathematics with `$$` too.
        before = self.characters[max(match.start() - 4, 0) : match.start()].rpartition("\n")[2]
        after = self.characters[close.end() : close.end() + 4].partition("\n")[0]
        inline = any(map(str.isalpha, before)) and any(map(str.isalpha, after))
        self.formula(match.end(), close.start(1), not inline or "\n" in self.characters[match.end() : close.end()])
        return close.end()

    def dollar(self, match: re.Match[str]) -> int | None:
        close, stop = self._closing_dollar(match.end())
        body = self.characters[match.end() : stop]
        if close and not self.is_currency(match.start(), body, stop):
            self.formula(match.end(), stop, display=False)
            return stop + 1
        line = body.partition("\n")[0]
        return self.unclosed(match) if not close and not line[:1].isdigit() and _MATHEMATICAL.search(line) else None

    def _closing_dollar(self, position: int) -> tuple[bool, int]:
        r"""Whether the paragraph holds a closing `$` outside any `\text`, and where the search stopped."""
        while found := _IN_DOLLARS.search(self.characters, position):
            if found[0] == "$" or found[0][0] == "\n":
                return found[0] == "$", found.start()
            position = (_TEXT_GROUP.match(self.characters, found.start()) or found).end()
        return False, len(self.characters)

    def is_currency(self, start: int, body: str, stop: int) -> bool:
        return False

    def brackets(self, match: re.Match[str]) -> int | None:
        opening = match[0]
        closer = opening[:-1] + ("]" if opening[-1] == "[" else ")")
        found = re.compile(rf"(?<!\\)(?:{re.escape(closer)}|{re.escape(opening)}(?![0-9.]+[a-z]{{2}}\]))").search(
            self.characters, match.end()
        )
        if not found or found[0] != closer:
            return self.unclosed(match)
        self.formula(match.end(), found.start(), display=opening[-1] == "[")
        return found.end()

    def environment(self, match: re.Match[str]) -> int | None:
        end = self._ends.get(match.start())
        if end is None:
            return self.unclosed(match)
        self.formula(match.start(), end, display=True)
        return end


def looks_like_money(before: str, body: str, after: str) -> bool:
    """Whether the text between two dollar signs is the prose between two prices."""
    if body[:1].isdigit() or before.isdigit():
        price_ends = re.match(r"[\d,.]*[kKM]?(?:[\s,.;)/-]|\Z)", body)
        opens_another = after.isdigit() or (body[-1:] in " (" and (after.isalpha() or after == "\\"))
        if price_ends and (opens_another or (_WORD.search(body) and not _MATHEMATICAL.search(body))):
            return after.isdigit() <= (not _MATHEMATICAL.search(body) or bool(_WORD.search(body)))
    return not _MATHEMATICAL.search(body) and len(_WORD.findall(body)) > 1 and body != body.strip()


def _is_prose(body: str) -> bool:
    """Whether what follows a `$$` runs on into paragraphs of text, which shows that its partner was forgotten."""
    outside_text = _TEXT_GROUP.sub("", body)
    return bool(re.search(r"\n\s*\n", body)) and bool(_SENTENCE.search(outside_text) or _ends_in_words(outside_text))


def _ends_in_words(body: str) -> bool:
    last = body.strip().rpartition("\n\n")[2]
    return "$" in last or (not _MATHEMATICAL.search(last) and bool(_WORD.search(last)))


def _pair_environments(characters: str) -> dict[int, int]:
    ends: dict[int, int] = {}
    opened: dict[str, list[int]] = {}
    for match in _BEGIN_OR_END.finditer(characters):
        starts = opened.setdefault(match[2].rstrip("*"), [])
        if match[1] == "begin":
            starts.append(match.start())
        elif starts:
            ends[starts.pop()] = match.end()
    return ends


def _join_broken(segments: list[Segment]) -> list[Segment]:
    """Make one formula of neighbours that break a sum between them, since half a side would be judged false."""
    runs: list[list[Segment]] = []
    for segment in segments:
        is_blank = bool(runs) and isinstance(runs[-1][0], Prose) and not runs[-1][0].text.strip(" \t\n>")
        previous = runs[-2][-1] if is_blank and len(runs) > 1 else runs[-1][-1] if runs else None
        if (
            isinstance(segment, Formula)
            and isinstance(previous, Formula)
            and (_GOES_ON.match(segment.text) or _UNFINISHED.search(previous.text[-8:]))
        ):
            del runs[len(runs) - is_blank :]
            runs[-1].append(segment)
        else:
            runs.append([segment])
    return [run[0] if len(run) == 1 else _as_rows([part for part in run if isinstance(part, Formula)]) for run in runs]


def _as_rows(formulas: list[Formula]) -> Formula:
    rows = [piece for part in formulas for piece in (Text.at(r" \\ ", part.place), Text(part.text, part.places))]
    text = Text.join(rows[1:])
    return Formula(text.characters, text.places, formulas[0].display, all(part.delimited for part in formulas))
