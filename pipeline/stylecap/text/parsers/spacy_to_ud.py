"""From the labels of spaCy's English models (ClearNLP's) to Universal Dependencies v2.

Most labels are only renamed. Three constructions change shape, since UD makes content words the
heads: prepositional phrases, copulas and coordination. Names stay compounds, where UD has `flat`.
"""

from dataclasses import replace

from stylecap.text.trees import Tree

RENAMED = {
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


def to_universal(tree: Tree) -> Tree:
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
    return RENAMED.get(label, label)
