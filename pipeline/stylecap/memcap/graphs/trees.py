"""Dependency trees in Universal Dependencies, and their files (CoNLL-U).

Words are numbered from 1, as in CoNLL-U, and 0 stands above the root.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from urllib.parse import quote, unquote

from stylecap.errors import InputError
from stylecap.store.files import atomic


@dataclass(frozen=True, slots=True)
class Token:
    form: str
    lemma: str
    upos: str
    head: int
    deprel: str
    xpos: str = "_"  # the treebank's own tag: Penn's, for English


@dataclass(frozen=True, slots=True)
class Tree:
    """One token for each word, all under one root. A sentence without words has no tokens."""

    tokens: tuple[Token, ...]

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def words(self) -> list[str]:
        return [token.form for token in self.tokens]

    def children(self) -> list[list[int]]:
        """Entry `n` lists the dependents of word `n`, in order; entry 0 holds the root."""
        below: list[list[int]] = [[] for _ in range(len(self) + 1)]
        for number, token in enumerate(self.tokens, start=1):
            below[token.head].append(number)
        return below

    def top_down(self) -> list[int]:
        """The numbers of the words that hang from the root, each after its head."""
        below = self.children()
        order = below[0]
        for number in order:  # grows as it is read
            order += below[number]
        return order

    def lifted(self, wanted: Sequence[bool]) -> "Tree":
        """The tree with every word hung on its nearest wanted ancestor."""
        nearest = {0: 0}  # the word itself, if it is wanted
        for number in self.top_down():
            nearest[number] = (
                number if wanted[number - 1] else nearest[self.tokens[number - 1].head]
            )
        return Tree(tuple(replace(token, head=nearest[token.head]) for token in self.tokens))

    def keep(self, wanted: Sequence[bool]) -> "Tree":
        """The tree of the wanted words, renumbered. An unwanted word takes its subtree with it."""
        if len(wanted) != len(self):
            raise ValueError(f"{len(wanted)} flags for a tree of {len(self)} words")
        kept = {0}
        for number in self.top_down():
            if wanted[number - 1] and self.tokens[number - 1].head in kept:
                kept.add(number)
        renumbered = {old: new for new, old in enumerate(sorted(kept))}
        tokens = (self.tokens[old - 1] for old in renumbered if old)
        return Tree(tuple(replace(token, head=renumbered[token.head]) for token in tokens))


def write_trees(path: Path, trees: Mapping[str, Tree]) -> None:
    """Each id becomes a `sent_id`, which may hold no white space: that is percent-encoded."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        for name, tree in trees.items():
            sent_id = "".join(quote(c) if c.isspace() or c == "%" else c for c in name)
            file.write(f"# sent_id = {sent_id}\n# text = {' '.join(tree.words)}\n")
            for n, t in enumerate(tree.tokens, start=1):
                columns = (n, t.form, t.lemma, t.upos, t.xpos, "_", t.head, t.deprel, "_", "_")
                file.write("\t".join(map(str, columns)) + "\n")
            file.write("\n")


def read_trees(path: Path) -> dict[str, Tree]:
    """Reads any CoNLL-U file whose sentences have a `sent_id`."""
    trees: dict[str, Tree] = {}
    for block in _blocks(path):
        name, tree = _sentence(path, block)
        if name in trees:
            raise InputError(path, f"a second sentence `{name}`", place=f"line {block[0][0]}")
        trees[name] = tree
    return trees


def _blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for blank, lines in groupby(enumerate(file, start=1), lambda line: line[1].isspace()):
                if not blank:
                    yield list(lines)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except UnicodeDecodeError as error:
        raise InputError(path, "not UTF-8 text") from error


def _sentence(path: Path, block: Sequence[tuple[int, str]]) -> tuple[str, Tree]:
    name = None
    tokens: list[Token] = []
    for number, line in block:
        if line.startswith("#"):
            key, _, value = line[1:].partition("=")
            name = unquote(value.strip()) if key.strip() == "sent_id" else name
            continue
        try:
            word, form, lemma, upos, xpos, _, head, deprel, _, _ = line.split("\t")
            if word.isdecimal():  # not a multiword token (1-2) or an empty node (1.1)
                tokens.append(Token(form, lemma, upos, int(head), deprel, xpos))
        except ValueError as error:
            cause = "expected CoNLL-U's 10 columns, with a number in the 7th"
            raise InputError(path, cause, place=f"line {number}") from error
    tree, place = Tree(tuple(tokens)), f"line {block[0][0]}"
    if name is None:
        raise InputError(path, "the sentence has no `sent_id`", place=place)
    if tokens and not _is_tree(tree):
        raise InputError(path, "the heads do not form one tree", place=place)
    return name, tree


def _is_tree(tree: Tree) -> bool:
    heads = [token.head for token in tree.tokens]
    in_range = all(0 <= head <= len(tree) for head in heads)
    return in_range and heads.count(0) == 1 and len(tree.top_down()) == len(tree)
