"""Terms and propositions as LaTeX, with vectors as columns."""

from fractions import Fraction

from verify.terms import claims as c
from verify.terms import nodes as t
from verify.terms.walk import Node

# How tightly a piece of text binds. OPEN text, such as a sum sign, reaches as far to the right as it can.
_SUM, _OPEN, _PRODUCT, _POWER, _ATOM = range(5)
_Text = tuple[str, int]
_TALL = (r"\frac", r"\sum", r"\prod", r"\begin", r"\left")
_SIGNS = {"=": "=", "!=": r"\neq", "<=": r"\le", "<": "<"}


def latex(node: Node) -> str:
    """Write a term or a proposition as its author would."""
    return _proposition(node) if isinstance(node, c.Prop) else _term(node)[0]


def _proposition(prop: c.Prop) -> str:
    match prop:
        case c.Relation(sign, left, right):
            return f"{latex(left)} {_SIGNS[sign]} {latex(right)}"
        case c.Is(matrix, quality):
            words = {"semidefinite": "is positive", "definite": "is positive", "full column rank": "has"}
            return rf"{latex(matrix)} \text{{ {words.get(quality, 'is')} {quality}}}"
        case c.OneOf(term, values):
            return rf"{latex(term)} \in \{{{', '.join(map(str, values))}\}}"
        case c.ForAll(index, low, high, body):
            return rf"{latex(body)} \text{{ for }} {index.name} = {latex(low)}, \dots, {latex(high)}"
        case c.And(parts) | c.Or(parts):
            return (r" \text{ and } " if isinstance(prop, c.And) else r" \text{ or } ").join(map(latex, parts))
        case c.Implies(left_side, right_side) | c.Iff(left_side, right_side):
            arrow = r"\iff" if isinstance(prop, c.Iff) else r"\implies"
            return f"{latex(left_side)} {arrow} {latex(right_side)}"
    raise TypeError(f"no LaTeX for {type(prop).__name__}")


def _fenced(text: str) -> str:
    tall = any(command in text for command in _TALL)
    return rf"\left({text}\right)" if tall else f"({text})"


def _at_least(binding: int, text: _Text) -> str:
    return text[0] if text[1] >= binding else _fenced(text[0])


def _raised(base: t.Term, exponent: str) -> _Text:
    return f"{_at_least(_ATOM, _term(base))}^{{{exponent}}}", _POWER


def _juxtaposed(*texts: _Text) -> _Text:
    if len(texts) == 1:
        return texts[0]
    words = [_at_least(_PRODUCT, text) for text in texts[:-1]] + [_at_least(_OPEN, texts[-1])]
    joined = words[0] + "".join((r" \cdot " if word[0].isdigit() else " ") + word for word in words[1:])
    return joined, _OPEN if texts[-1][1] == _OPEN else _PRODUCT


def _transposed(term: t.Term) -> _Text:
    if isinstance(term, t.Transpose):
        return _term(term.matrix)
    if isinstance(term, t.MatMul) and len(term.left.shape) == 1:
        return _juxtaposed(_transposed(term.left), _term(term.right))
    return _raised(term, r"\top")


def _factors(term: t.Term) -> list[t.Term]:
    return [leaf for factor in term.factors for leaf in _factors(factor)] if isinstance(term, t.Mul) else [term]


