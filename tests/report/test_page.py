"""The HTML page as a document. test_browser.py sees it laid out."""

import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.report import samples
from verify.findings import FileReport, Passage
from verify.notes.passages import passages
from verify.notes.sources import read_text
from verify.report import to_html
from verify.report.drawing import HEIGHT, WIDTH, panels
from verify.report.mathml import quantity, sentence, typeset

MARKUP = [
    "<marquee onstart=x>hello</marquee>",
    r"\text{<marquee>hello</marquee>}",
    r"$\text{</mtext></math><marquee>}$",
    r"\text{&#x3C;marquee&#x3E;} \unicode{x3C}marquee",
    r"\href{javascript:x}{a} \style{marquee:1}{b} \class{marquee}{c} \color{marquee}{d}",
    '"><marquee x="',
    "[a](javascript:x) ![b](marquee.png) <marquee.png>",
    "</title></style><marquee>\x00\udc80\ue0009\ue001",
]


class Outline(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def letters(html):
    return "".join(ElementTree.fromstring(html).itertext())


@pytest.mark.parametrize("text", MARKUP)
@pytest.mark.parametrize("fragment", [False, True])
def test_users_text_becomes_no_markup(text, fragment):
    for report in samples.saturated(text):
        page = Outline(to_html(report, fragment=fragment).encode().decode())
        assert not {"marquee", "script", "img", "link"} & set(page.tags)
        assert "marquee" in page.text
        for name, setting in page.attributes:
            assert not name.startswith("on")
            assert name == "title" or not re.search("marquee|javascript", setting or "")
            assert name != "href" or setting.startswith("#")


def test_markup_in_a_formula_is_shown_as_written():
    assert letters(typeset(r"\text{<b>&amp;} < 1")) == "<b>&amp;<1"


def test_aligned_rows_become_a_table():
    html = typeset(r"\begin{aligned} a &= b \label{x} \\ &= c \nonumber \end{aligned}")
    assert len(ElementTree.fromstring(html).findall(".//mtr")) == 2
    assert letters(html) == "a=b=c"


@pytest.mark.parametrize("latex", [r"\left( x", "x^", "{" * 3000, r"\def\a{\a\a}\a", "x" * 20_000], ids=range(5))
def test_what_cannot_be_typeset_is_shown_as_source(latex):
    assert typeset(latex).startswith(f"<code>{latex[:10]}")


def test_bold_and_blackboard_letters_keep_their_look():
    assert letters(typeset(r"\mathbf{Xw} \boldsymbol{\alpha} \mathbb{R}")) == "𝐗𝐰𝜶ℝ"


def test_values_are_set_as_matrices_and_prices_stay_prose():
    assert [
        letters(ElementTree.tostring(r)) for r in ElementTree.fromstring(quantity("[[1, 2], [3, 4]]")).iter("mtr")
    ] == [
        "12",
        "34",
    ]
    assert quantity("[1.5 +/- 1e-30]") == "[1.5 +/- 1e-30]"
    assert sentence("from $2 to $40") == "from $2 to $40"
    assert sentence("if $A$ is").count("<math") == 1


def test_steps_stand_among_the_prose_and_none_is_lost():
    text = "# Title\n\nFirst *words* cost $x$.\n\n$$a = b$$\nthen\n$$z^9$$\n\nLast words.\n"
    steps = replace(samples.WRONG, line=5), replace(samples.STEPS["tested"], line=99)
    body = to_html(FileReport("a.md", steps, passages=passages(read_text(text)))).split('class="sheet"')[1]
    order = ["<h1>Title", "<em>words</em>", "step refuted", "factor of 2", "step tested", "then", "<mn>9", "Last words"]
    assert re.search(".*".join(order), body, re.S)
    assert "<mi>b</mi>" not in body


def test_a_step_before_any_passage_is_shown():
    report = FileReport("a.md", (samples.WRONG,), passages=(Passage(("words",), range(0)),))
    assert to_html(report).count("step refuted") == 1


def test_the_boundary_is_drawn_where_the_decision_is_zero():
    for panel, level in zip(panels(samples.picture()), (2.5, 1.5), strict=True):
        xs, ys = np.array(re.findall(r"[ML](\S+) ([\d.]+)", panel.curve), dtype=float).T
        assert len(xs) > 10
        assert -1 + 4 * xs / WIDTH + 3 - 4 * ys / HEIGHT == pytest.approx(level, abs=0.01)
    yours, right = panels(samples.picture())
    assert [mark.violates for mark in yours.marks] == [False, True, False]
    assert not any(mark.violates for mark in right.marks)


@pytest.mark.parametrize("kind", ["classification", "regression"])
@pytest.mark.parametrize("features", [1, 2])
@pytest.mark.parametrize("answer", [None, np.nan, np.inf, 0.0, 1e308])
def test_any_answer_can_be_drawn_with_ticks_that_differ(kind, features, answer):
    picture = samples.picture(kind, features, offset=4e9)
    picture = replace(picture, candidate=None if answer is None else np.full([21] * features, answer).tolist())
    drawn = re.findall(r' (?:d|transform)="([^"]*)"', to_html(samples.solver(drawn=picture)))
    assert drawn
    assert not re.search("nan|inf", "".join(drawn))
    labels = [label for _, label in panels(picture)[0].x_ticks]
    assert len(set(labels)) == len(labels) > 1


def test_a_plot_is_held_in_the_page(tmp_path):
    (tmp_path / "plot.png").write_bytes(b"\x89PNG")
    assert 'src="data:image/png;base64,iVBORw=="' in to_html(samples.fit(plot=str(tmp_path / "plot.png")))


@pytest.mark.parametrize(
    ("report", "words"),
    [
        (samples.notes("refuted"), "factor of 2"),
        (samples.notes("refuted").files[0], "factor of 2"),
        (samples.WRONG, "factor of 2"),
        (samples.solver(), "b is wrong"),
        (samples.solver().findings[0], "b is wrong"),
        (samples.fit(), "1.234567890123"),
        (samples.fit().certificate, "within 1e-15"),
        (samples.run("proved"), "Proved all 1 claim"),
    ],
)
def test_results_print_and_show_in_a_notebook(report, words):
    shown = Outline(report._repr_html_())
    assert words in shown.text
    assert words in str(report)
    assert not {"html", "body"} & set(shown.tags)
    assert "id" not in dict(shown.attributes)


def test_a_long_formula_can_break_before_its_relation():
    pieces = ElementTree.fromstring(f"<p>{typeset('(a + b)(a + b) = -a')}</p>")
    assert ["".join(piece.itertext()) for piece in pieces] == ["(a+b)(a+b)", "=−a"]


def test_duplicate_points_share_a_mark_that_counts_them():
    yours, _ = panels(replace(samples.picture(features=1), violators=[2]))
    assert [(mark.copies, mark.violates) for mark in yours.marks] == [(1, False), (2, True)]
