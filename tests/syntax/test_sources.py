"""Finding formulas in Markdown, plain text, LaTeX, notebooks and folders."""

import json
from pathlib import Path

import pytest

from verify.errors import InputError
from verify.notes.sources import (
    Directive,
    Formula,
    Place,
    Prose,
    Skipped,
    find_documents,
    read_document,
    read_macros,
    read_text,
)
from verify.notes.syntax import parse_formula, tree

SEED = Path(__file__).parents[3] / "shared/seeds/000_61c7ef7eb66d25d3.txt"


def of_type(document, kind):
    return [segment for segment in document.segments if isinstance(segment, kind)]


def formulas(text, kind="markdown"):
    return [" ".join(formula.text.split()) for formula in of_type(read_text(text, kind), Formula)]


def signs(document):
    """The place of each sign whose two sides were read."""
    return [
        sign.place
        for formula in of_type(document, Formula)
        for statement in parse_formula(formula)
        for chain in statement.chains
        for sign, *sides in zip(chain.signs, chain.sides, chain.sides[1:], strict=False)
        if not any(isinstance(side.tree, tree.Unreadable) for side in sides)
    ]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, "utf-8")
    return folder / next(iter(files))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("so $a = b$.", 1),
        ("so $ a = b $.", 1),
        ("so $a\n= b$.", 2),
        ("text\n$$\na = b\n$$ and on", 3),
        ("$$\n\na = b\n\n$$", 3),
        (r"\(a = b\)", 1),
        ("\\[\na = b\n\\]", 2),
        (r"\\(a = b\\) and", 1),
        ("\\\\[\na = b\n\\\\]", 2),
        ("$`a = b`$", 1),
        ("x\n```math\na = b\n```", 3),
        ("```{math}\n:label: one\na = b\n```", 3),
        ("```{note}\n$a = b$\n```", 2),
        ("- item\n\n  $$\n  a = b\n  $$", 4),
        ("1. item\n\n        $$a = b$$", 3),
        ("> quote\n> $$\n> a\n> = b\n> $$", 4),
        ("> ```math\n> a = b\n> ```", 2),
        ("!!! note\n\n    $$a = b$$", 3),
        ("| x | y |\n|---|---|\n| $a = b$ | 2 |", 3),
        ("---\ntitle: $$\n---\n$a = b$", 4),
        ("It cost $2, then $40. So $a = b$.", 1),
        ("It cost $5 and $a = b$ holds, for 3$ or 4$.", 1),
        (r"It cost \$5, so $a = b$", 1),
        ("`$1 = 2$` and ``$`` and $a = b$", 1),
        ("```python\n'$$1 = 2$$'\n```\n~~~\n$1 = 2$\n~~~\n$a = b$", 7),
        ("x\n\n    s = '$$1 = 2$$'\n\n$a = b$", 5),
        ("<!-- $$1 = 2$$\n-->\n<pre>$1 = 2$</pre> $a = b$", 3),
        ("[x](https://example.org/$1=$2) \\[3\\] $a = b$", 1),
        ('<script type="math/tex">a = b</script>', 1),
        ("![](https://latex.codecogs.com/svg.latex?a%20=%20b)", 1),
        ("one\r\ntwo\rthree\x0c\n$a = b$", 4),
    ],
)
def test_markdown_layouts(text, line):
    assert formulas(text) == ["a = b"]
    assert signs(read_text(text)) == [Place(line)]
    assert not of_type(read_text(text), Skipped)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$a$$b$", ["a", "b"]),
        ("$2x = y$ and $3$ and $1 - p$, $2 n $ more", ["2x = y", "3", "1 - p", "2 n"]),
        (r"$a \text{ if $b$}$", [r"a \text{ if $b$}"]),
        ("$$\na\n> 0\n$$", ["a > 0"]),
        ("$$\na\n\n    = b\n$$", ["a = b"]),
        (r"$x\_i &lt; w^\*$", ["x_i < w^*"]),
        (r"$\\frac{a}{b} \\\\ c$", [r"\frac{a}{b} \\ c"]),
        (r"$y \in \\{0, 1\\}$", [r"y \in \{0, 1\}"]),
        (r"$\sum*{i=1}^n |w|*2$", [r"\sum_{i=1}^n |w|_2"]),
        (r"$ \ frac {1} {2} \ {a\} $", [r"\frac {1} {2} \{a\}"]),
        (r"$a ;=; b ;+; f(x; -1; y)$", ["a = b + f(x; -1; y)"]),
        (r"$a\ xy$", [r"a\ xy"]),
        ("$$a = b$$\n\n$$+ c$$\n$$-d = e$$", [r"a = b \\ + c", "-d = e"]),
        (r"\begin{align} a \end{align}", [r"\begin{align} a \end{align}"]),
        (r"The loss isE=\frac{1}{2}x^2Can be written.", [r"E=\frac{1}{2}x^2"]),
        ("$\\newcommand{\\f}[1]{#1^2}$\n\\def\\g{y}\n$\\f{x} = \\g$", ["x^2 = y"]),
        ("---\nheader-includes:\n - \\newcommand{\\g}{y}\n---\n$\\g$", ["y"]),
    ],
)
def test_markdown_formulas(text, expected):
    assert formulas(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "$$ a = b\n\nThat is all there is to say about it.\n\n$$c = d$$",
        "so $a = b\n\n$c = d$",
        "\\[ a = b\n\\[c = d\\]",
        "\\begin{align} a\n\n$c = d$",
        "x\n\n    $$a = b$$\n\n$c = d$",
    ],
)
def test_what_cannot_be_cut_out_is_reported_and_spoils_nothing_after_it(text):
    assert len(of_type(read_text(text), Skipped)) == 1
    assert formulas(text) == ["c = d"]


