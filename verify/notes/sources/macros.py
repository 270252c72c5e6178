"""Learn a document's macros and expand them, keeping every character's place."""

import json
import re
from collections import ChainMap
from dataclasses import dataclass

from verify.errors import InputError
from verify.notes.sources.document import Place
from verify.notes.sources.structure import OPENINGS
from verify.notes.sources.text import Text, closing

MAX_DEPTH = 100
MAX_GROWTH_OF_ONE_USE = 200_000
MAX_GROWTH = 5_000_000
_MAX_ARGUMENT = 50_000

DEFINERS = (
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|[gex]?def|let|DeclareMathOperator|newtheorem"
    r"|DeclarePairedDelimiter|(?:re)?newenvironment|(?:New|Renew|Declare)DocumentCommand)(?![a-zA-Z])"
)
_DEFINER = re.compile(DEFINERS)
_COMMAND = re.compile(r"\\(?:(?:begin|end)\{[a-zA-Z*]+\}|[a-zA-Z]+|.)|%(?<![0-9]%)[^\n]*", re.DOTALL)
_SINGLE = re.compile(r"\\[a-zA-Z@]+|\\?.", re.DOTALL)
_BLANK = re.compile(r"\s*")
_PARAMETER = re.compile(r"(##|#[1-9])")
_PROGRAMMING = re.compile(r"\\(?:if(?!f\b)|csname|expandafter|futurelet|[a-zA-Z]*@)")
_ENDS_IN_COMMAND = re.compile(r"\\[a-zA-Z]+\Z")


@dataclass(frozen=True)
class Macro:
    body: str
    arity: int = 0
    default: str | None = None
    """The value of the first argument, which makes it optional."""
    sized: bool = False
    r"""Whether it may take a star or a size, as `\norm*{x}` and `\norm[\big]{x}` do."""
    final: bool = False
    r"""Whether the body is not expanded again, as for `\let` to a command of LaTeX's own."""
    braced: bool = False
    """Whether it applies only before a brace."""


def _paired(left: str, right: str) -> Macro:
    return Macro(f"{left} #1 {right}", 1, sized=True)


_CUSTOMARY = {
    **{rf"\{name}": Macro(r"\mathbb{R}") for name in ("R", "RR", "Reals", "reals", "Re")},
    **{rf"\{name}": Macro(rf"\mathbb{{{name}}}") for name in "NZ"},
    r"\norm": _paired(r"\lVert", r"\rVert"),
    r"\abs": _paired(r"\lvert", r"\rvert"),
    r"\pqty": _paired("(", ")"),
    r"\bqty": _paired("[", "]"),
    r"\Bqty": _paired(r"\{", r"\}"),
    r"\set": _paired(r"\{", r"\}"),
    r"\qty": Macro(""),
    r"\ip": Macro(r"\langle #1, #2 \rangle", 2, braced=True),
    r"\innerproduct": Macro(r"\langle #1, #2 \rangle", 2, braced=True),
    r"\vb": Macro(r"\mathbf{#1}", 1, sized=True, braced=True),
    r"\va": Macro(r"\vec{#1}", 1, sized=True, braced=True),
    r"\pmqty": Macro(r"\begin{pmatrix}#1\end{pmatrix}", 1),
    r"\bmqty": Macro(r"\begin{bmatrix}#1\end{bmatrix}", 1),
    r"\matrix": Macro(r"\begin{matrix}#1\end{matrix}", 1),
    r"\pmatrix": Macro(r"\begin{pmatrix}#1\end{pmatrix}", 1),
    r"\cases": Macro(r"\begin{cases}#1\end{cases}", 1),
    r"\flatfrac": Macro(r"\frac{#1}{#2}", 2),
    r"\grad": Macro(r"\nabla"),
    r"\gradient": Macro(r"\nabla"),
    r"\vdot": Macro(r"\cdot"),
    r"\dd": Macro(r"\mathrm{d}"),
    r"\qq": Macro(r"\quad\text{#1}\quad", 1),
    **{rf"\q{word}": Macro(rf"\quad\text{{{word}}}\quad") for word in ("and", "or", "if", "for", "then", "since")},
}
"""What KaTeX and the physics package predefine. A document's own definitions come first."""
_DERIVATIVES = {r"\pdv": r"\partial", r"\partialderivative": r"\partial", r"\dv": r"\mathrm{d}"}


@dataclass
class _Frame:
    text: Text
    depth: int
    position: int = 0


