"""A document as the checker sees it: prose, formulas and directives, in order, whatever the file's format."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Place:
    """Where a character stands. Text that a macro produced stands where the macro was used."""

    line: int
    """1-based: in the file, or in the cell for a notebook."""
    cell: int | None = None
    """1-based, counting cells of every kind."""
    source: str | None = None
    r"""The file, where it was brought in by \input or an include."""

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.source, f"cell {self.cell}" if self.cell else "", f"line {self.line}")))


@dataclass(frozen=True)
class Prose:
    r"""The words between two formulas, without code or comments.

    In every format, a blank line ends a paragraph and a heading is a line that starts with one `#` for each level.
    A block of that kind is a paragraph that starts with `Theorem.`, `Proof.`, `Example.`, `Definition.` or `Figure.`
    `\ref{..}` and `\eqref{..}` stay as they were written.
    """

    text: str
    place: Place


@dataclass(frozen=True)
class Formula:
    r"""LaTeX without its delimiters and with macros expanded. Environments, `\label` and `\tag` stay in it."""

    text: str
    places: tuple[Place, ...] = field(repr=False)
    """One for each character of `text`, which is never empty."""
    display: bool = False
    delimited: bool = True
    """False for LaTeX that stood bare in prose, so that its two ends were guessed."""

    @property
    def place(self) -> Place:
        return self.places[0]


@dataclass(frozen=True)
class Directive:
    """The body of `<!-- mlverify: ... -->` or `% mlverify: ...`, which does not render."""

    segments: tuple[Prose | Formula, ...]
    place: Place


@dataclass(frozen=True)
class Skipped:
    r"""Mathematics that could not even be cut out, such as an unclosed `$$` or a missing `\input`."""

    reason: str
    text: str
    place: Place


Segment = Prose | Formula | Directive | Skipped


@dataclass(frozen=True)
class Document:
    path: str
    segments: tuple[Segment, ...]