def test_plain_text_equations_are_found_and_code_is_not():
    text = "We have\n(a+b)^2 = a^2 + 2ab + b^2\nso x^2 = y holds.\n\nimport numpy\nN = 10\ny = f(x)\n"
    found = of_type(read_text(text, "text"), Formula)
    assert [(formula.text, formula.delimited) for formula in found] == [
        ("(a+b)^2 = a^2 + 2ab + b^2", True),
        ("x^2 = y", False),
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("<!-- mlverify: $A$ is symmetric -->", "markdown"),
        ("$$\nx % mlverify: $A$ is symmetric\n$$", "markdown"),
        ("% mlverify: $A$ is symmetric\n\\begin{document}\\end{document}", "latex"),
        ("\\begin{align} x % mlverify: $A$ is symmetric\n\\end{align}", "latex"),
    ],
)
def test_directives_hold_prose_and_mathematics(text, kind):
    (directive,) = of_type(read_text(text, kind), Directive)
    assert [part.text.strip() for part in directive.segments if part.text.strip()] == ["A", "is symmetric"]
    assert "symmetric" not in "".join(formulas(text, kind))


@pytest.mark.parametrize(
    ("definition", "use", "expected"),
    [
        (r"\newcommand{\f}[2]{#2 - #1}", r"\f a{b c}", "b c - a"),
        (r"\newcommand\f[2][2]{#2_#1}", r"\f{x} \f[1]{x}", "x_2 x_1"),
        (r"\def\f#1#2{\alpha#1#2}", r"\f xy", r"\alpha xy"),
        (r"\DeclareMathOperator*{\f}{tr}", r"\f A", r"\operatorname{tr} A"),
        (r"\DeclarePairedDelimiter\f{(}{)}", r"\f*{a} \f[\big]{b}", r"\left( a \right) \left( b \right)"),
        (r"\let\old\vec \renewcommand{\vec}[1]{\old{#1}'}", r"\vec x", r"\vec {x}'"),
        (r"\newcommand{\f}[1]{(#1)}\newcommand{\g}{\f}", r"\g{x}", "(x)"),
        (r"\newcommand{\f}{a}\providecommand{\f}{b}", r"\f", "a"),
        (r"\newcommand{\R}{r}", r"\R", "r"),
        (r"\NewDocumentCommand{\f}{m m}{#1#2}", r"\f ab", "ab"),
        (r"\def\f#1{\ifx#1a\f b\fi}", r"\f", r"\f"),
    ],
)
def test_macros(definition, use, expected):
    assert formulas(f"{definition}\n${use}$", "latex") == [expected]


