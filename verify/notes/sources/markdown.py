"""Markdown and plain text. markdown-it-py only says where the code is; formulas are found in the raw text."""

import html
import re
from functools import cache, cached_property
from itertools import accumulate
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from verify.notes.sources.bare import find_bare
from verify.notes.sources.damage import rejoin_commands, unescape
from verify.notes.sources.document import Formula, Segment
from verify.notes.sources.macros import DEFINERS, Macros
from verify.notes.sources.segments import Handler, Scanner, looks_like_money
from verify.notes.sources.structure import mark_blocks, mark_underlined
from verify.notes.sources.text import Text, visible

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w\"#-]+[^\n]*[:=]).*?\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_MATH_FENCE = re.compile(r"\{?(?:math|katex)\}?(?:\s|\Z)", re.IGNORECASE)
_PROSE_FENCE = re.compile(
    r"\{(?:note|tip|hint|important|warning|admonition|dropdown|margin|prf:\w+|proof|theorem|lemma|exercise)\b"
)
_ADMONITION = re.compile(r"\s*(?:!!!|\?\?\?|===)\+? ")
_STARTS_MATHEMATICS = re.compile(r"\s*(?:\$[^\s\d({]|\$ .*\$|\\\[|\\begin\{)")
_QUOTE_MARKS = re.compile(r"(?:[ \t]*(?:[-*+] |\d+\. )?>)*")
_RENDERED = re.compile(r"(?:codecogs\.com/[\w.]+\?|render/math\?math=|equation\?tex=|[?&]chl=)(.*)")
_WRAPPED = re.compile(r"\$\$(.+)\$\$|\$(.+)\$|(\\begin\{.+\})", re.DOTALL)
_HIDDEN_ENDS = {"<!--": "-->", "{% comment": "endcomment %}", "{% highlight": "endhighlight %}"}
_CODE = "\x00"
"""Stands on the first character of a block of code, where the walk will meet it unless it is inside a formula."""


def scan_markdown(text: Text, macros: Macros, plain: bool = False) -> list[Segment]:
    if front_matter := _FRONT_MATTER.match(text.characters):
        for definer in re.finditer(DEFINERS, front_matter[0]):
            macros.learn(text[: front_matter.end()], definer[0], definer.end())
    text = rejoin_commands(text.sub(_FRONT_MATTER, "\n").sub(re.compile(_CODE), " "))
    return _Markdown(mark_underlined(text), macros, plain).scan()


@cache
def _block_parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable(["inline", "html_block", "reference", "lheading"])


