"""The grammar of lists of formulas, each with its phrases and quantifiers. See clauses.py."""

import re
from dataclasses import dataclass, field

from verify.notes.notation.atoms import free_indices, names
from verify.notes.wording import cues
from verify.notes.wording import vocabulary as v
from verify.notes.wording.phrases import Phrase, Phrases
from verify.notes.wording.sentences import Mention, Property


@dataclass
class Item:
    mention: Mention
    phrases: list[Phrase] = field(default_factory=list)
    quantifiers: list[Mention] = field(default_factory=list)
    predicated: bool = False


class Items(Phrases):
    def _items(self, opener: v.Opener) -> list[Item]:
        found: list[Item] = []
        unquantified = 0
        while True:
            start = self.at
            joint = self._take(r", and|and|,|;") if found else ""
            items = self._item(opener, elided=bool(found) or opener is not v.STAND_ALONE) if joint or not found else []
            if not items or (found and not self._belongs(opener, joint, found[-1], items)):
                self.at = start
                return found
            found += items
            if quantifiers := self._quantifiers():
                for item in found[unquantified:]:
                    item.quantifiers += quantifiers
                unquantified = len(found)
            found += self._restatement(opener, found[-1])

    def _belongs(self, opener: v.Opener, joint: str, last: Item, items: list[Item]) -> bool:
        """Whether more items go on with the list, and are not the main clause that it leads up to."""
        first = items[0].mention
        if first.formula is last.mention.formula:
            return first.statement.row == last.mention.statement.row or opener.role in ("assume", "constraint")
        declares = all(item.mention.kind in "DI" for item in items)
        if opener is v.STAND_ALONE:
            return declares or items[-1].predicated
        if "and" in joint or declares:
            return True
        return not first.formula.display and (not opener.subordinate or self._sees(r"(?:, )?and [A-Z]|, [RD]"))

    def _restatement(self, opener: v.Opener, last: Item) -> list[Item]:
        """In "let x lie on the margin, that is, R", the formula says what the words mean."""
        start = self.at
        vague = any(phrase.unknown for phrase in last.phrases) or not self._sees("[,(]? ?(?:so|:)")
        if last.predicated and vague and self._take(rf"[,(]? ?(?:{v.RESTATES})(?: ,)?|\(") and self._sees("[RD]"):
            for phrase in last.phrases:
                phrase.unknown = False
            return self._items(opener if opener is not v.STAND_ALONE else v.RESTATED)
        self.at = start
        return []

    def _quantifiers(self) -> list[Mention]:
        found: list[Mention] = []
        while True:
            start = self.at
            self._take(r"[,;(]" + (r"(?: and)?|and" if found else ""))
            universal = self._take(v.EVERY)
            if universal and self._sees("[,;:]|$"):
                return found
            self._take(r"for|whenever|when|if|where|with|such that")
            mention = self._formula("IS" if universal or (found and not found[-1].is_relation) else "I")
            if mention is None or (not mention.is_relation and not _is_letters(mention)):
                self.at = start
                return found
            found.append(mention)
            self._take(r"\)")

    def _item(self, opener: v.Opener, elided: bool) -> list[Item]:
        start = self.at
        for form in (self._subjects, self._parts, self._named_set, self._spelt_out):
            self.at = start
            items = form(opener, elided)
            if items and (opener is not v.STAND_ALONE or elided or items[0].predicated or self._is_alone(items)):
                return items
        self.at = start
        return []

    def _is_alone(self, items: list[Item]) -> bool:
        """A declaration needs no verb, as in "Labels: y ∈ {−1, 1}"."""
        return all(item.mention.kind == "D" for item in items)

    def _subject(self) -> Item | None:
        start = self.at
        each = self._take(r"each|every|all(?: the)?|both")
        phrase = self._phrase(tails=False)
        plain = not phrase.words or (phrase.headed and (not phrase.unknown or re.match(v.DETERMINERS, phrase.words)))
        titled = self.text[:start].endswith("with") and len(phrase.words.split()) < 4 and not cues.governs(phrase.words)
        mention = self._formula("SDRI" if plain else "R") if plain or titled else None
        if mention is None or (each and each != "both" and not free_indices(mention.tree)):
            self.at = start
            return None
        phrase.unknown &= not mention.is_relation or mention.kind == "D"
        return Item(mention, [phrase])

    def _subjects(self, opener: v.Opener, elided: bool) -> list[Item]:
        first = self._subject()
        if first is None:
            return []
        group, joints, alone = [first], list[str](), self.at
        while (joint := self._take(r", and|and|,")) and (item := self._subject()) and not item.mention.formula.display:
            group, joints = [*group, item], [*joints, joint]
            if not self._sees(r",|and"):
                break
        bare = not any(item.mention.is_relation for item in group)
        start = self.at
        phrases = self._predicate(opener, elided)
        plural = re.match(r"\s*(?:both |all )?(?:to be|be|are|have)\b(?! an? )", self.text[start:])
        shared = len(group) > 1 and phrases and plural and "and" in joints[-1] and (bare or joints == ["and"])
        if not shared and not phrases and bare and joints[-1:] == ["and"] and first.phrases[0].words.endswith("s"):
            self.at, shared = start, True  # "Two positive reals a and b".
            for item in group[1:]:
                item.phrases = item.phrases if item.phrases[0].words else [*first.phrases]
        if not shared:
            group, self.at = [first], alone
            phrases = self._predicate(opener, elided)
        for item in group:
            item.phrases += phrases
            item.predicated = bool(phrases)
        if len(group) == 2 and phrases and phrases[0].properties[-1:] == [Property("orthogonal")]:
            first.phrases = [*first.phrases, Phrase([Property("beside", (group[1].mention.tree,))])]
        for k, item in enumerate(group):
            if any(
                x.name in ("independent", "uncorrelated", "iid") for phrase in item.phrases for x in phrase.properties
            ):
                fellows = tuple(x for other in group[k + 1 :] for x in other.mention.subjects)
                item.phrases = [*item.phrases, Phrase([Property("fellows", fellows)])]
        while True:
            start = self.at
            link = self._take(f"{v.FACTORISED}|{v.LINKS}")
            more = self._item(opener, elided=True) if link and not self._sees("I") else []
            if not more:
                self.at = start
                return group
            for item in (group[-1], *more) if not re.search("with|where", link) else ():
                item.predicated = True
            more[0].phrases += [Phrase([Property("svd")])] if re.search("svd|singular", link) else []
            group += more

    def _parts(self, opener: v.Opener, elided: bool) -> list[Item]:
        parts = self._take(v.PARTS).replace("entry", "entries").split()[-2:-1]
        item = self._subject() if parts else None
        if item is None or not (owned := self._of_parts(parts[0])):
            return []
        return [Item(item.mention, [*item.phrases, Phrase(owned)], predicated=True)]

    def _named_set(self, opener: v.Opener, elided: bool) -> list[Item]:
        """ "The labels are y ∈ {−1, 1}": whatever they are called, the formula says it all."""
        words = self._take(r"(?:[a-z-]+ ){1,7}?(?:is|are|be|as|:)(?= D)")
        clear = words and not cues.governs(words) and not cues.role_of(words.removesuffix("as"))
        mention = self._formula("D") if clear else None
        return [Item(mention, predicated=True)] if mention else []

    def _spelt_out(self, opener: v.Opener, elided: bool) -> list[Item]:
        """ "Assume that the data are centred, that is, R"."""
        spoken = self._take(rf"[a-z][a-z -]*? (?:(?:[,(] )?(?:{v.RESTATES})(?: ,)?|[(,])(?= [RD])")
        words = re.sub(v.RESTATES, "", spoken)
        plain = spoken and opener.role == "assume" and not cues.governs(words) and not cues.has_cue("follows", words)
        return self._item(opener, True) if plain else []


def _is_letters(mention: Mention) -> bool:
    return all(len(name) == 1 and name.islower() for name in names(mention.tree)) and not free_indices(mention.tree)