class _Input:
    """What is still to be read: the document, under the expansions that are in progress."""

    def __init__(self, text: Text, position: int = 0) -> None:
        self.frames = [_Frame(text, 0, position)]
        self.searched = 0

    def _next(self) -> tuple[_Frame, int]:
        for frame in reversed(self.frames):
            start = _BLANK.match(frame.text.characters, frame.position).end()  # type: ignore[union-attr]
            if start < len(frame.text):
                break
        return frame, start

    def peek(self) -> str:
        frame, start = self._next()
        return frame.text.characters[start : start + 1]

    def take(self) -> Text:
        """The next command, character, or content of a group."""
        frame, start = self._next()
        characters = frame.text.characters
        if characters[start : start + 1] == "{":
            return self.enclosed()
        match = _SINGLE.match(characters, start)
        frame.position = match.end() if match else start
        return frame.text[start : frame.position]

    def enclosed(self) -> Text:
        frame, start = self._next()
        end = closing(frame.text.characters, start, _MAX_ARGUMENT)
        if end is None:
            self.searched += _MAX_ARGUMENT
            frame.position = start + 1
            return frame.text[start : start + 1]
        frame.position = end + 1
        return frame.text[start + 1 : end]

    def accept(self, character: str) -> bool:
        return self.peek() == character and bool(self.take())

    def option(self) -> Text | None:
        return self.enclosed() if self.peek() == "[" else None


class Macros:
    def __init__(self, given: "Macros | None" = None) -> None:
        self._defined: ChainMap[str, Macro | None] = given._defined.new_child() if given else ChainMap()
        self._growth = 0

    @property
    def has_own(self) -> bool:
        return bool(self._defined.maps[0])

    def learn_table(self, source: str) -> None:
        """Read the JSON of KaTeX's `macros` option, or of MathJax's `tex.macros`."""
        try:
            table = json.loads(source)
            for key in ("tex", "TeX", "macros", "Macros"):
                table = table[key] if isinstance(table.get(key), dict) else table
            for name, entry in table.items():
                body, *rest = entry if isinstance(entry, list) else [entry]
                default = str(rest[1]) if rest[1:] else None
                arity = max(map(int, [0, *rest[:1], *re.findall("#([1-9])", body)]))
                self._defined["\\" + name.removeprefix("\\")] = Macro(body, min(arity, 9), default)
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise InputError(f"it is not a JSON table of KaTeX or MathJax macros ({error})") from None

    def learn(self, text: Text, command: str, position: int) -> int:
        """Read the definition that follows `command` from `position`, and return where it ends."""
        source = _Input(text, position)
        self._define(command, source)
        self._spend(source.searched, 0, command, text.places[position - 1])
        return source.frames[0].position

    def expand(self, text: Text) -> Text:
        """The text without its definitions, and with every use replaced."""
        source = _Input(text)
        output: list[Text] = []
        grown = 0
        while source.frames:
            frame = source.frames[-1]
            match = next(filter(self._acts, _COMMAND.finditer(frame.text.characters, frame.position)), None)
            output.append(frame.text[frame.position : match.start() if match else None])
            if not match:
                source.frames.pop()
                continue
            frame.position = match.end()
            place = frame.text.places[match.start()]
            result, is_final = self._use(match[0], source, place)
            grown = len(result) + (grown if frame.depth else 0)
            self._spend(len(result) + source.searched, grown, match[0], place)
            source.searched = 0
            if is_final:
                output.append(result)
            elif frame.depth >= MAX_DEPTH:
                raise InputError(f"{place}: the macro {match[0]} expands over {MAX_DEPTH} deep; does it use itself?")
            else:
                source.frames.append(_Frame(result, frame.depth + 1))
        return Text.join(output)

    def _spend(self, characters: int, grown: int, command: str, place: Place) -> None:
        self._growth += characters
        if grown > MAX_GROWTH_OF_ONE_USE:
            raise InputError(f"{place}: the macro {command} expands to more than {MAX_GROWTH_OF_ONE_USE:,} characters")
        if self._growth > MAX_GROWTH:
            raise InputError(f"{place}: the macro {command} takes the document's macros past {MAX_GROWTH:,} characters")

    def _lookup(self, command: str) -> Macro | None:
        return self._defined.get(command, _CUSTOMARY.get(command))

    def _acts(self, match: re.Match[str]) -> bool:
        return bool(self._lookup(match[0]) or match[0] in _DERIVATIVES or _DEFINER.fullmatch(match[0]))

    def _use(self, command: str, source: _Input, place: Place) -> tuple[Text, bool]:
        """What one use becomes, and whether that is final."""
        macro = self._lookup(command)
        if macro is None and command in _DERIVATIVES:
            return _derivative(_DERIVATIVES[command], source, place), False
        if macro is None:
            self._define(command, source)
            return Text.at("", place), True
        if macro.sized:
            source.accept("*")
            size = source.option()
            if size and not size.characters.startswith("\\"):
                return Text.at(f"{command}[{size.characters}]", place), True
        if macro.braced and source.peek() != "{":
            return Text.at(command, place), True
        arguments = []
        if macro.default is not None:
            given = source.option()
            arguments.append(Text.at(macro.default, place) if given is None else given)
        arguments += [source.take() for _ in range(macro.arity - len(arguments))]
        return _substitute(macro.body, arguments, place), macro.final

    def _define(self, command: str, source: _Input) -> None:
        source.accept("*")
        name = source.take().characters.strip()
        macro: Macro | None
        if command == r"\let":
            source.accept("=")
            meaning = source.take().characters
            if meaning == r"\relax":
                return
            macro = self._lookup(meaning) or Macro(meaning, final=True)
        elif command == r"\DeclareMathOperator":
            macro = Macro(rf"\operatorname{{{source.take().characters}}}")
        elif command == r"\DeclarePairedDelimiter":
            macro = _paired(r"\left" + source.take().characters, r"\right" + source.take().characters)
        elif command == r"\newtheorem":
            source.option()
            title = source.take().characters.strip().lower()
            kind = next(word for word in (title, name, "theorem") if word in OPENINGS)
            name, macro = rf"\begin{{{name}}}", Macro(rf"\begin{{{kind}}}", final=True)
            source.option()
        elif command.endswith("def"):
            macro = _read_def(source)
        elif command.endswith("DocumentCommand"):
            kinds, body = source.take().characters.replace(" ", ""), source.take().characters
            macro = Macro(body, len(kinds)) if set(kinds) <= {"m"} else None
        else:
            macro = _read_newcommand(source)
        if macro and _PROGRAMMING.search(macro.body):
            macro = None
        if command.endswith("environment"):
            ending = source.take().characters
            if macro and not _PROGRAMMING.search(ending):
                self._defined[rf"\begin{{{name}}}"], self._defined[rf"\end{{{name}}}"] = macro, Macro(ending)
        elif command != r"\providecommand" or name not in self._defined:
            self._defined[name] = macro


