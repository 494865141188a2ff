"""Trees written on one line, and random ones."""

from hypothesis import strategies as st

from stylecap.memcap.graphs.trees import Token, Tree


def tree_of(text):
    """From words written as `form/UPOS/head/deprel`, with `=lemma` and `:XPOS` where needed."""
    tokens = []
    for word in text.split():
        name, tags, head, deprel = word.split("/")
        (form, _, lemma), (upos, _, xpos) = name.partition("="), tags.partition(":")
        tokens.append(Token(form, lemma or form, upos, int(head), deprel, xpos or "_"))
    return Tree(tuple(tokens))


def arcs(tree):
    """Each word's relation and head, as `form/deprel/head's form`."""
    forms = ["", *tree.words]
    return [f"{t.form}/{t.deprel}/{forms[t.head]}" for t in tree.tokens]


def is_one_tree(tree):
    """Whether following heads leads every word to the same root."""
    heads = [0, *(token.head for token in tree.tokens)]
    reached = list(range(len(heads)))
    for _ in heads:
        reached = [heads[n] for n in reached]
    return heads[1:].count(0) == 1 and not any(reached)


@st.composite
def random_trees(draw, words, deprels):
    """Any shape at all, over words written as `form/UPOS:XPOS`."""
    order = draw(st.permutations(range(1, draw(st.integers(1, 12)) + 1)))
    arc = {order[0]: "0/root"}
    for n, word in enumerate(order[1:], start=1):
        arc[word] = f"{draw(st.sampled_from(order[:n]))}/{draw(st.sampled_from(deprels.split()))}"
    return tree_of(
        " ".join(f"{draw(st.sampled_from(words.split()))}/{arc[n]}" for n in sorted(arc))
    )
