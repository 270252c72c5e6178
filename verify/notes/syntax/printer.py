"""Write a syntax tree as LaTeX, in one spelling that parses back to the same tree."""

from verify.notes.syntax import tree
from verify.notes.syntax import vocabulary as known


def _first_spellings(table: dict[str, str]) -> dict[str, str]:
    return {meaning: spelling for spelling, meaning in reversed(table.items())}


_FONTS = _first_spellings(known.FONTS)
_RELATIONS = _first_spellings(known.RELATIONS)
_OPERATORS = _first_spellings(known.OPERATORS)
_SIGNS = _first_spellings(known.SIGNS)
_BIG = _first_spellings(known.BIG_OPERATORS) | {"argmin": r"\arg\min", "argmax": r"\arg\max"}
_MARKS = _first_spellings(known.MARKS) | {"star": "*", "plus": "+", "minus": "-", "perp": r"\perp", "blank": r"\cdot"}
_OPEN = _first_spellings(known.OPENERS) | {"|": r"\lvert", "‖": r"\lVert"}
_CLOSE = _first_spellings(known.CLOSERS) | {"|": r"\rvert", "‖": r"\rVert"}


def to_latex(node: tree.Node) -> str:
    match node:
        case tree.Number(text, font) | tree.Symbol(text, font):
            command = r"\boldsymbol" if font == "bold" and text.startswith("\\") else _FONTS.get(font)
            return f"{command}{{{text}}}" if command else text
        case tree.Name(text):
            return rf"\operatorname{{{text}}}" if text.isalnum() and text.isascii() else rf"\text{{{text}}}"
        case tree.Mark(kind):
            return _MARKS[kind]
        case tree.Dots():
            return r"\dots"
        case tree.Accent(kind, base):
            return rf"\{kind}{{{to_latex(base)}}}"
        case tree.Script(base, sub, tree.Mark("factorial")):
            return to_latex(tree.Script(base, sub) if sub else base) + "!"
        case tree.Script(base, sub, sup):
            inner = f"{{{to_latex(base)}}}" if isinstance(base, tree.Script) else to_latex(base)
            return inner + _scripts(sub, sup)
        case tree.Operator(kind):
            return _OPERATORS[kind]
        case tree.Big(kind, under, over):
            return _BIG[kind] + _scripts(under, over)
        case tree.Product(factors):
            return " ".join(map(to_latex, factors))
        case tree.Sum(terms):
            written = " ".join(f"{_SIGNS[sign]} {to_latex(term)}" for sign, term in terms)
            return written.removeprefix("+ ") if len(terms) > 1 else written
        case tree.Fraction(numerator, denominator):
            return rf"\frac{{{to_latex(numerator)}}}{{{to_latex(denominator)}}}"
        case tree.Root(radicand, degree):
            return rf"\sqrt{f'[{to_latex(degree)}]' if degree else ''}{{{to_latex(radicand)}}}"
        case tree.Bracket("", (item,)):  # The reach of a sum.
            return f"({to_latex(item)})"
        case tree.Bracket(opening, items, closing, separators):
            marks = ("", *separators, *"," * len(items))
            inside = "".join(f"{mark} {to_latex(item)}" for mark, item in zip(marks, items, strict=False))
            pad = " " if _OPEN[opening][-1].isalpha() else ""
            return f"{_OPEN[opening]}{pad}{inside.lstrip()}{pad}{_CLOSE[closing]}"
        case tree.Matrix(rows):
            body = r" \\ ".join(" & ".join(map(to_latex, row)) for row in rows)
            return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"
        case tree.Cases(branches):
            otherwise = r"\text{otherwise}"
            body = r" \\ ".join(
                f"{to_latex(value)} & {to_latex(when) if when else otherwise}" for value, when in branches
            )
            return rf"\begin{{cases}} {body} \end{{cases}}"
        case tree.Listing(items):
            return ", ".join(map(to_latex, items))
        case tree.Relation(operands, kinds):
            links = (
                f" {_RELATIONS[kind]} {to_latex(operand)}" for kind, operand in zip(kinds, operands[1:], strict=True)
            )
            return to_latex(operands[0]) + "".join(links)
        case tree.Unreadable(token):
            return token
        case tree.Missing():
            return ""


def _scripts(sub: tree.Node | None, sup: tree.Node | None) -> str:
    written = ((mark, to_latex(script)) for mark, script in (("_", sub), ("^", sup)) if script)
    return "".join(mark + (latex if len(latex) == 1 else f"{{{latex}}}") for mark, latex in written)
