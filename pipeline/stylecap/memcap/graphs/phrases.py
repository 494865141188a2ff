"""A dependency tree as linked words, and the rules that rearrange it before it is read.

A phrase's grammatical head is not always what it is about: "a group of people" is about people.
`simplify` makes that word the head (Schuster et al. 2015).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stylecap.memcap.graphs import lexicon
from stylecap.memcap.graphs.trees import Tree

NOUNS = ("NOUN", "PROPN")


@dataclass(eq=False)
class Word:
    at: int  # its place in the sentence, from 0
    form: str
    lemma: str
    upos: str
    xpos: str
    deprel: str
    sentence: list["Word"] = field(repr=False)
    head: "Word | None" = field(default=None, repr=False)
    children: list["Word"] = field(default_factory=list, repr=False)

    @property
    def role(self) -> str:
        """The relation without its subtype: `nsubj` for `nsubj:pass`."""
        return self.deprel.partition(":")[0]

    @property
    def is_noun(self) -> bool:
        return self.upos in NOUNS

    @property
    def is_plural(self) -> bool:
        return self.xpos in ("NNS", "NNPS")

    def under(self, *relations: str) -> list["Word"]:
        """Its dependents by these relations, in order. A role stands for all its subtypes."""
        return [w for w in self.children if w.deprel in relations or w.role in relations]

    def beside(self, offset: int) -> "Word | None":
        at = self.at + offset
        return self.sentence[at] if 0 <= at < len(self.sentence) else None

    def ancestors(self) -> list["Word"]:
        """Its head, that word's head, and so on up to the root."""
        chain, word = [], self.head
        while word:
            chain.append(word)
            word = word.head
        return chain

    def attach(self, head: "Word | None", deprel: str | None = None) -> None:
        if self.head:
            self.head.children.remove(self)
        self.head, self.deprel = head, deprel or self.deprel
        if head:
            head.children = sorted([*head.children, self], key=lambda word: word.at)

    def replace(self, ancestor: "Word", demoted: str) -> None:
        """Takes an ancestor's place and dependents. The ancestor then hangs from this word."""
        self.attach(ancestor.head, ancestor.deprel)
        for child in list(ancestor.children):
            child.attach(self)
        ancestor.attach(self, demoted)


def linked_words(tree: Tree) -> list[Word]:
    words: list[Word] = []
    for at, token in enumerate(tree.tokens):
        form, lemma = token.form.lower(), token.lemma.lower()
        words.append(Word(at, form, lemma, token.upos, token.xpos, token.deprel, words))
    for word, token in zip(words, tree.tokens, strict=True):
        if token.head:
            word.attach(words[token.head - 1])
    return words


def simplify(words: Sequence[Word]) -> None:
    for rule in (
        _join_upside_down,
        _join_adverb_and_preposition,
        _join_region_and_prepositions,
        _lower_quantifier,
    ):
        for word in words:
            rule(word)


def preposition(word: Word) -> str:
    """The preposition that introduces a noun, such as "on" or "in front of". Empty if none does."""
    cases = [case for case in word.under("case") if case.xpos != "POS" and case.form != "'s"]
    text = " ".join(part.form for case in cases for part in (case, *case.under("fixed")))
    return lexicon.SAME_PREPOSITION.get(text, text)


def _complement(word: Word, *prepositions: str) -> Word | None:
    """The noun whose preposition comes right after `word`, wherever the parser hung that noun."""
    case = word.beside(1)
    if case and case.role == "case" and case.form in prepositions and case.head is not word:
        return case.head if case.head and case.head.at > case.at else None
    return None


def _absorb(noun: Word, word: Word, demoted: str) -> None:
    """Puts `word` under `noun`, which takes over its dependents, and its place if it hung there."""
    if word in noun.ancestors():
        noun.replace(word, demoted)
        return
    for child in list(word.children):
        child.attach(noun)
    if word.role in ("obl", "nmod") and noun not in word.ancestors():
        noun.attach(word.head, word.deprel)
    word.attach(noun, demoted)


def _join_upside_down(word: Word) -> None:
    down = word.beside(1)
    if word.form == "upside" and down and down.form == "down" and down.role != "case":
        _absorb(word, down, "dep")
        word.form = word.lemma = "upside-down"
        word.deprel = "advmod" if word.role == "compound" else word.deprel


def _join_adverb_and_preposition(word: Word) -> None:
    """In "next to a car", "next to" is the car's preposition."""
    if word.form not in lexicon.PREPOSITION_STARTS or word.role == "case":
        return
    if noun := _complement(word, "to", "of", "from"):
        _absorb(noun, word, "case")
        if noun.role in ("advmod", "amod", "xcomp", "acl", "compound"):
            noun.deprel = "obl"


def _join_region_and_prepositions(word: Word) -> None:
    """In "on the top of a hill", "on top of" is the hill's preposition."""
    if word.form not in lexicon.REGIONS or not preposition(word) or word.under("nmod:poss"):
        return
    if noun := _complement(word, "of"):
        for modifier in word.under("det", "amod", "compound"):
            modifier.deprel = "case" if modifier.form in lexicon.REGIONS else "dep"
        _absorb(noun, word, "case")


def _lower_quantifier(word: Word) -> None:
    """In "a group of people walk", the people walk."""
    counts = word.lemma in lexicon.MEASURES or word.upos == "NUM"
    if (counts or word.lemma in lexicon.AMOUNTS) and (noun := _complement(word, "of")):
        word.sentence[word.at + 1].deprel = "dep"
        for adjective in word.under("amod"):  # a large group is not a group of large people
            adjective.deprel = "dep" if adjective.lemma in lexicon.SIZES else "amod"
        _absorb(noun, word, "nummod" if counts else "det")