def _product(term: t.Term) -> _Text:
    """A number, the scalar factors with those of negative power under a fraction bar, and then the tensors."""
    number = Fraction(1)
    above: list[_Text] = []
    below: list[_Text] = []
    tensors: list[t.Term] = []
    for factor in _factors(term):
        match factor:
            case t.Num(value):
                number *= value
            case t.Pow(t.Num(value), t.Num(power)) if value and power == -1:
                number /= value
            case t.Pow(base, t.Num(power)) if power < 0 and not base.shape:
                below.append(_term(base if power == -1 else base**-power))
            case _ if factor.shape:
                tensors.append(factor)
            case _:
                above.append(_term(factor))
    if number.denominator != 1:
        below.insert(0, (str(number.denominator), _ATOM))
    texts: list[_Text] = [(str(abs(number.numerator)), _ATOM)]
    if below and len(below) == (number.denominator != 1):
        texts = [(rf"\frac{{{texts[0][0]}}}{{{below[0][0]}}}", _PRODUCT), *above]
    else:
        texts = above if abs(number.numerator) == 1 and (above or (tensors and not below)) else texts + above
        if below:
            texts = [(rf"\frac{{{_juxtaposed(*texts)[0]}}}{{{_juxtaposed(*below)[0]}}}", _PRODUCT)]
    if len(tensors) > 1:
        texts.append((r" \odot ".join(_at_least(_POWER, _term(tensor)) for tensor in tensors), _SUM))
    elif tensors:
        texts.append(_term(tensors[0]))
    text = _juxtaposed(*texts)
    return (f"-{_at_least(_OPEN, text)}", _SUM) if number < 0 else text


def _entry(tensor: t.Term, indices: tuple[t.Term, ...]) -> _Text:
    if isinstance(tensor, t.Entry):
        return _entry(tensor.tensor, tensor.indices + indices)
    if isinstance(tensor, t.Transpose) and len(indices) == 1 and not getattr(tensor.matrix, "family", ""):
        return f"{_at_least(_ATOM, _term(tensor.matrix))}_{{:,{latex(indices[0])}}}", _ATOM
    origin, family = (tensor.origin, tensor.family) if isinstance(tensor, t.Var) else ((), "")
    starts = origin + (1,) * len(indices)
    labels = [latex(t.canonical_size(index + (start - 1))) for index, start in zip(indices, starts, strict=False)]
    if len(indices) < len(tensor.shape) and not family:
        labels.append(":")
    name = _at_least(_ATOM, _term(tensor))
    name = f"{{{name}}}" if "_" in name and isinstance(tensor, t.Var) else name
    if family == "^":
        member = f"^{{({labels.pop(0)})}}"
        return name + (f"_{{{','.join(labels)}}}" if labels else "") + member, _POWER
    return f"{name}_{{{','.join(labels)}}}", _ATOM


def _rows(rows: list[str]) -> _Text:
    return r"\begin{bmatrix} " + r" \\ ".join(rows) + r" \end{bmatrix}", _ATOM


def _row(term: t.Term) -> str:
    if isinstance(term, t.Stack):
        return " & ".join(map(latex, term.items))
    return _transposed(term)[0] if term.shape else latex(term)


def _called(name: str, *arguments: t.Term) -> _Text:
    return name + _fenced(", ".join(map(latex, arguments))), _ATOM


