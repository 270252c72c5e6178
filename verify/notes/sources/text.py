"""A string that knows where each of its characters came from."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

from verify.notes.sources.document import Place

_BRACE = re.compile(r"\\.|[{}\]]", re.DOTALL)
_INVISIBLE = "\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2063\u2066-\u206f\ufe00-\ufe0f\ufeff"
_WIDE = "\xa0\u1680\u2000-\u200a\u202f\u205f\u3000\u3164"
# Editors indent a paragraph with one of these and a tab, which must not become the indentation of code.
_UNSEEN = re.compile(rf"^([ \t]*)[{_INVISIBLE}{_WIDE}][ \t{_INVISIBLE}{_WIDE}]*|[{_INVISIBLE}]|([{_WIDE}])")


@dataclass(frozen=True)
class Text:
    characters: str
    places: tuple[Place, ...]

    @staticmethod
    def of(characters: str, first: Place) -> "Text":
        """Text whose first line stands at `first`, with every line ending made a line feed, and only what shows."""
        lines = [visible(line) for line in re.split(r"\r\n?|\n", characters)]
        places: list[Place] = []
        for number, line in enumerate(lines, first.line):
            places += [Place(number, first.cell, first.source)] * (len(line) + 1)
        return Text("\n".join(lines), tuple(places[:-1]))

    @staticmethod
    def at(characters: str, place: Place) -> "Text":
        return Text(characters, (place,) * len(characters))

    @staticmethod
    def join(pieces: Iterable["Text"]) -> "Text":
        texts = list(pieces)
        return Text("".join(text.characters for text in texts), tuple(chain.from_iterable(t.places for t in texts)))

    def __len__(self) -> int:
        return len(self.characters)

    def __getitem__(self, span: slice) -> "Text":
        return Text(self.characters[span], self.places[span])

    def strip(self) -> "Text":
        return self[len(self) - len(self.characters.lstrip()) : len(self.characters.rstrip())]

    def sub(self, pattern: re.Pattern[str], replacement: "str | Callable[[re.Match[str]], str | Text]") -> "Text":
        """Like `re.sub`, for a pattern that is never empty. New characters stand where the match began."""
        pieces, position = [], 0
        for match in pattern.finditer(self.characters):
            new = match.expand(replacement) if isinstance(replacement, str) else replacement(match)
            pieces.append(self[position : match.start()])
            pieces.append(Text.at(new, self.places[match.start()]) if isinstance(new, str) else new)
            position = match.end()
        return Text.join([*pieces, self[position:]]) if pieces else self


def visible(line: str) -> str:
    """The line without zero-width and directional characters, and with every space an ordinary one."""
    return _UNSEEN.sub(lambda match: " " if match[2] else match[1] or "", line)


def closing(characters: str, start: int, limit: int) -> int | None:
    """The index of the partner of the `{` or `[` at `start`, if it comes within `limit` characters."""
    wanted = "}" if characters[start] == "{" else "]"
    depth = 0
    for match in _BRACE.finditer(characters, start + 1, start + limit):
        if match[0] == wanted and depth == 0:
            return match.start()
        depth += (match[0] == "{") - (match[0] == "}")
    return None
