"""Write the headings, theorems and captions of every format in the one way that `Prose` describes."""

import re

from verify.notes.sources.document import Place
from verify.notes.sources.text import Text

OPENINGS = {
    name: f"\n\n{word}"
    for word, names in {
        "Theorem. ": "theorem thm lemma lem proposition prop prp corollary cor claim",
        "Proof. ": "proof",
        "Example. ": "example exm exercise exr problem question beispiel aufgabe exemple exercice ejemplo 例",
        "Definition. ": "definition defn def définition definición 定义",
        "": "assumption remark note notation solution",
    }.items()
    for name in names.split()
}
_DEPTHS = {"subsection": 2, "subsubsection": 3, "frametitle": 3, "begin{frame}": 3, "paragraph": 4, "subparagraph": 5}

_TITLED = re.compile(
    r"\\(part|chapter|(?:sub)*section|(?:sub)?paragraph|frametitle|begin\{frame\}|caption(?:of\{\w+\})?)\*?"
    r"(?:<[^<>\n]*>)?(?:\[[^\[\]]*\])?[ \t]*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}"
)
_ENVIRONMENT = re.compile(
    r"\\begin\{([^{}*]*)\*?\}(?:\[([^\[\]]*)\])?(?:\s|\\label\{[^{}]*\})*|\\end\{[^{}]*\}|\\(?:item|par)\b"
)
_SETEXT = re.compile(r"(?:\A\n?|(?<=\n\n))(?![-+*] |\d+\. )([\w*][^\n=]*)\n(={3,}|-{3,})[ \t]*$", re.MULTILINE)
_BLOCK = re.compile(
    r"<h(?P<depth>[1-6])\b[^<>]*>\s*|</h[1-6]>|^[ \t]*(?::{3,}|`{3,})[ \t]*(?:\{?[#.]?(?:prf:)?(?P<name>\w+)"
    r"(?:[^{}\n]*\})?[ \t]*(?P<title>[^\n]*)(?:\n:\w+:.*)*(?:\s*#+ (?P<heading>.*)\n)?\s*|$)",
    re.MULTILINE,
)


def mark_titles(latex: Text) -> Text:
    """Headings and captions may hold formulas, so they are rewritten before those are cut out."""

    def rewrite(match: re.Match[str]) -> Text:
        lead = "Figure." if match[1].startswith("caption") else "#" * _DEPTHS.get(match[1], 1)
        title = latex[match.start(2) : match.end(2)].sub(re.compile("\n"), " ")
        return _paragraph(lead, title, latex.places[match.start()])

    return latex.sub(_TITLED, rewrite)


def mark_underlined(markdown: Text) -> Text:
    def rewrite(match: re.Match[str]) -> Text:
        title = markdown[match.start(1) : match.end(1)]
        return _paragraph("#" if "=" in match[2] else "##", title, title.places[0])

    return markdown.sub(_SETEXT, rewrite)


def mark_environments(prose: Text) -> Text:
    return prose.sub(_ENVIRONMENT, lambda match: _opening(match[1], match[2] if match[1] in OPENINGS else None))


def mark_blocks(prose: Text) -> Text:
    """HTML headings, Quarto's divs and MyST's directives."""
    return prose.sub(
        _BLOCK,
        lambda m: f"\n\n{'#' * int(m['depth'])} " if m["depth"] else _opening(m["name"], m["title"] or m["heading"]),
    )


def _paragraph(lead: str, body: Text, place: Place) -> Text:
    return Text.join([Text.at(f"\n\n{lead} ", place), body, Text.at("\n\n", (place, *body.places)[-1])])


def _opening(name: str | None, title: str | None) -> str:
    return OPENINGS.get((name or "").lower(), "\n\n") + (f"{title.strip()}. " if title else "")
