r"""Bring in the files that a document names with LaTeX's `\input` or Quarto's `include`, within its folder."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from verify.errors import InputError
from verify.notes.sources.document import Place, Segment, Skipped
from verify.notes.sources.text import Text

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
_INCLUDE = re.compile(
    r"^[ \t]*(`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^[ \t]*\1|\Z)|<!--.*?(?:-->|\Z)|`[^`\n]+`"  # Code and comments stay.
    r"|(?<!\{)\{\{<\s*include\s(?P<name>[^<>\n]{1,500})>\}\}",
    re.DOTALL | re.MULTILINE,
)


class Inputs:
    def __init__(self, path: Path | None, load: Callable[[Path], str], allowed: Collection[Path] = ()) -> None:
        """`allowed` are files that the user named, which may lie anywhere."""
        self.load, self.allowed = load, allowed
        self.open = [path] if path else []
        self.read: set[Path] = set()
        self.skipped: list[Segment] = []
        self.count = self.size = 0

    def latex(self, text: Text) -> Text:
        """What prints of LaTeX, with its inputs and its local packages in place."""
        printed = text.sub(_HIDDEN, lambda match: match["kept"] or " ")
        return printed.sub(_INPUT, lambda match: self._input(match, printed.places[match.start()]))

    def markdown(self, text: Text) -> Text:
        return text.sub(_INCLUDE, lambda match: self._include(match, text))

    def _input(self, match: re.Match[str], place: Place) -> Text:
        if match["command"] in ("usepackage", "RequirePackage"):
            found = [path for name in match["name"].split(",") for path in self._find(name.strip(), ".sty")]
            new = (path for path in found if self._may_read(path) and path.resolve() not in self.read)
            return Text.join(self._read(path, place, self.latex) for path in new)
        name = (match["name"] or match["word"] or f"{match['folder'] or '.'}/{match['file'] or ''}").strip(' "')
        return self._bring(self._find(name, ".tex"), name, match[0], place, self.latex)

    def _include(self, match: re.Match[str], text: Text) -> Text:
        if not match["name"]:
            return text[match.start() : match.end()]
        name = relative = match["name"].strip(" \t\"'")
        if name.startswith("/") and self.open:
            # The slash is the root of the Quarto project, or the document's folder if there is no project.
            folders = enumerate(self.open[0].resolve().parents)
            depth = next((depth for depth, folder in folders if any(folder.glob("_quarto.y*ml"))), 0)
            relative = "../" * depth + name.lstrip("/")
        return self._bring(self._find(relative), name, match[0], text.places[match.start()], self.markdown)

    def _find(self, name: str, suffix: str = "") -> list[Path]:
        if "\0" in name or len(name.encode(errors="replace")) > 200:
            return []
        folders = [path.parent for path in self.open[:1] + self.open[-1:]]
        return [path for folder in folders for path in (folder / (name + suffix), folder / name) if path.is_file()]

    def _may_read(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.open[0].parent.resolve()) or path.resolve() in self.allowed

    def _bring(self, found: list[Path], name: str, source: str, place: Place, resolve: Callable[[Text], Text]) -> Text:
        if found and self._may_read(found[0]):
            return self._read(found[0], place, resolve)
        if "#" not in name:
            reason = f"`{name}` is {'outside' if found else 'not in'} the document's folder, so it was not read"
            self.skipped.append(Skipped(reason + "; if it holds macros, give it with --macros", source, place))
        return Text.at(" ", place)

    def _read(self, path: Path, place: Place, resolve: Callable[[Text], Text]) -> Text:
        if any(map(path.samefile, self.open)):
            raise InputError(f"{place}: {path.name} is brought in from itself")
        if len(self.open) > MAX_INPUT_DEPTH:
            raise InputError(f"{place}: files are brought in more than {MAX_INPUT_DEPTH} deep")
        characters = self.load(path)
        self.count, self.size = self.count + 1, self.size + len(characters)
        if self.count > MAX_INPUTS or self.size > MAX_TOTAL_SIZE:
            raise InputError(f"{place}: over {MAX_INPUTS:,} files or {MAX_TOTAL_SIZE:,} characters are brought in")
        self.read.add(path.resolve())
        self.open.append(path)
        text = resolve(Text.of(characters + "\n", Place(1, source=str(path))))
        self.open.pop()
        return text
