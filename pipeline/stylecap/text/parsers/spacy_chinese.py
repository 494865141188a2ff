"""Between jieba's words and spaCy's Chinese models, which learnt from finer ones."""

from collections.abc import Sequence
from dataclasses import replace

from stylecap.text.chinese.lexicon import parts
from stylecap.text.trees import Tree

RENAMED = {  # as Universal Dependencies v2 has them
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


def treebank_words(words: Sequence[str]) -> list[str]:
    return ["\uff0c" if part == "," else part for word in words for part in parts(word)]


def rejoined(tree: Tree, words: Sequence[str]) -> Tree:
    """From the tree of `treebank_words`: each word takes the place of its highest part."""
    owner = [0, *(n for n, word in enumerate(words, start=1) for _ in parts(word))]
    highest = {owner[number]: tree.tokens[number - 1] for number in reversed(tree.top_down())}
    tokens = (replace(highest[n], form=word, lemma=word) for n, word in enumerate(words, start=1))
    return Tree(
        tuple(
            replace(t, head=owner[t.head], deprel=RENAMED.get(t.deprel, t.deprel)) for t in tokens
        )
    )