def _read_newcommand(source: _Input) -> Macro:
    count = source.option()
    default = source.option() if count else None
    digit = count.characters.strip() if count else "0"
    arity = int(digit) if re.fullmatch("[0-9]", digit) else 0
    return Macro(source.take().characters, arity, None if default is None else default.characters)


def _read_def(source: _Input) -> Macro | None:
    parameters = ""
    while source.peek() not in ("{", "") and len(parameters) < 40:
        parameters += source.take().characters
    body = source.take().characters
    return Macro(body, len(parameters) // 2) if re.fullmatch(r"(#[1-9])*", parameters) else None


def _substitute(body: str, arguments: list[Text], place: Place) -> Text:
    pieces, size = [], 0
    for part in _PARAMETER.split(body):
        is_parameter = part != "##" and _PARAMETER.fullmatch(part) and int(part[1]) <= len(arguments)
        piece = arguments[int(part[1]) - 1] if is_parameter else Text.at("#" if part == "##" else part, place)
        pieces.append(piece)
        if _ENDS_IN_COMMAND.search(piece.characters[-40:]):
            pieces.append(Text.at(" ", place))
        size += len(piece)
        if size > MAX_GROWTH_OF_ONE_USE:
            break  # The caller refuses it; there is no need to build the rest.
    return Text.join(pieces)


def _derivative(sign: str, source: _Input, place: Place) -> Text:
    r"""`\pdv{x}`, `\pdv{f}{x}`, `\pdv[2]{f}{x}` and `\pdv{f}{x}{y}`."""
    source.accept("*")
    order = source.option()
    arguments = [source.take()]
    while len(arguments) < (3 if sign == r"\partial" else 2) and source.peek() == "{":
        arguments.append(source.take())
    power = f"^{{{order.characters}}}" if order else ""
    body = {
        1: rf"\frac{{{sign}{power}}}{{{sign} #1{power}}}",
        2: rf"\frac{{{sign}{power} #1}}{{{sign} #2{power}}}",
        3: rf"\frac{{{sign}^2 #1}}{{{sign} #2 {sign} #3}}",
    }[len(arguments)]
    return _substitute(body, arguments, place)
