"""The grammar of what is said of one symbol: noun phrases and predicates. See clauses.py."""

import re
from dataclasses import dataclass, field
from functools import cache

from verify.notes.syntax import tree as s
from verify.notes.wording import cues
from verify.notes.wording import vocabulary as v
from verify.notes.wording.sentences import Mention, Property


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\s*(?:{pattern})(?:(?<![a-z])|(?![a-z'’-]))")


@dataclass
class Phrase:
    properties: list[Property] = field(default_factory=list)
    words: str = ""
    unknown: bool = False
    loaded: bool = False
    headed: bool = False
    """Whether its last word is a known one."""
    sure: bool = True
    """Whether no unknown word can change what its adjectives mean."""


class Phrases:
    """A cursor in a sentence, whose formulas stand in its text as capitals."""

    def __init__(self, text: str, mentions: list[Mention]) -> None:
        self.text, self.at = text, 0
        self.averages = False
        """Whether the page takes expectations. Elsewhere "zero mean" and "independent" are said of data."""
        self._slots = dict(zip((found.start() for found in re.finditer("[A-Z]", text)), mentions, strict=False))

    def _take(self, pattern: str) -> str:
        found = _compiled(pattern).match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found[0].strip() if found else ""

    def _sees(self, pattern: str) -> bool:
        return bool(_compiled(pattern).match(self.text, self.at))

    def _formula(self, kinds: str) -> Mention | None:
        return self._slots[self.at - 1] if self._take(f"[{kinds}]") else None

    def _property(self, table: dict[str, str]) -> Property | None:
        start = self.at
        if self.averages:
            table = {**(v.RANDOM if table is v.ADJECTIVES else v.MOMENTS if table is v.POSSESSIONS else {}), **table}
        name = next((name for name, pattern in table.items() if self._take(pattern)), None)
        objects = (mention.tree for at, mention in self._slots.items() if start <= at < self.at)
        return Property(name, tuple(objects)) if name else None

    def _phrase(self, tails: bool) -> Phrase:
        phrase, start, fragile = Phrase(), self.at, False
        adjective = "|".join((v.ADJECTIVE, *(v.RANDOM.values() if self.averages else ())))
        self._take(v.DETERMINERS)
        while True:
            at = self.at
            if (phrase.properties or phrase.headed) and self._take(r", and|and|,") and not self._sees(adjective):
                self.at = at
                break
            if known := self._property(v.ADJECTIVES):
                phrase.sure &= not phrase.unknown or known.name == "size"
                fragile |= known.name in v.FRAGILE
            elif (known := self._property(v.SHAPES)) or self._take(v.QUANTITIES):
                pass
            elif (thing := self._take(v.THINGS)) or self._take(v.LOADED):
                phrase.loaded |= not thing
                phrase.sure &= not fragile
            elif not self._sees(v.FUNCTION_WORDS) and (word := self._take(r"[^\W\dA-Z][^\sA-Z]*")):
                phrase.unknown, phrase.headed = True, False
                phrase.sure &= not fragile and not cues.governs(word)
                continue
            else:
                break
            phrase.properties += [known] if known else []
            phrase.headed = True
        phrase.sure &= phrase.headed
        if tails and self.at > start:
            self._tails(phrase)
        phrase.words = self.text[start : self.at].strip()
        return phrase

    def _tails(self, phrase: Phrase) -> None:
        while True:
            start = self.at
            owned = self._possessions() if self._take(r"of|with|having") else []
            if owned := owned or (self._of_parts(self._take(r"[a-z]+")) if self._take(r"whose") else []):
                phrase.properties += owned
            elif self._take(v.DEPENDING):
                pass
            elif self._take("in S") and isinstance(space := self._slots[self.at - 1].tree, s.Script) and space.sup:
                phrase.properties.append(Property("size", (space.sup,)))
            else:
                self.at = start
                noun = any(known.name in v.SHAPES for known in phrase.properties) or not phrase.properties
                words = self._take(r"of(?: (?!and|with|such|for|where|when|if)(?:[a-z'’-]+|S))+") if noun else ""
                if not words or cues.governs(words):
                    self.at = start
                    return
                known = (re.fullmatch(f"of|{v.DETERMINERS}|{v.QUANTITIES}|{v.THINGS}", word) for word in words.split())
                phrase.unknown |= not all(known)

    def _possessions(self) -> list[Property]:
        found: list[Property] = []
        start = self.at
        while owned := self._property(v.POSSESSIONS):
            found.append(owned)
            start = self.at
            self._take(", and|and|,(?= (?:left|right) singular)")
        self.at = start
        return found

    def _of_parts(self, parts: str) -> list[Property]:
        """ "The columns are orthonormal" says what "orthonormal columns" does."""
        start = self.at
        words = self._take(r"(?:the [a-z ]{0,30})?S|(?:linearly |strictly )?[a-z-]+") if self._take(v.COPULA) else ""
        objects = tuple(mention.tree for at, mention in self._slots.items() if start <= at < self.at)
        said = f"{parts} S" if objects else f"{words} {parts}"
        return [Property(name, objects) for name, pattern in v.POSSESSIONS.items() if re.fullmatch(pattern, said)]

    def _predicate(self, opener: v.Opener, elided: bool) -> list[Phrase]:
        start = self.at
        if opener is v.INTRODUCED and not self._sees("with|of|having"):
            return self._further(opener)
        self._take(r"(?:, )?(?:both|all|each)(?: of them)?|, R ,(?= (?:be|have) )")
        has = self._take(rf"(?:{v.TAKEN} )?(?:to )?ha(?:s|ve|ving)|(?:(?:is|are|be) )?of|with")
        if has and (owned := self._possessions()):
            return [Phrase(owned), *self._further(opener)]
        self.at = start
        lies = self._take(r"(?:takes?|taking)(?: its| their)? values in|(?:lies?|lives?|is|are|be) in|belongs? to")
        if lies and (space := self._formula("S")):
            return [Phrase([Property("in", (space.tree,))]), *self._further(opener)]
        self.at = start
        elided |= bool(self._take(r"(?:, )?(?:both|all|each)(?: of them)?"))
        verb = self._take(v.COPULA) or (elided and self._take("as"))
        if verb and (values := self._property(v.VALUES)):
            return [Phrase([values])]
        phrase = self._phrase(tails=True) if verb or elided else Phrase()
        if phrase.words and (verb or (phrase.properties and not self._sees("[A-Z]"))):
            self._take(r"too|as well")
            return [phrase, *self._further(opener)] if "S" not in phrase.words or self._sees("(?:, )?and") else [phrase]
        self.at = start
        words = self._take(rf"(?!{v.FACTORISED}|{v.LINKS}|and|for|whose)[a-z][^,;:A-Z]*?(?= ?(?:[,;:]|$|and [a-zA-Z]))")
        spelt = self._sees(rf"[,(]? ?(?:{v.RESTATES})(?: ,)? R") and not self._sees("[,(]? ?(?:so|:)")
        verb_phrase = words and self.text[start - 1] != "R" and not re.match(v.PREPOSITION, words)
        if verb_phrase and (opener.role == "assume" or spelt) and not cues.governs(words):
            return [Phrase(words=words, unknown=True)]
        self.at = start
        return self._further(opener) if not self._sees("(?:, )?and") else []

    def _further(self, opener: v.Opener) -> list[Phrase]:
        """More that is said of the same subject: "… and has full rank"."""
        start = self.at
        joined = self._take(r"(?:, )?and(?: (?:it|they))?") and self._sees(rf"ha(?:s|ve)|of|{v.COPULA}")
        if joined and opener is not v.INTRODUCED and (phrases := self._predicate(opener, elided=False)):
            return phrases
        self.at = start
        if self._take(r"(?:, )?whose") and (owned := self._of_parts(self._take(r"[a-z]+"))):
            return [Phrase(owned)]
        self.at = start
        phrases = self._predicate(v.STAND_ALONE, True) if self._take(rf"{v.RELATIVE}|,(?= (?:an?|the) )") else []
        if phrases and all(phrase.properties and phrase.sure for phrase in phrases) and self._sees("[,;:)]|$|and"):
            self._take(r",(?= (?:and|be|is|are)\b)")
            return phrases + (self._predicate(opener, False) if opener.role == "assume" else [])
        self.at = start
        return []
