"""A dependency tree as linked words, which the rules walk and rearrange."""

from dataclasses import dataclass, field

from stylecap.text.trees import Tree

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
