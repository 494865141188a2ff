"""MemCap's sentence decomposer: prunes a dependency tree for as long as it reads more factual.

Each step cuts the subtree with the highest gain, until no gain is positive. What is cut is the
style, and the rest is the content. With the factual language model's perplexity per word:

    gain = ln(perplexity before / perplexity after) - margin * words cut / (words before + 1)

Two things depart from the paper:

- A cut must gain a margin for each word that it takes. The paper's rule (margin 0) takes any gain,
  and so strips even factual captions down to a stock phrase.
- The root and one noun always stay. Subjects, objects and function words go only together with
  their head, so that what remains is still a sentence about the same scene.
"""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stylecap.config import DecomposeSettings
from stylecap.errors import InputError, StylecapError
from stylecap.memcap.graphs.trees import Token, Tree
from stylecap.progress import track
from stylecap.store.files import read_jsonl, write_jsonl
from stylecap.store.manifest import FACTUAL, Caption, Split
from stylecap.text.corpus import require_factual_text
from stylecap.text.ngrams import TrigramModel
from stylecap.text.words import split_words

_NOUNS = {"NOUN", "PROPN"}
_ARGUMENTS = {"nsubj", "obj", "iobj", "expl"}
_FUNCTION_WORDS = {"aux", "case", "cc", "clf", "cop", "det", "fixed", "flat", "mark"}
_DEPENDENT = _ARGUMENTS | _FUNCTION_WORDS | {"compound:prt"}  # these go only with their head


@dataclass(frozen=True)
class PruningStep:
    """One cut of the decomposer."""

    cut: list[int]  # places in the sentence's words, from 0
    before: float  # the perplexity
    after: float


@dataclass(frozen=True)
class Decomposition:
    """A caption with its labels. The stage's file has one a line, in JSON with these keys."""

    id: str
    style: str
    split: Split
    words: list[str]
    labels: list[int]  # 1 for a style word, 0 for a content word
    steps: list[PruningStep]

    @property
    def content_words(self) -> list[str]:
        return [word for word, label in zip(self.words, self.labels, strict=True) if not label]

    @property
    def style_words(self) -> list[str]:
        return [word for word, label in zip(self.words, self.labels, strict=True) if label]


def decompose_captions(
    captions: Sequence[Caption],
    trees: Mapping[str, Tree],
    factual: TrigramModel,
    settings: DecomposeSettings,
) -> list[Decomposition]:
    """The training and validation captions, in their order. Factual ones are all content."""
    require_factual_text(captions)
    rows = []
    for caption in track([c for c in captions if c.split != "test"], "decompose", "captions"):
        words = split_words(caption.text)
        if caption.style == FACTUAL:
            labels, steps = [0] * len(words), list[PruningStep]()
        elif caption.id in trees and trees[caption.id].words == words:
            labels, steps = decompose_sentence(trees[caption.id], factual, settings.margin)
            if settings.labels == "random":
                labels, steps = shuffled_labels(trees[caption.id], labels), []
        else:
            raise StylecapError(f"no tree has the words of caption {caption.id}: parse it again")
        rows.append(Decomposition(caption.id, caption.style, caption.split, words, labels, steps))
    return rows


def decompose_sentence(
    tree: Tree, factual: TrigramModel, margin: float
) -> tuple[list[int], list[PruningStep]]:
    """Each word's label (1 for style), and the cuts that led there."""
    words = tree.words
    scored = {i for i, word in enumerate(words) if word != ","}
    nouns = {i for i, token in enumerate(tree.tokens) if token.upos in _NOUNS}
    branches = [span for t, span in zip(tree.tokens, _subtrees(tree), strict=True) if _may_go(t)]

    kept = set(range(len(words)))
    steps: list[PruningStep] = []
    before = factual.perplexity(words)
    while True:
        best, best_gain = None, 0.0
        for branch in branches:
            cut, rest = kept & branch, kept - branch
            if not cut & scored or not rest & scored or (nouns and not rest & nouns):
                continue
            after = factual.perplexity([words[i] for i in sorted(rest)])
            share = len(cut & scored) / (len(kept & scored) + 1)  # perplexity counts the end
            gain = math.log(before / after) - margin * share
            if gain > best_gain:
                best, best_gain = PruningStep(sorted(cut), before, after), gain
        if best is None:
            return [int(i not in kept) for i in range(len(words))], steps
        steps.append(best)
        kept, before = kept.difference(best.cut), best.after


def shuffled_labels(tree: Tree, labels: Sequence[int]) -> list[int]:
    """Table 3's "w/o P": as many style words, drawn at random from all but the root."""
    places = [i for i, token in enumerate(tree.tokens) if token.head != 0]
    drawn = set(random.Random(" ".join(tree.words)).sample(places, sum(labels)))
    return [int(i in drawn) for i in range(len(tree))]


def write_decompositions(path: Path, rows: Iterable[Decomposition]) -> None:
    """Perplexities are rounded: they are only for reading, and last digits vary by machine."""

    def step(s: PruningStep) -> dict[str, object]:
        return {"cut": s.cut, "before": round(s.before, 2), "after": round(s.after, 2)}

    write_jsonl(path, (vars(row) | {"steps": [step(s) for s in row.steps]} for row in rows))


def read_decompositions(path: Path) -> list[Decomposition]:
    rows = []
    for number, record in read_jsonl(path):
        try:
            row = Decomposition(
                **record | {"steps": [PruningStep(**step) for step in record["steps"]]}
            )
            labelled = len(row.labels) == len(row.words) and set(row.labels) <= {0, 1}
        except (TypeError, KeyError) as error:
            cause = f"expected the keys {', '.join(Decomposition.__dataclass_fields__)}"
            raise InputError(path, cause, place=f"line {number}") from error
        if not labelled:
            raise InputError(path, "expected a 0 or a 1 for each word", place=f"line {number}")
        rows.append(row)
    return rows


def _may_go(token: Token) -> bool:
    """Whether a word may be cut while its head stays."""
    relations = {token.deprel, token.deprel.partition(":")[0]}
    return token.head != 0 and not relations & _DEPENDENT


def _subtrees(tree: Tree) -> list[set[int]]:
    """For each word, its own place and those of all the words below it."""
    spans = [{i} for i in range(len(tree))]
    for number in reversed(tree.top_down()):
        if head := tree.tokens[number - 1].head:
            spans[head - 1] |= spans[number - 1]
    return spans
