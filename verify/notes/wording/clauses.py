"""The grammar of the clauses that give premises.

    clause     = adverbial* opener? item (joint item)*
    item       = phrase? formula (joint formula)* predicate? (("with" | "such that") item)* quantifier*
    predicate  = copula phrase | "has" possession
    phrase     = determiner? (adjective | noun)* (("of" | "with") possession)*

A formula or a property is *stated* only if its clause is consumed up to a boundary, and no word beside the clause can
take it into its scope. So is what a noun phrase says of the symbol that it introduces. Whatever else is parsed is a
hint.
"""

import re
from typing import get_args

from verify.notes.notation.atoms import factors, free_indices, names, unbracketed
from verify.notes.scope import Lifetime
from verify.notes.syntax import tree as s
from verify.notes.wording import cues
from verify.notes.wording import vocabulary as v
from verify.notes.wording.items import Item, Items
from verify.notes.wording.sentences import SLOT, Mention, Property, Sentence

_MARKUP = re.compile(r"\]\([^()]*\)|\\(?:eq)?ref\{[^}]*\}|[*_`\[\]>~|\"“”]")
_ASIDE = re.compile(r"\((?!\s*(?:for|at|on|in|among|with|where)\b)[^()A-Z]*\)")
_EPITHET = re.compile(rf"([SD] )?\s*\(((?:[a-z -]+, )?(?:(?:{v.ADJECTIVE})(?:,? and |, | )?)+)\)")
_LABEL = re.compile(r"\s*(?:theorem|lemma|proposition|corollary|claim|proof|example|exercise)\b[\w .]{0,8}:")
_ENDORSED = re.compile(r"^[a-z'’ -]*?(?:says|means|requires)(?: that)? (.*?) , (?:and|which) we assume(?: \w+){0,3}$")
_LIMITS = re.compile(r"[,(]? ?(?:(?:on|in|at|for|up to|over|to|among|within|under|where|near|modulo|\w+ly)\b|[A-Z])")
_BOUNDARY = r"(?:^|[,;:(]|\b(?:and|so|then|but|while|whereas))\s*$"


def shortest(*lifetimes: Lifetime) -> Lifetime:
    return min(lifetimes, key=get_args(Lifetime).index)


