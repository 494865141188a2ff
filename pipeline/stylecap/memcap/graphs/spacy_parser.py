"""spaCy behind the `Parser` interface, with its trees converted to Universal Dependencies v2.

The English models use ClearNLP's labels, and the Chinese ones learnt from finer words than jieba's.
"""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import spacy
from spacy.tokens import Doc

from stylecap.errors import UnavailableError
from stylecap.memcap.graphs.chinese import parts
from stylecap.memcap.graphs.spacy_models import find_model
from stylecap.memcap.graphs.trees import Token, Tree

# spaCy's labels, and what UD calls them.
CHINESE_LABELS = {
    "advcl:loc": "advcl",
    "advmod:loc": "obl",
    "amod:ordmod": "amod",
    "aux:ba": "case",
    "auxpass": "aux:pass",
    "compound:nn": "compound",
    "dobj": "obj",
    "mark:clf": "clf",
    "name": "flat:name",
    "neg": "advmod",
    "nmod:assmod": "nmod",
    "nmod:prep": "obl",
    "nsubjpass": "nsubj:pass",
}
ENGLISH_LABELS = {
    "acomp": "xcomp",
    "agent": "obl",
    "attr": "xcomp",
    "auxpass": "aux:pass",
    "csubjpass": "csubj:pass",
    "dative": "iobj",
    "dobj": "obj",
    "intj": "discourse",
    "meta": "dep",
    "neg": "advmod",
    "npadvmod": "obl:unmarked",
    "nsubjpass": "nsubj:pass",
    "oprd": "xcomp",
    "pcomp": "advcl",
    "pobj": "obl",
    "poss": "nmod:poss",
    "preconj": "cc:preconj",
    "predet": "det:predet",
    "prep": "advmod",  # one that has no object
    "prt": "compound:prt",
    "quantmod": "advmod",
    "relcl": "acl:relcl",
}
NOMINAL = {"NOUN", "PROPN", "PRON", "NUM", "DET", "SYM"}
UNUSED_PIPES = ["tokenizer", "ner", "senter"]


class SpacyParser:
    def __init__(self, model: str) -> None:
        self.folder = find_model(model)
        try:
            # Sentences come as words, and the Chinese models' own tokenizer needs another package.
            config = {"nlp.tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}
            self.nlp = spacy.load(self.folder, exclude=UNUSED_PIPES, config=config)
        except Exception as error:  # a damaged file fails in whichever library reads it
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise UnavailableError(
                f"parse.model: cannot load a spaCy model from {self.folder}. If it is damaged, "
                f"delete it. spaCy said: {cause}"
            ) from error
        if not self.nlp.has_pipe("parser"):
            raise UnavailableError(f"parse.model: the spaCy model `{model}` has no parser")

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Tree]:
        if self.nlp.lang != "zh":
            return self._trees(sentences, ".")
        trees = self._trees(list(map(treebank_words, sentences)), "\u3002")
        return list(map(rejoined, trees, sentences))

    def _trees(self, sentences: Sequence[Sequence[str]], stop: str) -> list[Tree]:
        docs = self.nlp.pipe((self._doc(s, stop) for s in sentences if s), batch_size=128)
        return [self._tree(words, next(docs)) if words else Tree(()) for words in sentences]

    def save(self, folder: Path) -> None:
        if folder.resolve() != self.folder.resolve():
            shutil.copytree(self.folder, folder, dirs_exist_ok=True)

    def _doc(self, words: Sequence[str], stop: str) -> Doc:
        """One sentence, ending in a full stop like those that the model learnt from."""
        starts: list[bool | int | None] = [True, *[False] * len(words)]
        return Doc(self.nlp.vocab, words=[*words, stop], sent_starts=starts)

    def _tree(self, words: Sequence[str], doc: Doc) -> Tree:
        tokens = []
        for word, found in zip(words, doc, strict=False):
            head = 0 if found.head.i in (found.i, len(words)) else found.head.i + 1
            lemma, upos, xpos = found.lemma_.lower() or word, found.pos_ or "X", found.tag_ or "_"
            tokens.append(Token(word, lemma, upos, head, found.dep_ or "dep", xpos))
        tree = _single_root(tokens)
        return to_universal(tree) if self.nlp.lang == "en" else tree


def _single_root(tokens: list[Token]) -> Tree:
    """spaCy may leave several words without a head: the first one takes the others."""
    root, *others = (i for i, token in enumerate(tokens) if token.head == 0)
    tokens[root] = replace(tokens[root], deprel="root")
    for i in others:
        tokens[i] = replace(tokens[i], head=root + 1, deprel="dep")
    return Tree(tuple(tokens))


