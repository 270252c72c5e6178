"""What English says of a symbol: that it is a symmetric matrix, a unit vector, has rows xᵢᵀ, and so on."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from verify.notes.notation.atoms import TOP, Atom, Run, atoms, bracketed, call_at, factors, integer, items, unraised
from verify.notes.notation.normalise import counted
from verify.notes.scope import Condition, Declaration, Definition, Has, Holds, Scope
from verify.notes.syntax import tree as s
from verify.notes.wording.cues import RESTATES
from verify.notes.wording.sentences import SLOT, Mention, Sentence

Following = Callable[[str], s.Node | None]
"""Finds the formula that follows some words, such as the p of "rank p"."""

_ZERO, _ONE, _IDENTITY = s.Number("0"), s.Number("1"), Atom("I")
_JOINS = re.compile(r"\s*(?:,|and|, and)\s*")
_VERB = re.compile(r"\s*,?\s*(?:both |all |each |which |that )?(?:be|is|are|has|have|having|denotes?)\b", re.I)
_DIRECT = re.compile(
    r"\s*[,(]\s*the |\s*the (?!\w+ (?:is|are)\b)|\s*[,(]?\s*"
    r"(?:an? |with |of |real|symm|posit|negat|invert|non|ortho|diag|full|skew|idem|square|unit|PSD|SPD)"
)
_CLAUSE_END = re.compile(
    r"[;:]|\b(?:let|then|so|where|if|when|since|because|define|assume|suppose|we|such that|that is|for|it|whose)\b"
    r"|,\s*and\b",
    re.I,
)
_ADJECTIVES = re.compile(
    r"(?:(?:real|symmetric|positive|negative|semi-?definite|definite|invertible|non-?\w+|ortho\w+|diagonal|square|unit|"
    rf"skew-symmetric|idempotent|PSD|SPD|column|row|full[- ]rank|{SLOT})[\s,-]+)*"
    r"(?:matri(?:x|ces)|vectors?|scalars?|numbers?|reals|integers?|constants?)\s*$",
    re.I,
)
_NEGATED = re.compile(r"\b(?:not|never|no longer)\b(?: necessarily| need(?: to)? be| be| assumed)?\s+[\w -]*", re.I)
_UNREAD = re.compile(
    r"eigen|singular (?:vector|value)|stochastic|triangular|permutation|rotation|reflection|cent(?:e?red|ring|ering)|"
    r"\bmean\b|average|standardi|normali|whiten|probabilit|simplex|one-hot|minimi[sz]er|maximi[sz]er|optim|solution|"
    r"pseudo|inverse|square root|cholesky|factor|residual|orthogonal (?:to|proj)|perpendicular|parallel|commut|sorted|"
    r"indicator|hermitian|nilpotent|toeplitz|laplacian|hessian|gradient|jacobian|function of|depends|sum|zero|"
    r"largest|smallest|distinct|multiple of|independent|rank[- ](?:one|1)|between|at (?:least|most)|greater|less",
    re.I,
)


@dataclass
class Said:
    """All that one sentence says in words about one group of symbols."""

    mention: Mention
    declarations: list[Declaration] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)


def sums_run_over(sentence: Sentence) -> tuple[s.Node, s.Node] | None:
    """The range in "sums run over 1, …, n" or "all indices run from 1 to n"."""
    if not re.search(
        r"\b(?:sums?|summations?|indices|index)\b.*\b(?:runs?|ranges?|go(?:es)?|are|is|taken)\b", sentence.text
    ):
        return None
    for k, mention in enumerate(sentence.mentions):
        last = mention.chain.sides[-1].tree
        if re.search(r"\b(?:over|through)\s*$", mention.gap) and counted(last):
            return counted(last)
        if re.search(r"\bto\s*$", mention.gap):
            start = re.search(r"from (\d) to", mention.gap)
            low = s.Number(start[1]) if start else sentence.mentions[k - 1].chain.sides[-1].tree
            return (low, last) if integer(low) is not None else None
    return None


def predicates(sentence: Sentence, scope: Scope) -> Iterator[Said]:
    mentions = sentence.mentions
    start = k = 0
    while k < len(mentions):
        mention = mentions[k]
        if k + 1 < len(mentions) and _JOINS.fullmatch(mention.tail) and not _is_size(mentions[k + 1]):
            k += 1
            continue
        after, objects = _after(mentions, k)
        group = mentions[start : k + 1]
        plural = re.match(r"\s*(?:both |all )?(?:be|are|have)\b", after) and "and" in mention.gap
        if not plural and any(member.is_relation for member in group):
            group = group[-1:]
        before = _ADJECTIVES.search(_lead(mentions, mentions.index(group[0])))
        sized = [m for m in mentions[max(0, start - 1) : start] if before and SLOT in before[0]]
        words = _NEGATED.sub("", f"{before[0] if before else ''} {after}")
        if words.strip() and not _is_size(mention):
            said = Said(mention)
            explained = k + len(objects) + 1 < len(mentions) and _explains(mentions[k + len(objects) + 1])
            for subject in (subject for member in group for subject in _subjects(member)):
                _describe(said, subject, words.lower(), sized + objects, scope)
            if explained or any(member.is_relation and member.chain.signs[:1] and _defines(member) for member in group):
                said.unread.clear()
            yield said
        start = k = k + 1 + len(objects)


def _defines(mention: Mention) -> bool:
    return mention.chain.signs[0].kind in ("=", ":=")


def _explains(mention: Mention) -> bool:
    return mention.is_relation and bool(
        RESTATES.search(mention.gap) or re.search(r"(?::|\bwith\b[\w ]*|,)\s*$", mention.gap)
    )


def _lead(mentions: list[Mention], k: int) -> str:
    sized = k and _is_size(mentions[k - 1])
    return (mentions[k - 1].gap + SLOT if sized else "") + mentions[k].gap


def _tree(mention: Mention) -> s.Node:
    return mention.chain.sides[0].tree


def _is_size(mention: Mention) -> bool:
    return not mention.is_relation and len(_dimensions(_tree(mention))) == 2


def _dimensions(node: s.Node) -> tuple[s.Node, ...]:
    run = factors(node.items[0] if isinstance(node, s.Bracket) and len(node.items) == 1 else node)
    return (run[0], run[2]) if len(run) == 3 and run[1] == s.Operator("times") else ()


def _after(mentions: list[Mention], k: int) -> tuple[str, list[Mention]]:
    """The words that are said of a subject, with the formulas among them, such as its size."""
    text, objects = mentions[k].tail, []
    if not (_VERB.match(text) or _DIRECT.match(text)):
        return "", []
    for following in mentions[k + 1 :]:
        takes = re.search(r"\b(?:rank|rows?|columns?|length|size|dimension|entries|in|diagonal)(?: is| are)?\s*$", text)
        unit = re.match(r"\s*(?:-?\s*(?:dimensional|vector)|-?by-?)", following.tail) or text.endswith(("by-", "by "))
        if _CLAUSE_END.search(text.replace("whose", "")) or following.is_relation:
            break
        if not (takes or unit or _is_size(following)):
            break
        text += SLOT + following.tail
        objects.append(following)
    end = _CLAUSE_END.search(text.replace("whose", "with "))
    text = text[: end.start()] if end else text
    if not end and k + len(objects) + 1 < len(mentions):  # The last words may belong to the next subject.
        cut = re.search(r"(?:,|\band\b|\bwith\b)(?!.*(?:,|\band\b))", text)
        text = text[: cut.start()] if cut and _ADJECTIVES.search(text[cut.start() :]) else text
    return text, objects[: text.count(SLOT)]


def _subjects(mention: Mention) -> list[s.Node]:
    signs = mention.chain.signs
    if mention.statement.arrows or (signs and signs[0].kind not in ("in", "=", ":=", ">", ">=", "!=")):
        return []
    found = (
        node.items if isinstance(node, s.Bracket) and node.open == "{" else (node,) for node in items(_tree(mention))
    )
    return [node for group in found for node in group if not isinstance(node, s.Unreadable | s.Missing | s.Number)]


def _describe(said: Said, node: s.Node, words: str, objects: list[Mention], scope: Scope) -> None:
    run = node if isinstance(node, Run) else None
    subject = run.body if run else node
    slots = dict(zip((found.start() for found in re.finditer(SLOT, words)), objects, strict=False))

    def following(pattern: str) -> s.Node | None:
        found = re.search(rf"(?:{pattern})(?: is| are)?\s*{SLOT}", words)
        return _tree(slots[found.end() - 1]) if found and found.end() - 1 in slots else None

    sizes = _shape(words, objects, following)
    if isinstance(subject, Atom) and sizes is not None and subject.name != "I":
        chain = said.mention.chain
        from_one = [sign.kind for sign in chain.signs] == [">="] and (integer(chain.sides[1].tree) or 0) > 0
        whole = bool(re.search(r"positive integer|natural number", words) or (from_one and "integer" in words))
        spans = (
            ((run.low, run.high),) if run else tuple(scope.spans.get(getattr(i, "name", "")) for i in subject.indices)
        )
        known = scope.declaration(subject)
        stated = said.mention.role == "assume" or any(sizes)
        if stated and not (known and known.section == scope.section):
            said.declarations.append(Declaration(subject, sizes, scope.section, spans, whole, "row vector" in words))
    if isinstance(subject, Atom) and not subject.indices:
        said.definitions += _named(subject, words, following)
        for which in ("rows?", "columns?"):
            if (members := following(which)) is not None:
                _members(said, subject, members, which == "rows?", scope)
    declared = next(iter(said.declarations), None) or (
        scope.declaration(subject) if isinstance(subject, Atom) else None
    )
    matrix = len(declared.sizes) == 2 if declared else any(atom.capital for atom in atoms(subject)) and sizes != ()
    if matrix and not call_at(factors(subject)):
        conditions = list(_of_matrix(subject, words, following("rank"), declared))
    else:
        conditions = list(_of_entries(subject, words))
    said.conditions += conditions
    rest = re.sub(r"non-?zero|orthogonal projection|normali[sz]ed", "", words) if conditions else words
    if _UNREAD.search(rest) and not said.definitions and isinstance(subject, Atom):
        said.unread.add(subject.name)


def _shape(words: str, objects: list[Mention], following: Following) -> tuple[s.Node | None, ...] | None:
    sized = [_dimensions(_tree(mention)) for mention in objects if _is_size(mention)]
    if sized:
        return sized[0]
    if re.search(rf"{SLOT}\s*-?by-?\s*{SLOT}", words):
        return _tree(objects[0]), _tree(objects[1])
    space = following("in")
    if isinstance(space, s.Script) and space.sup and getattr(space.base, "name", "") in ("R", r"\mathbb{R}"):
        return _dimensions(space.sup) or (space.sup,)
    if re.search(r"\bmatri(?:x|ces)\b", words):
        return None, None
    if re.search(r"\bvectors?\b(?! machine)", words) and "support" not in words:
        dimension = _tree(objects[0]) if re.search(rf"{SLOT}\s*-?\s*(?:dimensional|vector)", words) else None
        return (following("length|size|dimension") or dimension,)
    scalar = r"\b(?:scalars?|(?:real|natural|positive|non-?negative) (?:numbers?|reals?|integers?|constants?)|reals)\b"
    scalar += r"|\ban integer\b"
    return () if re.search(scalar, words) or re.fullmatch(r"\s*(?:be|is|are) real\s*", words) else None


def _named(subject: Atom, words: str, following: Following) -> Iterator[Definition]:
    if re.search(r"\bidentity\b", words) and subject.name != "I":
        yield Definition(subject, None, _IDENTITY, firm=True)
    elif re.search(r"all[- ]ones|of (?:all )?ones", words):
        ones = s.Number("1", "bold")
        yield Definition(subject, None, s.Product((ones, _turned(ones))) if "matrix" in words else ones, firm=True)
    elif found := re.search(r"\b(sigmoid|logistic|softmax)(?: function|\s*$)", words):
        name = s.Name("softmax" if found[1] == "softmax" else "sigmoid")
        yield Definition(subject, (Atom("a"),), s.Product((name, bracketed(Atom("a")))), firm=True)
    elif "diagonal" in words and (diagonal := following("entries|diagonal")) is not None:
        listed = s.Bracket("(", items(diagonal), ")") if isinstance(diagonal, s.Listing) else diagonal
        vector = listed.bare if isinstance(listed, Atom) else listed
        yield Definition(subject, None, s.Product((s.Name("diag"), bracketed(vector))), firm=True)


def _members(said: Said, matrix: Atom, members: s.Node, rows: bool, scope: Scope) -> None:
    """ "X has rows x₁ᵀ, …, xₙᵀ" defines each xᵢ."""
    run = next((item for item in items(members) if isinstance(item, Run)), None)
    member, raised = unraised(run.body if run else members)
    if isinstance(member, Atom) and len(member.indices) == 1 and isinstance(member.indices[0], Atom):
        row = s.Script(bracketed(matrix if rows else _turned(matrix)), member.indices[0])
        known = scope.declaration(member)
        lying = rows and not raised and (known.row if known else False)
        said.definitions.append(Definition(member, None, _turned(row) if lying else row, firm=True))


def _turned(node: s.Node) -> s.Node:
    return s.Script(node if isinstance(node, Atom | s.Number) else bracketed(node), None, TOP)


def _of_matrix(matrix: s.Node, words: str, rank: s.Node | None, declared: Declaration | None) -> Iterator[Condition]:
    def says(pattern: str) -> bool:
        return bool(re.search(pattern, words))

    grouped, turned = bracketed(matrix), _turned(matrix)
    if says(r"(?:skew|anti)-?\s?symmetric"):
        yield Holds("=", turned, s.Sum((("-", grouped),)))
    elif says(r"(?<!non-)\bsymmetric|orthogonal projection|gram matrix|kernel matrix|covariance matrix"):
        yield Has(matrix, "symmetric")
    signed = s.Sum((("-", grouped),)) if says(r"(?<!non-)\bnegative[\s-]+(?:semi|def)") else matrix
    if says(r"semi-?\s?definite|\bpsd\b|non-?negative[\s-]definite|semi-positive|(?:gram|kernel|covariance) matrix"):
        yield Has(signed, "semidefinite")
    if says(r"(?<!semi-)(?<!non-)\b(?:positive|negative)[\s-]+definite|\bspd\b"):
        yield Has(signed, "definite")
    if says(r"(?<!non-)\binvertible|non-?singular|\bregular\b"):
        yield Has(matrix, "invertible")
    if says(r"positive determinant"):
        yield Holds(">", s.Product((s.Name("det"), grouped)), _ZERO)
    if says(r"(?<!off-)\bdiagonal\b(?! (?:entr|elem|of))") and not says(
        r"(?:zero|unit|its|the) diagonal(?! matrix)|block"
    ):
        yield Has(matrix, "diagonal")
    rows, columns = declared.sizes if declared else (None, None)
    square = rows is not None and rows == columns
    if says(r"full[\s-]column[\s-]rank|independent columns|columns are (?:linearly )?independent") or (
        rank and rank == columns
    ):
        yield Has(matrix, "full column rank")
    elif says(r"full[\s-]row[\s-]rank|independent rows|rows are (?:linearly )?independent") or (rank and rank == rows):
        yield Has(turned, "full column rank")
    elif says(r"full[\s-]rank"):
        yield Has(matrix, "invertible" if square else "full column rank")
    both = says(r"\b(?:orthogonal|orthonormal|unitary)\b(?! (?:columns|rows|to|proj))") and not says(
        "(?:columns|rows) are"
    )
    if both or says(r"orthonormal columns|columns are orthonormal"):
        yield Holds("=", s.Product((turned, grouped)), _IDENTITY)
    if (both and (square or rows is None)) or says(r"orthonormal rows|rows are orthonormal"):
        yield Holds("=", s.Product((grouped, turned)), _IDENTITY)
    if says(r"idempotent|\bproject(?:ion|or)\b") and (square or says("idempotent|orthogonal")):
        yield Holds("=", s.Product((grouped, grouped)), matrix)
    if says(r"non-?zero(?! \w)"):
        yield Holds("!=", matrix, _ZERO)


def _of_entries(subject: s.Node, words: str) -> Iterator[Condition]:
    def says(pattern: str) -> bool:
        return bool(re.search(pattern, words))

    if says(r"orthonormal") and isinstance(subject, Atom) and len(subject.lower) == 1:
        first, second = (replace(subject, lower=(Atom(letter),)) for letter in "ij")
        yield Holds("=", s.Bracket("<", (first, second), ">"), Atom(r"\delta", "", (), (Atom("i"), Atom("j"))))
    elif says(r"\bunit(?:[\s-]+(?:\w*vectors?|norm|length|normal)|\s*$)|orthonormal"):
        yield Holds("=", s.Bracket("<", (subject, subject), ">"), _ONE)
    if says(r"non-?zero"):
        yield Holds("!=", subject, _ZERO)
    if says(r"definite|integer|class|examples?|label"):
        return
    if says(r"non-?negative"):
        yield Holds(">=", subject, _ZERO)
    elif says(r"(?<!non-)\bpositive\b"):
        yield Holds(">", subject, _ZERO)
    elif says(r"(?<!non-)\bnegative\b(?! (?:log|grad))"):
        yield Holds("<", subject, _ZERO)
