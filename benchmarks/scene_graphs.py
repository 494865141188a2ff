"""Scores the scene-graph rules on FACTUAL, and the parser's trees on UD English PUD.

    python benchmarks/scene_graphs.py DATA [--split train --limit 3000]

DATA holds `factual_scene_graph/{train,dev}.csv` and `ud/english_pud/en_pud-ud-test.conllu`.
"""

import argparse
import csv
import json
import random
import re
import time
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

import spacy
from spacy.tokens import Doc

from stylecap.config import ParseSettings
from stylecap.eval.content import Tuples, f1, graph_tuples
from stylecap.memcap.graphs.parsing import Parser, load_parser, sentence_graphs
from stylecap.memcap.graphs.spacy_models import find_model
from stylecap.memcap.graphs.trees import read_trees
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.words import split_words

TAGS = {1: ["NOUN"], 2: ["NOUN", "VERB"], 3: ["NOUN", "VERB", "NOUN"]}


def read_factual(path: Path, limit: int | None = None) -> list[tuple[str, Tuples]]:
    """Captions and their tuples. FACTUAL writes an attribute as a relation named `is`."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    if limit and limit < len(rows):
        rows = random.Random(0).sample(rows, limit)
    return [(row["caption"], reference_tuples(row["scene_graph"])) for row in rows]


def reference_tuples(graph: str) -> Tuples:
    tuples: Tuples = set()
    for fact in re.findall(r"\((.*?)\)", graph):
        first, *rest = (part.strip() for part in fact.split(","))
        tuples.add((first,))
        if len(rest) == 1 or rest[:1] == ["is"]:
            tuples.add((first, rest[-1]))
        elif rest:
            tuples |= {(first, " ".join(rest[:-1]), rest[-1]), (rest[-1],)}
    return tuples


@cache
def _english() -> "spacy.Language":
    return spacy.load(find_model("en_core_web_sm"), exclude=["tagger", "parser", "ner", "senter"])


@cache
def _lemma(word: str, tag: str) -> str:
    """spaCy's lemma out of context, taken twice so that a lemma and its forms meet."""
    lemmatizer = _english().get_pipe("lemmatizer")
    for _ in range(2):
        if tag == "VERB" and word in lemmatizer.lookups.get_table("lemma_index")["verb"]:
            break  # "swing" is no participle
        word = lemmatizer.lemmatize(Doc(_english().vocab, words=[word], pos=[tag])[0])[0]
    return word


def lemmatised(tuples: Tuples) -> Tuples:
    return {
        tuple(
            " ".join(_lemma(word, tag) for word in label.lower().split())
            for label, tag in zip(labels, TAGS[len(labels)], strict=True)
        )
        for labels in tuples
    }


def tuple_scores(graphs: Iterable[SceneGraph], references: Iterable[Tuples]) -> dict[str, float]:
    """The mean over captions of the F1 of all tuples, then each kind's F1 over the whole set."""
    pairs = [
        (lemmatised(graph_tuples(graph)), lemmatised(reference))
        for graph, reference in zip(graphs, references, strict=True)
    ]
    scores = {"mean_tuple_f1": fmean(f1(*pair) for pair in pairs)}
    for size, kind in enumerate(("objects", "attributes", "relations"), start=1):
        found, wanted = (
            {(str(n), *t) for n, pair in enumerate(pairs) for t in pair[side] if len(t) == size}
            for side in (0, 1)
        )
        scores[f"{kind}_f1"] = f1(found, wanted)
    return scores


def attachment_scores(parser: Parser, treebank: Path) -> dict[str, float]:
    """UAS and LAS without punctuation or subtypes, on words as the pipeline gives them."""
    gold = [
        tree.keep(
            [t.form == "," or bool(split_words(t.form)) or t.upos != "PUNCT" for t in tree.tokens]
        )
        for tree in read_trees(treebank).values()
    ]
    parsed = parser.parse([[word.lower() for word in tree.words] for tree in gold])
    pairs = [
        (found, wanted)
        for ours, theirs in zip(parsed, gold, strict=True)
        for found, wanted in zip(ours.tokens, theirs.tokens, strict=True)
        if wanted.upos != "PUNCT"
    ]
    heads = [found.head == wanted.head for found, wanted in pairs]
    labels = [f.deprel.partition(":")[0] == w.deprel.partition(":")[0] for f, w in pairs]
    return {"uas": fmean(heads), "las": fmean(map(all, zip(heads, labels, strict=True)))}


def main(arguments: Sequence[str] | None = None) -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("data", type=Path, help="the folder of data sets")
    options.add_argument("--split", choices=["train", "dev"], default="dev")
    options.add_argument("--limit", type=int, help="score a seeded sample of this many captions")
    options.add_argument("--backend", choices=["spacy", "stanza"], default="spacy")
    options.add_argument("--model", default="en_core_web_sm")
    args = options.parse_args(arguments)
    factual = args.data / "factual_scene_graph" / f"{args.split}.csv"
    treebank = args.data / "ud" / "english_pud" / "en_pud-ud-test.conllu"
    for path in (factual, treebank):
        if not path.is_file():
            options.error(f"{path} is missing")

    parser = load_parser(ParseSettings(backend=args.backend, model=args.model))
    texts, references = zip(*read_factual(factual, args.limit), strict=True)
    start = time.process_time()
    graphs = sentence_graphs(parser, texts)
    speed = {"captions_per_cpu_second": round(len(texts) / (time.process_time() - start))}
    scores = tuple_scores(graphs, references) | attachment_scores(parser, treebank)
    rounded = {name: round(score, 3) for name, score in scores.items()}
    print(json.dumps({"captions": len(texts)} | rounded | speed, indent=2))


if __name__ == "__main__":
    main()