class _Markdown(Scanner):
    def __init__(self, text: Text, macros: Macros, plain: bool) -> None:
        super().__init__(text)
        self.macros = macros
        self.plain = plain
        self.absent: set[str] = set()
        self.lines = self.characters.split("\n")
        self.offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.blocks = {self.offsets[block.map[0]]: block for block in self._code_blocks() if block.map}
        marked = list(self.characters)
        for start in self.blocks:
            marked[start] = _CODE
        self.characters = "".join(marked)

    def _code_blocks(self) -> list[Token]:
        blocks, in_admonition = [], False
        for token in _block_parser().parse(self.characters):
            if token.type == "inline":
                in_admonition = bool(_ADMONITION.match(token.content))
            elif token.type == "fence":
                blocks.append(token)
            elif token.type == "code_block" and not (self.plain or in_admonition):
                # Under a list item, a formula indented too far is still meant as a formula.
                is_formula = token.level and _STARTS_MATHEMATICS.match(token.content)
                blocks += [] if is_formula else [token]
        return blocks

    def rules(self) -> list[tuple[str, Handler]]:
        return [
            (_CODE, self.block),
            (r"<!--|\{% (?:comment|highlight)|<(?:pre|code|script|style)\b[^<>]{0,200}>", self.hidden),
            (r"\$`[^`]+`\$|(?:\{math\}|:math:)`[^`]+`", self.quoted_mathematics),
            (r"`+", self.code_span),
            (r"\]\((?:https?:)?//(?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)|src=\"[^\"\n]{0,2000}\"", self.address),
            (r"https?://[!#%&+-;=?-Z_a-z~]+", lambda match: match.end()),
            (DEFINERS, lambda match: self.macros.learn(self.text, match[0], match.end())),
            (r"\\\\[\[(](?![0-9.]+[a-z]{2}\])", self.brackets),
            *super().rules(),
        ]

    def nested(self, text: Text) -> Scanner:
        return _Markdown(text.strip(), self.macros, plain=True)

    def clean_formula(self, formula: Text, start: int) -> Text:
        line = self.text.characters[max(start - 400, 0) : start].removesuffix("\n").rpartition("\n")[2]
        if depth := _QUOTE_MARKS.match(line)[0].count(">"):  # type: ignore[index]
            formula = formula.sub(re.compile(rf"(?:(?<=\n)|\A(?=>))(?:[ \t]*>){{1,{depth}}}"), " ")
        if line.lstrip().startswith("|"):
            formula = formula.sub(re.compile(r"\\\|\\\|"), "||")
        return self.macros.expand(unescape(formula))

    def add_prose(self, prose: Text) -> None:
        prose, position = mark_blocks(prose), 0
        starts_line = "\n" if not self.segments else " "
        for start, end, whole_line in find_bare(starts_line + prose.characters, self.plain):
            super().add_prose(prose[position : start - 1])
            position = end - 1
            if body := self.macros.expand(prose[start - 1 : position]).strip():
                self.segments.append(Formula(body.characters, body.places, whole_line, delimited=whole_line))
        super().add_prose(prose[position:])

    def is_currency(self, start: int, body: str, stop: int) -> bool:
        before, after = self.characters[max(start - 1, 0) : start], self.characters[stop + 1 : stop + 2]
        return _CODE in body or "`" in body or looks_like_money(before, body, after)

    def unclosed(self, match: re.Match[str]) -> int:
        # In Markdown, `\[` and `\(` are also how a plain bracket is escaped.
        if match[0][-1] not in "[(" or re.search(r"[=^]|\\[a-z]{2}", self.characters[match.end() : match.end() + 40]):
            super().unclosed(match)
        return match.end()

    def brackets(self, match: re.Match[str]) -> int | None:
        if re.match(r"[^\\=^_<>$]{0,200}\\\\?\]", self.characters[match.end() : match.end() + 204]):
            return None
        return super().brackets(match)

    def _find(self, closer: str, position: int) -> int | None:
        found = -1 if closer in self.absent else self.characters.find(closer, position)
        if found < 0:
            self.absent.add(closer)
            return None
        return found

    def block(self, match: re.Match[str]) -> int:
        block = self.blocks[match.start()]
        first, last = block.map or (0, 0)
        end = min(self.offsets[last], len(self.characters))
        if block.type == "code_block":
            if _STARTS_MATHEMATICS.match(block.content):
                self.skip(match.start() + 1, "is indented by four spaces, so Markdown shows it as code")
        elif _MATH_FENCE.match(block.info.strip()):
            first += 1
            while first < last and re.match(r"\s*:\w+:", self.lines[first]):
                first += 1
            is_closed = self.lines[last - 1].lstrip(" \t>").startswith(block.markup) and first < last
            self.formula(min(self.offsets[first], end), self.offsets[last - 1] if is_closed else end, display=True)
        elif _PROSE_FENCE.match(block.info.strip()):
            self._prose.append(self.text[match.start() : self.offsets[first + 1]])
            return min(self.offsets[first + 1], end)
        return end - 1 if self.characters[end - 1] == "\n" else end

    def hidden(self, match: re.Match[str]) -> int | None:
        closer = _HIDDEN_ENDS.get(match[0]) or "</{}>".format(re.split(r"\W", match[0])[1])
        end = self._find(closer, match.end())
        if end is None:
            return None
        if directive := re.compile(r"-*\s*mlverify:").match(self.characters, match.end(), end):
            self.directive(directive.end(), end)
        elif "math/tex" in match[0]:
            self.formula(match.end(), end, display="display" in match[0])
        return end + len(closer)

    def quoted_mathematics(self, match: re.Match[str]) -> int:
        self.formula(match.start() + match[0].index("`") + 1, match.start() + match[0].rindex("`"), display=False)
        return match.end()

    def code_span(self, match: re.Match[str]) -> int | None:
        closer = re.compile(rf"(?<!`){match[0]}(?!`)|\n[ \t]*\n|{_CODE}")
        found = closer.search(self.characters, match.end(), match.end() + 2000)
        if not found or found[0] != match[0]:
            return None
        wrapped = _WRAPPED.fullmatch(self.characters, match.end(), found.start())
        if wrapped and self.shields_formulas:
            self.formula(*wrapped.span(wrapped.lastindex or 0), display=wrapped.lastindex != 2)
        return found.end()

    @cached_property
    def shields_formulas(self) -> bool:
        """Whether the page keeps all its formulas from Markdown by backticks, as blogdown and remark pages do."""
        outside = re.sub(r"`[^`]*`", "", self.characters)
        return not re.search(r"\$|\\[\[(]|\\begin", outside) and bool(re.search(r"`\$[^`]*\\[a-z|]", self.characters))

    def address(self, match: re.Match[str]) -> int:
        """A link hides its address. The address of a picture of a formula holds the formula."""
        if picture := _RENDERED.search(match[0][:-1]):
            latex = picture[1].replace("+", " ") if "%2B" in picture[1] or "tex=" in match[0] else picture[1]
            latex = visible(html.unescape(unquote(latex).replace("&space;", " ")))
            latex = re.sub(r"\\(?:inline|bg_\w+|dpi\{\d+\})|&mode=\w+", "", latex).strip()
            if body := self.macros.expand(Text.at(latex, self.text.places[match.start()])):
                self.add(Formula(body.characters, body.places))
        return match.end()
