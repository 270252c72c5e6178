"""From formulas to shape-free syntax trees."""

from verify.notes.sources.document import Formula, Place
from verify.notes.sources.macros import Macros
from verify.notes.sources.text import Text
from verify.notes.syntax import tree
from verify.notes.syntax.printer import to_latex
from verify.notes.syntax.statements import parse_formula

__all__ = ["parse_formula", "parse_latex", "to_latex", "tree"]


def parse_latex(latex: str) -> tuple[tree.Statement, ...]:
    """The statements of a formula that stands in no file. Lines count from 1."""
    text = Macros().expand(Text.of(latex, Place(1)))
    return parse_formula(Formula(text.characters, text.places, display=True)) if text.characters else ()