def test_macros_may_open_formulas_and_signs_keep_their_lines():
    text = r"\def\be{\[}\newenvironment{eq}{$$}{$$}\def\is{=}\def\hi#1{{#1}}"
    text += "\n\\be a\n\\is b \\]\n\\begin{eq}\\hi{c\n\n= d}\\end{eq}"
    assert signs(read_text(text, "latex")) == [Place(3), Place(6)]


def test_latex_that_does_not_print_is_not_read():
    text = r"""$0$ \begin{document} % $1$
        \begin{verbatim} $2$ \end{verbatim} \verb|$3$| \iffalse $4$ \ifx a \fi $5$ \fi
        \section{Title} 5\% \\[2pt] \emph{so} $a % = 6
        = b$ \end{document} $7$"""
    assert formulas(text, "latex") == ["a = b"]
    assert signs(read_text(text, "latex")) == [Place(4)]
    assert of_type(read_text(text, "latex"), Prose)[0].text.split()[:2] == ["#", "Title"]


@pytest.mark.parametrize(
    "text",
    [r"\def\a{\a}$\a$", r"\def\a{xxxxxxxxxx}\def\b#1{#1#1#1#1#1#1#1#1#1#1}$\b{\b{\b{\b{\b{\b{\b{\b\a}}}}}}}$"],
)
def test_runaway_macros_are_refused(text):
    with pytest.raises(InputError, match=r"line 1: the macro \\[ab] expands"):
        read_text(text, "latex")


def test_input_and_local_packages(tmp_path):
    files = {"main.tex": "\\usepackage{amsmath,mine}\n\\input{parts/one} $c = d$", "parts/one.tex": "\n\n$a \\is b$"}
    main = write(tmp_path, {**files, "mine.sty": r"\def\is{=}"})
    assert signs(read_document(main)) == [Place(3, source=str(tmp_path / "parts/one.tex")), Place(2)]
    assert find_documents([tmp_path]) == [str(main)]