def to_universal(tree: Tree) -> Tree:
    """Converts an English tree. Most labels are only renamed, and names stay compounds.

    Prepositional phrases, copulas and coordination change shape, since UD makes content words the
    heads.
    """
    arcs = _Arcs(tree)
    bottom_up = tree.top_down()[::-1]
    for word in bottom_up:
        _lower_preposition(arcs, word)
    for word in bottom_up:
        if tree.tokens[word - 1].lemma == "be":
            _lower_copula(arcs, word)
    _flatten_coordination(arcs)
    return Tree(
        tuple(
            replace(token, head=arcs.head[n], deprel=_label(arcs, n), upos=arcs.upos[n])
            for n, token in enumerate(tree.tokens, start=1)
        )
    )


class _Arcs:
    """A tree that can be edited. Every list is indexed by word number."""

    def __init__(self, tree: Tree) -> None:
        self.head = [-1, *(token.head for token in tree.tokens)]
        self.label = ["", *(token.deprel for token in tree.tokens)]
        # spaCy's nmod stands before its noun; from here on the label means what it does in UD.
        self.label = ["compound" if label == "nmod" else label for label in self.label]
        self.upos = ["", *(token.upos for token in tree.tokens)]

    def under(self, word: int, *labels: str) -> list[int]:
        found = [n for n, head in enumerate(self.head) if head == word]
        return [n for n in found if self.label[n] in labels] if labels else found

    def promote(self, child: int, label: str, demoted: str) -> None:
        """The child takes its head's place and dependents, and the head goes under it."""
        parent = self.head[child]
        for sibling in self.under(parent):
            self.head[sibling] = child
        self.head[child], self.label[child] = self.head[parent], label
        self.head[parent], self.label[parent] = child, demoted


def _lower_preposition(arcs: _Arcs, word: int) -> None:
    """dog -> on -> grass becomes dog -> grass -> on. Both words of "out of" end under the noun."""
    objects, clauses = arcs.under(word, "pobj"), arcs.under(word, "pcomp")
    if not objects and not clauses and arcs.upos[word] == "ADP":
        objects = [n for n in arcs.under(word, "obl", "nmod") if n > word]
    on_noun = arcs.upos[arcs.head[word]] in NOMINAL
    if objects:
        inner, label, demoted = objects[0], "nmod" if on_noun else "obl", "case"
    elif clauses and arcs.under(clauses[0], "case"):  # "from behind a tree"
        inner, label, demoted = clauses[0], "nmod" if on_noun else "obl", "case"
    elif clauses:
        inner, label, demoted = clauses[0], "acl" if on_noun else "advcl", "mark"
    else:
        return
    keeps_role = arcs.label[word] in ("root", "conj", "pcomp")
    arcs.promote(inner, arcs.label[word] if keeps_role else label, demoted)


def _lower_copula(arcs: _Arcs, be: int) -> None:
    """is -> (dog, brown) becomes brown -> (dog, is). In "there is a dog", the verb stays."""
    if arcs.under(be, "expl"):
        arcs.upos[be] = "VERB"
        for subject in arcs.under(be, "attr"):
            arcs.label[subject] = "nsubj"
        return
    places = [n for label in ("obl", "advmod") for n in arcs.under(be, label) if n > be]
    if predicates := arcs.under(be, "attr", "acomp")[-1:] or places:
        arcs.promote(predicates[0], arcs.label[be], "cop")
        arcs.upos[be] = "AUX"


def _flatten_coordination(arcs: _Arcs) -> None:
    """All conjuncts hang from the first, and "and" or a comma from the conjunct after it."""
    for word, label in enumerate(arcs.label):
        if label in ("cc", "punct"):
            later = [n for n in arcs.under(arcs.head[word], "conj") if n > word > arcs.head[word]]
            arcs.head[word] = later[0] if later else arcs.head[word]
    for word, label in enumerate(arcs.label):
        while label == "conj" and arcs.label[arcs.head[word]] == "conj":
            arcs.head[word] = arcs.head[arcs.head[word]]


def _label(arcs: _Arcs, word: int) -> str:
    label = arcs.label[word]
    if label == "aux" and arcs.upos[word] == "PART":  # the "to" of an infinitive
        return "mark"
    return ENGLISH_LABELS.get(label, label)


def treebank_words(words: Sequence[str]) -> list[str]:
    """jieba's words, divided as the Chinese models expect them."""
    return ["\uff0c" if part == "," else part for word in words for part in parts(word)]


def rejoined(tree: Tree, words: Sequence[str]) -> Tree:
    """From the tree of `treebank_words`: each word takes the place of its highest part."""
    owner = [0, *(n for n, word in enumerate(words, start=1) for _ in parts(word))]
    highest = {owner[number]: tree.tokens[number - 1] for number in reversed(tree.top_down())}
    tokens = (replace(highest[n], form=word, lemma=word) for n, word in enumerate(words, start=1))
    return Tree(
        tuple(
            replace(t, head=owner[t.head], deprel=CHINESE_LABELS.get(t.deprel, t.deprel))
            for t in tokens
        )
    )
