"""LaTeX as MathML, which browsers typeset with no script and no network.

latex2mathml's own string holds users' markup unescaped, so its tree is written out here instead: only the elements
and attributes of plain typesetting pass, and all text is escaped.
"""

import json
import re
import unicodedata
from html import unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

from verify.report.words import INLINE_MATH, printable, shorten

_TOKENS = {"mi", "mn", "mo", "mtext"}
_ELEMENTS = _TOKENS | {
    *("mrow", "mspace", "mstyle", "mphantom", "mfrac", "msqrt", "mroot", "mtable", "mtr", "mtd"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover"),
}
_ATTRIBUTES = {"stretchy", "fence", "form", "accent", "movablelimits", "displaystyle", "columnalign"}
_LENGTHS = {"width", "minsize", "maxsize", "linethickness"}
_SMALL_LENGTH = re.compile(r"\d(\.\d+)?(em|ex|pt)?")
_LONGEST = 10_000
_RELATIONS = set("=≔≤≥⇒⟹⇔⟺⟶⟸⪰≻")
_FUNCTIONS = {"log", "ln", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh"}
_SIZE_BEFORE_BREAK = dict.fromkeys(_RELATIONS, 8) | dict.fromkeys("+−", 25)
_STYLED = {"bold", "bold-italic", "double-struck", "script", "fraktur", "sans-serif", "monospace"}

# Spellings that latex2mathml lacks or sets badly, each with one that it knows.
_RESPELLINGS = {
    r"\\(?:label|tag\*?)\s*\{[^{}]*\}|\\(?:nonumber|notag)\b": "",
    r"\\(?:begin|end)\s*\{(?:equation|displaymath)\*?\}": "",
    r"\\(begin|end)\s*\{(?:aligned|align|alignat|eqnarray|flalign|gather|gathered|multline)\*?\}": r"\\\1{split}",
    r"(?<!\\)\|\|": r"\\|",
    r":=|\\coloneqq\b": "≔",
    r"\\arg(?![a-z])": r"\\operatorname{arg}",
    r"\\infin\b": r"\\infty",
}
# latex2mathml expands macros without a limit.
_DEFINES_MACRO = re.compile(r"\\(?:[a-z]*command|[gex]?def|let|DeclareMathOperator|[a-z]*environment)(?![a-zA-Z])")
_FRACTION = re.compile(r"(-?)(\d+)/(\d+)")


def typeset(latex: str, display: bool = False) -> Markup:
    """What cannot be typeset is shown as its source."""
    source = Markup("<code>{}</code>").format(printable(shorten(latex, _LONGEST)))
    if len(latex) > _LONGEST or _DEFINES_MACRO.search(latex):
        return source
    for spelling, known in _RESPELLINGS.items():
        latex = re.sub(spelling, known, latex)
    try:
        tree = convert_to_element(latex, display="block" if display else "inline")
        _respace(tree)
        pieces = [Markup().join(map(_written, piece)) for piece in _breakable(tree[0])]
    except Exception:  # Its errors on malformed LaTeX share no base class.
        return source
    element = Markup('<math displaystyle="{}">{}</math>')
    return Markup().join(element.format("true" if display else "false", piece) for piece in pieces)


def _text(element: Element) -> str:
    return re.sub(r"&#x[0-9A-Fa-f]{1,6};", lambda code: unescape(code[0]), element.text or "")


def _is_tall(element: Element) -> bool:
    return element.tag in ("mfrac", "mtable", "msqrt") or _text(element) in ("∑", "∏", "∫")


def _respace(tree: Element) -> None:
    """Space signs as TeX does: a browser goes by the element's name and position alone."""
    for parent in tree.iter():
        after_operand = False
        for element in parent:
            # Chromium gives a stretchy bracket the width of its largest form, however small it is drawn.
            if element.get("fence") == "true" and not any(map(_is_tall, parent.iter())):
                element.set("stretchy", "false")
            text = _text(element)
            if text in _RELATIONS:
                element.tag = "mo"
                element.set("stretchy", "false")
            elif text in ("|", "‖", "∂", "∇", "⊤", "/") and element.get("stretchy") != "true":
                element.tag = "mi"
                element.set("mathvariant", "normal")
            if element.tag == "mo" and text in _SIZE_BEFORE_BREAK:
                element.set("form", "infix" if after_operand or text in _RELATIONS else "prefix")
            elif element.tag == "mi" and text in _FUNCTIONS:
                element.text = f"\N{HAIR SPACE}{text}\N{THIN SPACE}"
            after_operand = element.tag != "mo" or text in (")", "]", "}", "⟩", "!", "…", "⋯")


def _breakable(row: Element) -> list[list[Element]]:
    """Browsers break no line inside a <math>, so a long formula is cut before its relations and between its terms."""
    pieces: list[list[Element]] = [[]]
    size = 0
    for element in row:
        if element.get("form") == "infix" and size >= _SIZE_BEFORE_BREAK[_text(element)]:
            pieces.append([])
            size = 0
        pieces[-1].append(element)
        size += sum(part.tag in _TOKENS for part in element.iter())
    return pieces


def sentence(text: str) -> Markup:
    """Text in which what stands between dollars is typeset."""
    parts = INLINE_MATH.split(text)
    return Markup().join(typeset(part) if count % 2 else printable(part) for count, part in enumerate(parts))


def quantity(text: str) -> Markup:
    """An exact value, such as "[[1, -1/2], [0, 3]]", as a number, a column or a matrix."""
    try:
        nested = json.loads(re.sub(r"[^\[\],\s][^\[\],]*", lambda entry: json.dumps(entry[0].strip()), text))
    except (ValueError, RecursionError):
        return sentence(text)
    rows = [row if isinstance(row, list) else [row] for row in (nested if isinstance(nested, list) else [nested])]
    if not all(isinstance(entry, str) and re.fullmatch(r"-?[\d./]+", entry) for row in rows for entry in row):
        return sentence(text)
    body = r"\\".join("&".join(_FRACTION.sub(r"\1\\tfrac{\2}{\3}", entry) for entry in row) for row in rows)
    if not isinstance(nested, list):
        return typeset(body)
    return typeset(rf"\begin{{bmatrix}}{body}\end{{bmatrix}}" if sum(map(len, rows)) > 1 else f"[{body}]")


def _written(element: Element) -> Markup:
    tag = element.tag if element.tag in _ELEMENTS else "mrow"
    kept = {
        name: setting
        for name, setting in element.attrib.items()
        if name in _ATTRIBUTES or (name in _LENGTHS and _SMALL_LENGTH.fullmatch(setting))
    }
    text = printable(_text(element))
    variant = element.get("mathvariant")
    if variant == "normal":
        kept["mathvariant"] = variant
    elif variant in _STYLED:
        text = "".join(_styled(character, variant) for character in text)
    attributes = Markup().join(Markup(' {}="{}"').format(*pair) for pair in kept.items())
    inner = escape(text) + Markup().join(map(_written, element))
    return Markup("<{0}{1}>{2}</{0}>").format(tag, attributes, inner)


def _styled(character: str, variant: str) -> str:
    """Browsers ignore most values of mathvariant, and want the letters of Unicode's mathematical alphabets."""
    letter = re.sub(r"LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
    style = variant.upper().replace("BOLD-", "BOLD ")
    for name in (f"MATHEMATICAL {style} {letter}", f"{style} {letter}"):
        try:
            return unicodedata.lookup(name)
        except KeyError:
            continue
    return character