class Clauses(Items):
    """Reads one sentence. `listed` governs it, if it is an item of a list."""

    def __init__(self, sentence: Sentence, listed: v.Opener | None = None) -> None:
        kinds = "".join(mention.kind for mention in sentence.mentions)
        pieces = _MARKUP.sub("", sentence.text).lower().replace("，", ",").replace("：", ":").split(SLOT)
        pieces += [""] * (len(kinds) + 1 - len(pieces))
        text = "".join(f"{piece} {kind} " for piece, kind in zip(pieces, f"{kinds} ", strict=True))
        text = _EPITHET.sub(lambda x: f"{x[1]} , which is {x[2]} ," if x[1] else f" {x[2]} ", text)
        self._asides = [found for found in _ASIDE.findall(text) if not cues.governs(found)]
        for aside in self._asides:
            text = text.replace(aside, "")
        text = re.sub(r"[—–]|\s--?-?\s", " ; ", re.sub(r"([,;:()])", r" \1 ", _LABEL.sub("", text, count=1)))
        super().__init__(_ENDORSED.sub(r"assume \1", " ".join(text.split()).rstrip(". ")), sentence.mentions)
        self.sentence, self._listed = sentence, listed
        self._before: list[Mention] = []
        """The quantifiers that stand before what they govern."""
        self.parsed: set[Mention] = set()

    def read(self, longest: Lifetime, known: set[str]) -> None:
        """Mark the sentence's mentions. No premise outlives `longest`. Symbols are new unless they are `known`."""
        done, rest, clear = 0, list(self._asides), True
        while self.at < len(self.text):
            start, before = self.at, self.text[done : self.at]
            limit = shortest(longest, *self._adverbials())
            opener, items = self._clause(bool(re.search(_BOUNDARY, before)) or not before.strip())
            if opener is None:
                self.at = start
                self._take(r"\S+")
                continue
            position = self._position(opener, before, items, clear)
            whole = clear = position is not None and self._is_closed(opener, before) and not self.sentence.asks
            self._mark(opener, items, whole, shortest(limit, position or "argument"), before)
            longest = shortest(longest, "case") if opener.role == "case" else longest
            rest.append(before if whole else self.text[done : self.at])
            done = self.at
        self.sentence.rest = re.sub("[A-Z]", " ", " ".join([*rest, self.text[done:]]))
        for at, mention in self._slots.items() if not self.sentence.asks else ():
            new = mention.symbols and mention.symbols.isdisjoint(known) and mention.role in ("", "assume", "given")
            if new and not mention.stated and not cues.governs(self.text[:at].rpartition(";")[2]):
                self._introduction(at, mention, longest)

    def _introduction(self, at: int, mention: Mention, longest: Lifetime) -> None:
        """The noun phrase around a formula, as in "… by an orthogonal matrix Q" and "… has a penalty λ > 0"."""
        starts = [found.start() for found in re.finditer(rf"\b(?:{v.DETERMINERS})\b", self.text[:at])][-1:]
        starts += [found.end() for found in re.finditer(rf"^|[,;:(]|\b(?:{v.FUNCTION_WORDS})\b", self.text[:at])][-1:]
        for start in starts:
            self.at = start
            if (items := self._subjects(v.INTRODUCED, elided=False)) and items[0].mention is mention:
                break
        else:
            return
        phrase, before = items[0].phrases[0], self.text[:start]
        if mention.kind not in "SD":  # Only a bound introduces a symbol; and after "with" or "for", it picks a case.
            picks = not phrase.words and re.search(r"\b(?:with|for|at|on|in|where|among|whose)\s*$", before)
            if picks or mention.kind != "R" or names(*mention.trees[1:]) or mention.chain.signs[0].kind == "=":
                return
            longest = longest if phrase.headed else "argument"
        if not phrase.words and not re.search(r"\b(?:is|are|be|with|where|and)\s*$", before):
            items = [Item(mention)]  # What follows "the Gram matrix of X" may be said of either.
        governed = cues.governs(re.split("[,;:]", self.text[self.at :])[0])
        items[-1].quantifiers += self._quantifiers()
        limited = mention.kind != "D" and any(map(free_indices, mention.trees)) and self._sees(v.PREPOSITION)
        if not governed and not limited:
            mention.properties = []
            self._mark(v.INTRODUCED, items, True, longest, "")

    def _adverbials(self) -> list[Lifetime]:
        found: list[Lifetime] = []
        while lifetime := next((x for words, x in v.ADVERBIALS.items() if self._take(f"(?:, )?(?:{words})")), None):
            found.append(lifetime)
            self._take("[,:]")
        return found

    def _clause(self, at_boundary: bool) -> tuple[v.Opener | None, list[Item]]:
        start = self.at
        for opener in v.OPENERS:
            self.at = start
            if self._take(opener.words):
                self._adverbials()
                self._take("that")
                leading = self._quantifiers() if opener.role == "assume" and self._sees("(?:, )?for") else []
                self._take("[,:]")
                if items := self._items(opener):
                    for item in items:
                        item.quantifiers += leading
                    return opener, items
        self.at = start
        if self._listed and not start and (items := self._items(self._listed)):
            return self._listed, items
        self.at = start
        items = self._items(v.STAND_ALONE) if at_boundary else []
        return (v.STAND_ALONE, items) if items else (None, [])

    def _position(self, opener: v.Opener, before: str, items: list[Item], clear: bool) -> Lifetime | None:
        """How long the words before a clause let it hold; None if they may govern it."""
        words = re.sub(r"^[\s,;:)]*(?:and|then|so|but|while|whereas)?[\s,(]*", "", before)
        indexed = any(free_indices(item.mention.tree) and item.mention.kind != "D" for item in items)
        if opener is v.STAND_ALONE and cues.role_of(before) == "follows":
            return None
        if not words:
            return "page" if clear or not (opener is v.STAND_ALONE or opener.subordinate) else None
        if opener is not v.STAND_ALONE and re.search(r"(?:;|, (?:so|but|while|whereas))\s*$", before):
            return "page"
        if opener.subordinate and re.search(r"[RD](?: holds?)? ?[,(]?\s*$", before):
            return "page" if opener.role != "case" and opener.known == "page" else "step"
        if cues.governs(words):
            return None
        posed = opener.role == "constraint" and re.search(r"[A-Z]|m(?:in|ax)imi|problem|optimi|solv", before)
        if re.search(r"(?:;|, and|[RD] and)\s*$", before) or opener.role == "case" or posed:
            return "page"
        discourse = opener.role == "assume" and re.fullmatch(r"(?:(?!we|can|may|to|you)[a-z]+ ){1,4},?\s*", words)
        if discourse and not re.search(r",\s*$|ly\s*$", words) and not re.match(v.PREPOSITION, words):
            return None  # "Many authors assume …"
        if not indexed and (re.search(r":\s*$", before) or discourse):
            return "page" if not re.match(v.PREPOSITION, words) else "argument"
        if opener.subordinate:  # "Points with αᵢ > 0" picks some points out; "a penalty with λ > 0" picks out none.
            return "argument" if not indexed and (re.search(_BOUNDARY, before) or items[0].phrases[0].words) else None
        set_off = re.search(r"[,:]\s*$", before) or opener.afresh or self.text[len(before) :].startswith(" we")
        adverbial = opener is not v.STAND_ALONE and re.match(v.PREPOSITION, words) and set_off
        return "argument" if adverbial and not indexed else None

    def _is_closed(self, opener: v.Opener, before: str) -> bool:
        """Whether the clause ends here, so that no later word limits it."""
        after = self.text[self.at :].strip(" )")
        if not after or re.match(r"[,;]? ?(?:and|so|then|because|since|hence|thus|as)\b|[;:]|, (?:let|we)\b", after):
            return not re.match(r"\W*(?:\w+ )?(?:only|not|or|except|unless|but|at least)\b", after)
        leading = opener.subordinate and not re.search("[RD]", before)
        if (leading or opener.role == "assume") and after[0] in "RD":
            return True
        if leading and re.match(r"(?:, ?|(?=we|the|let|put|set|define|write))", after):
            return not re.match(r"\W*(?:or|except|unless|but|at least|for some|respectively)\b", after)
        remark = re.match(r", which|\( (?:no|not necessarily)\b", after) and opener is not v.STAND_ALONE
        verb = opener.role == "given" and self.text[self.at - 1] in "RD" and not re.match(v.FUNCTION_WORDS, after)
        apart = (after[0] in ",(" or verb) and not _LIMITS.match(after)
        return bool(remark) or (apart and not cues.governs(re.split("[;:)]", after)[0].replace("that is", "")))

    def _mark(self, opener: v.Opener, items: list[Item], whole: bool, limit: Lifetime, before: str) -> None:
        role = "follows" if opener is v.STAND_ALONE and cues.role_of(before) == "follows" else opener.role
        if not whole and role != "reason" and cues.NEGATION.search(" ".join(before.split()[-5:])):
            role = "waived"
        if all(item.mention.kind == "I" for item in items):
            self._before += [item.mention for item in items] if whole else []
            role = "case" if role == "given" else role
        quantifiers = {mention for item in items for mention in item.quantifiers}
        loose = [m for m in self.sentence.mentions if m not in quantifiers and m not in self._before]
        singled = names(*(m.tree for m in loose if m.kind == "I" and m.order > items[0].mention.order))
        self.parsed |= {item.mention for item in items} | quantifiers
        for mention in quantifiers:
            mention.role, mention.quantifies = "given", True
        for item in items:
            mention = item.mention
            indices = set().union(*map(free_indices, mention.trees))
            mention.quantifiers = [x for x in (*self._before, *item.quantifiers) if names(x.tree) & indices]
            mention.restricted = bool(indices) and (not whole or bool(singled & indices - names(*_trees(mention))))
            mention.role, mention.afresh, mention.asserted = role, opener.afresh and whole, opener is v.STAND_ALONE
            mention.stated = whole and role in cues.SUPPOSING and not mention.restricted
            mention.lifetimes = shortest(opener.new, limit), shortest(opener.known, limit)
            for phrase in item.phrases:
                mention.properties += [known for known in phrase.properties if phrase.sure or known.name in _SHAPING]
                if phrase.unknown or phrase.loaded or (phrase.properties and not phrase.sure):
                    mention.description += f" {phrase.words}"
                elif phrase.words and item.predicated:
                    mention.properties.append(Property("named", (s.Name(phrase.words),)))


_SHAPING = {"size", "row", *v.SHAPES}


def _trees(mention: Mention) -> list[s.Node]:
    return [quantifier.tree for quantifier in mention.quantifiers]


def dimensions(node: s.Node) -> tuple[s.Node, ...]:
    """The two sizes of m × n."""
    run = factors(unbracketed(node))
    return (run[0], run[2]) if len(run) == 3 and run[1] == s.Operator("times") else ()