@pytest.mark.parametrize("name", ["../other", "link", "absent"])
def test_input_stays_inside_the_folder(tmp_path, name):
    main = write(tmp_path, {"notes/main.tex": rf"\input{{{name}}}", "other.tex": "$a = b$"})
    (tmp_path / "notes/link.tex").symlink_to(tmp_path / "other.tex")
    document = read_document(main)
    assert not of_type(document, Formula)
    assert "the document's folder" in of_type(document, Skipped)[0].reason


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.tex": r"\input{b}", "b.tex": r"\input{a}"}, "from itself"),
        ({f"{n}.tex": rf"\input{{{n + 1}}}" for n in range(20)}, "more than 16 deep"),
        ({f"{n}.tex": rf"\input{{{n + 1}}}" * 10 for n in range(8)}, "over 1,000 files"),
        ({"a.qmd": "{{< include b.qmd >}}", "b.qmd": "\n{{< include a.qmd >}}"}, "b.qmd, line 2: a.qmd .* from itself"),
        ({f"{n}.qmd": f"{{{{< include {n + 1}.qmd >}}}}" for n in range(20)}, "more than 16 deep"),
        ({"a.md": "x" * 5_000_001}, "5 MB"),
        ({"a.ipynb": "{"}, "not valid JSON"),
        ({"a.ipynb": "[]"}, "no list of cells"),
        ({"a.ipynb": '{"cells": [3]}'}, "cell 1"),
        ({"a.pdf": "%PDF-1.4"}, "not text"),
    ],
)
def test_refusals(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_document(write(tmp_path, files))


def test_notebook_cells_share_macros_and_count_their_own_lines(tmp_path):
    cells = [
        {"cell_type": "markdown", "source": r"$\def\is{=}$"},
        {"cell_type": "code", "source": ["'$1 = 2$'"]},
        {"cell_type": "markdown", "source": ["text\n", r"$a \is b$"]},
        {"cell_type": "code", "source": ["%%latex\n", "$a = b$"]},
    ]
    notebook = write(tmp_path, {"a.ipynb": json.dumps({"cells": cells})})
    assert signs(read_document(notebook)) == [Place(2, cell=3), Place(2, cell=4)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("formula", ["‖x‖² ≥ 0", "α=β", "xᵀx = ∑_i x_i²", "a × b"])
def test_encodings(tmp_path, encoding, formula):
    (tmp_path / "a.md").write_text(f"${formula}$", encoding)
    assert [segment.text for segment in read_document(tmp_path / "a.md").segments] == [formula]


def test_folders(tmp_path):
    write(tmp_path, dict.fromkeys(["b.Rmd", "a.md", "sub/c.qmd", "d.py", ".ipynb_checkpoints/e.ipynb"], ""))
    assert find_documents([tmp_path, tmp_path / "a.md"]) == [
        str(tmp_path / name) for name in ("a.md", "b.Rmd", "sub/c.qmd")
    ]
    with pytest.raises(InputError, match="no such file"):
        find_documents([tmp_path / "absent"])


@pytest.mark.parametrize("kind", ["markdown", "latex"])
@pytest.mark.parametrize("mark", "\u200b\u200d\u200e\u2060\ufeff\xad")
def test_an_invisible_character_changes_nothing_wherever_it_stands(kind, mark):
    page = "# Title\n\nLet $A$ be symmetric.\n\n$$\n\\frac{10}{2} = 5\n$$\n\\begin{align} a \\end{align}"
    for at in range(len(page) + 1):
        marked, plain = (read_text(page[:at] + extra + page[at:], kind).segments for extra in (mark, ""))
        assert marked == plain


@pytest.mark.parametrize("indent", ["\u200b\t", "\xa0" * 4, "\u3000\u3000    "])
def test_indentation_with_unusual_spaces_is_not_code(indent):
    assert formulas(f"Words.\n\n{indent}So\xa0$a\\\xa0=\u202fb&#8203;$") == [r"a\ = b"]
    assert formulas("Words.\n\n    \u200bSo $a = b$") == []


@pytest.mark.parametrize(
    "name", ["parts/_one.qmd", '"parts/_one.qmd"', "/book/parts/_one.qmd", "../book/parts/_one.qmd"]
)
def test_quarto_include(tmp_path, name):
    files = {
        "book/main.qmd": f"{{{{< include {name} >}}}}\n\n$c \\is d$",
        "book/parts/_one.qmd": "::: {.hidden}\n$$\n{{< include macros.tex >}}\n$$\n:::\n$a \\is b$",
        "book/macros.tex": r"\def\is{=}",
        "_quarto.yml": "",
    }
    main = write(tmp_path, files)
    included, own = signs(read_document(main))
    assert (Path(included.source).name, included.line, own) == ("_one.qmd", 6, Place(3))
    assert find_documents([tmp_path]) == find_documents([main.parent / "parts/_one.qmd", main]) == [str(main)]


def test_include_in_a_notebook(tmp_path):
    cells = [{"cell_type": "markdown", "source": text} for text in ("{{< include /_a.qmd >}}", r"$c \is d$")]
    notebook = write(tmp_path, {"a.ipynb": json.dumps({"cells": cells}), "_a.qmd": "\\def\\is{=}\n$a = b$"})
    assert signs(read_document(notebook)) == [Place(2, source=str(tmp_path / "_a.qmd")), Place(1, cell=2)]


@pytest.mark.parametrize("shown", ["`%s`", "```md\n%s\n```", "<!--\n%s\n-->", "{%s}"])
def test_an_include_that_is_only_shown_brings_nothing(tmp_path, shown):
    main = write(tmp_path, {"a.qmd": shown % "{{< include b.qmd >}}", "b.qmd": "$a = b$"})
    assert not of_type(read_document(main), Formula | Skipped)
    assert len(find_documents([tmp_path])) == 2


@pytest.mark.parametrize("name", ["../_macros.qmd", "/_macros.qmd", "link.qmd"])
def test_an_include_outside_the_folder_is_read_only_if_the_user_names_it(tmp_path, name):
    page = f"{{{{< include {name} >}}}}\n$a \\is b$"
    main = write(tmp_path, {"notes/a.qmd": page, "_macros.qmd": r"\def\is{=}", "_quarto.yml": ""})
    (tmp_path / "notes/link.qmd").symlink_to(tmp_path / "_macros.qmd")
    (skipped,) = of_type(read_document(main), Skipped)
    assert "outside" in skipped.reason
    assert "--macros" in skipped.reason
    assert not signs(read_document(main))
    document = read_document(main, read_macros([tmp_path / "_macros.qmd"]))
    assert (signs(document), of_type(document, Skipped)) == ([Place(2)], [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.sty", "\\newcommand{\\sq}[1]{#1^2}\n% \\def\\sq{no}"),
        ("m.tex", r"\documentclass{article} \def\sq#1{#1^2} \begin{document} $1 = 2$ \end{document}"),
        ("m.md", r"\newcommand{\sq}[1]{#1^2}"),
        ("m.qmd", "::: {.hidden}\n$$\n\\newcommand{\\sq}[1]{#1^2}\n$$\n:::"),
        ("m.md", '<div style="display:none">\n    \\(\\newcommand{\\sq}[1]{#1^2}\\)\n</div>'),
        ("m.json", r'{"\\sq": "#1^2"}'),
        ("m.json", '{"tex": {"macros": {"sq": ["#2^#1", 2, "2"]}}}'),
    ],
)
def test_macro_files_serve_every_format_and_yield_to_the_page(tmp_path, name, content):
    given = read_macros([write(tmp_path, {name: content})])
    notebook = json.dumps({"cells": [{"cell_type": "markdown", "source": r"$\sq{x}$"}]})
    pages = {"own.md": r"$\def\sq#1{#1'} \sq{x}$", "a.md": r"$\sq{x}$", "a.tex": r"$\sq{x}$", "a.ipynb": notebook}
    write(tmp_path, pages)
    found = [formula.text for page in pages for formula in of_type(read_document(tmp_path / page, given), Formula)]
    assert found == ["x'", "x^2", "x^2", "x^2"]


def paragraphs(text, kind):
    segments = read_text(text, kind).segments
    whole = "".join(f"${part.text}$" if isinstance(part, Formula) else part.text for part in segments)
    return [" ".join(paragraph.split()) for paragraph in whole.split("\n\n") if paragraph.strip()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a \\begin{lemma}[Mercer]\\label{m}\n\n$K$ is. \\end{lemma} b", ["a", "Theorem. Mercer. $K$ is.", "b"]),
        (r"\begin{proof} a \end{proof} \begin{exercise*} b \end{exercise*}", ["Proof. a", "Example. b"]),
        (r"\newtheorem{satz}{Satz}[section] \begin{satz} a \end{satz} b", ["Theorem. a", "b"]),
        (r"\newtheorem{df}[thm]{Definition} \begin{df} a \end{df}", ["Definition. a"]),
        (r"\newtheorem*{as}{Assumption} \begin{as} a \end{as} \begin{center} b \end{center}", ["a", "b"]),
        (r"\begin{figure}[ht] \caption[s]{For $x_{1}$ only} a \end{figure}", ["Figure. For $x_{1}$ only", "a"]),
        ("\\chapter{A} \\subsection*{The\n$L_{2}$ \\emph{norm}} b", ["# A", "## The $L_{2}$ norm", "b"]),
        (r"\begin{frame}[t]{A} b \end{frame} \begin{frame} \frametitle{C} \end{frame}", ["### A", "b", "### C"]),
        (r"\textbf{If \emph{all} $x$ are} {\em so}, \eqref{a}", [r"If all $x$ are so, \eqref{a}"]),
    ],
)
def test_latex_structure(text, expected):
    assert paragraphs(text, "latex") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A\n===\nb\n\nThe $x$\n---\nc", ["# A", "b", "## The $x$", "c"]),
        ("a\n\n---\n\n$$b$$\n---\n\n$$c\n=\nd$$", ["a", "---", "$b$ ---", "$c = d$"]),
        ('a <h2 id="b">The $x$</h2> c `<h1>`', ["a", "## The $x$", "c"]),
        ("a\n::: {#thm-x}\n\n## Mercer\n\n$K$ is.\n:::\nb", ["a", "Theorem. Mercer. $K$ is.", "b"]),
        ("::: proof\na\n:::\n::: {.callout-note}\nb\n:::", ["Proof. a", "b"]),
        ("```{prf:definition} Gram\n:label: g\n\n$K$ is.\n```\nb", ["Definition. Gram. $K$ is.", "b"]),
    ],
)
def test_markdown_structure(text, expected):
    assert paragraphs(text, "markdown") == expected


@pytest.mark.skipif(not SEED.exists(), reason="the garbled article is not distributed")
def test_garbled_article():
    assert {*range(57, 68), 132, 139, 140} <= {place.line for place in signs(read_document(SEED))}