def _term(term: t.Term) -> _Text:
    match term:
        case t.Num(value) if value >= 0 and value.denominator == 1:
            return str(value), _ATOM
        case t.Pi():
            return r"\pi", _ATOM
        case t.Var(name):
            return name, _POWER if "^" in name or name.endswith("'") else _ATOM
        case t.Add(terms):
            first, *rest = map(latex, terms)
            return first + "".join(f" - {text[1:]}" if text[0] == "-" else f" + {text}" for text in rest), _SUM
        case t.Pow(base, t.Num(power)) if not base.shape and power == Fraction(1, 2):
            return rf"\sqrt{{{latex(base)}}}", _POWER
        case t.Pow(base, t.Num(power)) if not base.shape and power < 0:
            return _product(term)
        case t.Num() | t.Mul():
            return _product(term)
        case t.Pow(base, exponent):
            return _raised(base, (r"\odot " if base.shape else "") + latex(exponent))
        case t.Apply("abs", argument):
            return rf"\left|{latex(argument)}\right|", _ATOM
        case t.Apply(function, argument):
            return _called(r"\operatorname{sign}" if function == "sign" else "\\" + function, argument)
        case t.Extreme(which, terms):
            return _called("\\" + which, *terms)
        case t.MatMul(left, right) if len(left.shape) == 2:
            return _juxtaposed(_term(left), _term(right))
        case t.MatMul(left, right):
            first_factor, second_factor = (right, left) if term.shape else (left, right)
            text = _juxtaposed(_transposed(first_factor), _term(second_factor))
            return text if term.shape else (text[0], _OPEN)
        case t.Outer(left, right):
            return _juxtaposed(_term(left), _transposed(right))
        case t.Transpose(t.Inverse(matrix)):
            return _raised(matrix, r"-\top")
        case t.Transpose(matrix):
            return _transposed(matrix)
        case t.Inverse(matrix):
            return _raised(matrix, "-1")
        case t.PseudoInverse(matrix):
            return _raised(matrix, "+")
        case t.Kronecker(left, right):
            return _fenced(r" \otimes ".join(_at_least(_PRODUCT, _term(part)) for part in (left, right))), _ATOM
        case t.Vec(matrix):
            return _called(r"\operatorname{vec}", matrix)
        case t.Trace(matrix):
            return _called(r"\operatorname{tr}", matrix)
        case t.Det(matrix):
            return _called(r"\det", matrix)
        case t.Norm(argument, order):
            mark = {"1": "_1", "inf": r"_\infty", "2": "_F" if len(argument.shape) > 1 else ""}[order]
            return rf"\|{latex(argument)}\|{mark}", _ATOM
        case t.Identity():
            return "I", _ATOM
        case t.Fill(t.Num(value), _) if value in (0, 1):
            return rf"\mathbf{{{value}}}", _ATOM
        case t.Fill(scalar, _):
            return _juxtaposed(_term(scalar), (r"\mathbf{1}", _ATOM))
        case t.Diag(vector):
            return _called(r"\operatorname{diag}", vector)
        case t.Entry(tensor, indices):
            return _entry(tensor, indices)
        case t.Reduce(operation, index, low, high, body):
            head = rf"\{operation}_{{{index.name}={latex(low)}}}^{{{latex(high)}}}"
            return f"{head} {_at_least(_OPEN, _term(body))}", _OPEN
        case t.Build(index, size, body):
            return rf"\left[{latex(body)}\right]_{{{index.name}=1}}^{{{latex(size)}}}", _POWER
        case t.Stack(items):
            return _rows([_row(item) for item in items])
        case t.Concat(blocks):
            return _rows([latex(block) for block in blocks])
        case t.If(c.Relation("=", left, right), t.Num(then), t.Num(otherwise)) if (then, otherwise) == (1, 0):
            return rf"\delta_{{{latex(left)},{latex(right)}}}", _ATOM
        case t.If(condition, chosen, other):
            cases = rf"{latex(chosen)} & {latex(condition)} \\ {latex(other)} & \text{{otherwise}}"
            return rf"\begin{{cases}} {cases} \end{{cases}}", _OPEN
        case t.Derivative(body, wrt):
            head = rf"\nabla_{{{latex(wrt)}}}" if wrt.shape else rf"\frac{{\partial}}{{\partial {latex(wrt)}}}"
            return f"{head} {_at_least(_POWER, _term(body))}", _OPEN
        case t.At(body, variable, point):
            return rf"\left.{latex(body)}\right|_{{{variable.name} = {latex(point)}}}", _SUM
        case t.Call(name, arguments):
            return _called(name, *arguments)
    raise TypeError(f"no LaTeX for {type(term).__name__}")


def words(prop: c.Prop) -> str:
    """A proposition as a clause, with its mathematics between dollars."""
    match prop:
        case c.Is(matrix, quality):
            return f"${latex(matrix)}$ {being(quality)}"
        case c.And(parts):
            return " and ".join(map(words, parts))
        case c.ForAll(index, _, _, body):
            return f"{words(body)}{',' if isinstance(body, c.ForAll) else ' for every'} ${index.name}$"
    return f"${latex(prop)}$"


def being(quality: c.Quality) -> str:
    return f"{'has' if quality == 'full column rank' else 'is positive' if 'definite' in quality else 'is'} {quality}"
