r"""LaTeX files: bring in what they `\input`, drop what does not print, expand macros, then find the formulas."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from verify.errors import InputError
from verify.notes.sources.document import Directive, Place, Segment, Skipped
from verify.notes.sources.macros import Macros
from verify.notes.sources.segments import Handler, Scanner
from verify.notes.sources.text import Text, closing

MAX_INPUT_DEPTH = 16
MAX_INPUTS = 1000
MAX_TOTAL_SIZE = 10_000_000

_HIDDEN = re.compile(
    r"\\begin\{(verbatim\*?|Verbatim|lstlisting|minted|comment|alltt|tikzpicture|filecontents\*?|pycode)\}"
    r".*?(?:\\end\{\1\}|\Z)"
    r"|\\iffalse\b(?:(?!\\(?:fi|else)\b|\\if(?!f\b)).|\\if(?!f\b).*?(?:\\fi\b|\Z))*+(?:\\fi|\\else|\Z)"
    r"|\\(?:verb\*?|lstinline)([^a-zA-Z\s{\[])[^\n]{0,500}?\2|\\(?:url|href|lstinline)\{[^{}\n]*\}"
    r"|(?P<kept>\\[\\%]|%+[ \t]*mlverify:[^\n]*)|%[^\n]*(?:\n[ \t]*(?=[^\s]))?",
    re.DOTALL,
)
_INPUT = re.compile(
    r"\\(?P<command>input|include|subfile|usepackage|RequirePackage)(?:\[[^\[\]]{0,500}\])?\s*\{(?P<name>[^{}\n]*)\}"
    r"|\\(?:sub)?import\*?\{(?P<folder>[^{}\n]*)\}\{(?P<file>[^{}\n]*)\}|\\input +(?P<word>[\w./-]+)"
)
_HEADING = re.compile(r"\\(?:part|chapter|(?:sub)*section|paragraph|frametitle)\*?(?:\[[^\[\]]*\])?\{([^{}]*)\}?")
_STYLED = re.compile(r"\\(?:emph|text(?:bf|it|sl|sc|rm|sf|tt)|underline)\{([^{}]*)\}")
_BREAK = re.compile(r"\\(?:begin|end)\{[^{}]*\}|\\(?:item|par)\b")
_SPACE = re.compile(r"~|\\[ ,;\\]|\\(?:label|cite[a-z]*|index)\{[^{}]*\}")

Load = Callable[[Path], str]


def scan_latex(text: Text, path: Path | None, load: Load) -> list[Segment]:
    inputs = _Inputs(path, load)
    whole = Macros().expand(inputs.resolve(text, (path,) if path else ()))
    begin, end = whole.characters.find(r"\begin{document}"), whole.characters.rfind(r"\end{document}")
    preamble, body = whole[: max(begin, 0)], whole[max(begin, 0) : end if end > begin else None]
    directives = [segment for segment in _Latex(preamble).scan() if isinstance(segment, Directive)]
    return [*inputs.skipped, *directives, *_Latex(body).scan()]


def inputs_of(path: Path, characters: str) -> Iterator[Path]:
    """The files that a document brings in directly."""
    for match in _INPUT.finditer(_HIDDEN.sub("", characters)):
        if not _is_package(match):
            yield from _candidates(_name(match), ".tex", [path.parent])


def _is_package(match: re.Match[str]) -> bool:
    return match["command"] in ("usepackage", "RequirePackage")


def _name(match: re.Match[str]) -> str:
    return (match["name"] or match["word"] or f"{match['folder'] or '.'}/{match['file'] or ''}").strip(' "')


def _candidates(name: str, suffix: str, folders: list[Path]) -> list[Path]:
    if "\0" in name or len(name.encode(errors="replace")) > 200:
        return []
    return [path for folder in folders for path in (folder / (name + suffix), folder / name) if path.is_file()]


class _Inputs:
    def __init__(self, path: Path | None, load: Load) -> None:
        self.root = path.parent if path else None
        self.load = load
        self.skipped: list[Segment] = []
        self.packages: set[Path] = set()
        self.count = 0
        self.size = 0

    def resolve(self, text: Text, parents: tuple[Path, ...]) -> Text:
        printed = text.sub(_HIDDEN, lambda match: match["kept"] or " ")
        return printed.sub(_INPUT, lambda match: self._bring(match, printed.places[match.start()], parents))

    def _bring(self, match: re.Match[str], place: Place, parents: tuple[Path, ...]) -> Text:
        folders = [self.root, parents[-1].parent] if self.root else []
        if _is_package(match):
            found = [path for name in match["name"].split(",") for path in _candidates(name.strip(), ".sty", folders)]
            new = [path for path in found if self._is_inside(path) and path.resolve() not in self.packages]
            self.packages.update(path.resolve() for path in new)
            return Text.join(self._read(path, place, parents) for path in new)
        name = _name(match)
        found = _candidates(name, ".tex", folders)
        if found and self._is_inside(found[0]):
            return self._read(found[0], place, parents)
        if "#" not in name:
            reason = "is outside the document's folder" if found else "is not in the document's folder"
            self.skipped.append(Skipped(f"`{name}` {reason}, so it was not read", match[0], place))
        return Text.at(" ", place)

    def _is_inside(self, path: Path) -> bool:
        return self.root is not None and path.resolve().is_relative_to(self.root.resolve())

    def _read(self, path: Path, place: Place, parents: tuple[Path, ...]) -> Text:
        where = f"{place.source}, line {place.line}" if place.source else f"line {place.line}"
        if any(path.samefile(parent) for parent in parents):
            raise InputError(rf"{where}: {path.name} is brought in by \input from itself")
        if len(parents) > MAX_INPUT_DEPTH:
            raise InputError(rf"{where}: \input is nested more than {MAX_INPUT_DEPTH} deep")
        characters = self.load(path)
        self.count, self.size = self.count + 1, self.size + len(characters)
        if self.count > MAX_INPUTS or self.size > MAX_TOTAL_SIZE:
            raise InputError(rf"{where}: \input brings in over {MAX_INPUTS:,} files or {MAX_TOTAL_SIZE:,} characters")
        return self.resolve(Text.of(characters + "\n", Place(1, source=str(path))), (*parents, path))


class _Latex(Scanner):
    def rules(self) -> list[tuple[str, Handler]]:
        return [(r"\\ensuremath\s*\{", self.ensured), *super().rules()]

    def ensured(self, match: re.Match[str]) -> int:
        end = closing(self.characters, match.end() - 1, 2000)
        if end is None:
            return self.unclosed(match)
        self.formula(match.end(), end, display=False)
        return end + 1

    def add_prose(self, prose: Text) -> None:
        for pattern, replacement in ((_STYLED, r"\1"), (_HEADING, r"\n\n# \1\n\n"), (_BREAK, r"\n\n"), (_SPACE, " ")):
            prose = prose.sub(pattern, replacement)
        super().add_prose(prose)
