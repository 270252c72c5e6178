"""The front end never crashes, prints what it parses, and drops no symbol."""

import contextlib
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from verify.errors import InputError
from verify.notes.sources import Formula, read_text
from verify.notes.syntax import parse_formula, parse_latex, to_latex, tree, vocabulary

quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)

symbols = st.builds(tree.Symbol, st.sampled_from(["x", "y", "A", r"\alpha"]), st.sampled_from(["", "bold"]))
numbers = st.builds(tree.Number, st.sampled_from(["2", "3.5"]))


def tuples(elements, least):
    return st.lists(elements, min_size=least, max_size=3).map(tuple)


def grow(inner):
    def enclosed(opening, items):
        return tree.Bracket(opening, items, vocabulary.PARTNERS[opening], (",",) * (len(items) - 1))

    atom = st.one_of(
        symbols,
        st.builds(tree.Fraction, inner, inner),
        st.builds(tree.Root, inner),
        st.builds(tree.Accent, st.sampled_from(["hat", "bar"]), inner),
        st.builds(enclosed, st.sampled_from("({<"), tuples(inner, 1)),
        st.builds(enclosed, st.sampled_from("|‖"), st.tuples(inner)),
        st.builds(tree.Matrix, tuples(st.tuples(inner, inner), 1)),
    )
    factor = atom | st.builds(tree.Script, atom, inner, st.none() | inner)
    term = factor | st.builds(tree.Product, tuples(factor, 2))
    return term | st.builds(tree.Sum, tuples(st.tuples(st.sampled_from("+-"), term), 2))


trees = st.recursive(symbols | numbers, grow, max_leaves=8)

COMMANDS = [*vocabulary.PLAIN, *vocabulary.FONTS, *vocabulary.TEXTS, *vocabulary.DECORATIONS, *vocabulary.ACCENTS]
STRUCTURE = r"""{ } { } ( ) [ ] ^ _ ^ _ & \\ = = , . : | | < > + - x i 1 0 ' $ \left \right \frac \sqrt \over \not \quad
\dots \overset \underset \text{if} \text{word} \text{ \tag{1} \forall \to \iff \sum \begin{aligned} \end{aligned}
\begin{cases} \end{cases} \begin{bmatrix} \end{bmatrix} \begin{array} \color \operatorname \intertext \pdv s.t. \{"""
MARKUP = r"""$ $$ \[ \] \( \) \\( ` ``` ```math > <!-- --> mlverify: % --- \newcommand \def \let \a #1 [1] { } \input
\begin{align} \end{align} \begin{document} \iffalse \verb <pre> ](http:// ) \newenvironment \ensuremath{ x = 5 \frac"""
fragments = st.sampled_from([*STRUCTURE.split(), " ", "\n"]) | st.sampled_from(COMMANDS) | st.characters()


def sides(statements):
    return [side for statement in statements for chain in statement.chains for side in chain.sides]


def check(statements):
    for statement in statements:
        assert len(statement.chains) == len(statement.arrows) + 1
        assert all(len(chain.sides) == len(chain.signs) + 1 for chain in statement.chains)
    for side in sides(statements):
        assert isinstance(side.tree, tree.Missing | tree.Unreadable) or to_latex(side.tree)


@quick
@given(trees)
def test_printed_trees_parse_back(node):
    assert [side.tree for side in sides(parse_latex(to_latex(node)))] == [node]


@quick
@given(st.lists(fragments, max_size=25), st.sampled_from(["", " "]))
def test_any_fragments_parse(pieces, glue):
    check(parse_latex(glue.join(pieces)))


@quick
@given(trees, trees, st.data())
def test_a_mangled_formula_keeps_every_symbol_or_says_that_it_cannot(left, right, data):
    pieces = re.findall(r"\\[a-zA-Z]+|.", f"{to_latex(left)} = {to_latex(right)}")
    at = data.draw(st.integers(0, len(pieces) - 1))
    pieces[at : at + data.draw(st.integers(0, 2))] = [data.draw(st.sampled_from(["", *"{}()|^_&,<>-", r"\\ "]))]
    statements = parse_latex(mangled := "".join(pieces))
    check(statements)
    if not any(isinstance(side.tree, tree.Unreadable) for side in sides(statements)):
        assert sum(to_latex(side.tree).count(r"\alpha") for side in sides(statements)) == mangled.count(r"\alpha")


@quick
@given(
    st.lists(st.sampled_from([*MARKUP.split(), " ", "\n", "\n\n", "\r", "    "]) | st.characters(), max_size=30),
    st.sampled_from(["markdown", "latex", "text"]),
)
def test_any_document_is_read_or_refused(pieces, kind):
    with contextlib.suppress(InputError):
        for segment in read_text("".join(pieces), kind).segments:
            if isinstance(segment, Formula):
                assert len(segment.places) == len(segment.text) > 0
                check(parse_formula(segment))
