"""Measures the sentence decomposer on FlickrStyle and against SentiCap's sentiment flags.

    python benchmarks/decomposer.py DATA --margins 0 2 2.25 2.5

DATA holds `flickrstyle/`, `flickr8k/` and `senticap/`. Shares are x100, and times are CPU seconds.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from stylecap.config import DataSettings, ParseSettings
from stylecap.data.prepare import prepare_data
from stylecap.memcap.decompose import decompose_sentence
from stylecap.memcap.graphs.parsing import Parser, load_parser, parse_texts
from stylecap.memcap.graphs.trees import Tree
from stylecap.store.files import read_json
from stylecap.store.manifest import FACTUAL, Caption, read_captions
from stylecap.text.classifier import StyleClassifier, train_classifiers
from stylecap.text.corpus import sentences_by_style
from stylecap.text.ngrams import TrigramModel, fit_trigrams
from stylecap.text.words import scored_words, split_words

MARGIN = 2.25
PARSER = ParseSettings(backend="spacy", model="en_core_web_sm")

Figures = dict[str, float]


def flickrstyle_captions(data: Path) -> list[Caption]:
    settings = DataSettings(
        root=str(data),
        sources=["flickrstyle"],
        table=None,
        seed=0,
        val_share=0.1,
        test_share=0.1,
        max_skipped=0.01,
    )
    with tempfile.TemporaryDirectory() as folder:
        prepare_data(settings, Path(folder))
        return read_captions(Path(folder) / "captions.jsonl")


def held_out(
    captions: Sequence[Caption], parser: Parser, margins: Sequence[float], split: str
) -> dict[float, dict[str, Figures]]:
    """For each margin and style: the words cut, and what is called styled before and after."""
    factual = _factual_model(captions)
    with tempfile.TemporaryDirectory() as folder:
        train_classifiers(captions, Path(folder))
        classifier = StyleClassifier.load(Path(folder))

    results: dict[float, dict[str, Figures]] = {margin: {} for margin in margins}
    for style in (FACTUAL, *classifier.styles):
        texts = [c.text for c in captions if c.style == style and c.split == split]
        trees = parse_texts(parser, texts)
        whole = [[word for word in tree.words if word != ","] for tree in trees]
        for margin in margins:
            content = [
                [word for word, cut in zip(t.words, row, strict=True) if not cut and word != ","]
                for t, row in zip(trees, _labels(trees, factual, margin), strict=True)
            ]
            figures = {"words_cut": 100 * (1 - sum(map(len, content)) / sum(map(len, whole)))}
            if style != FACTUAL:
                figures["styled_before"] = 100 * classifier.is_styled(whole, style).mean()
                figures["styled_after"] = 100 * classifier.is_styled(content, style).mean()
            results[margin][style] = figures
    return results


def speed(captions: Sequence[Caption], parser: Parser, margin: float) -> Figures:
    """The time to parse and to prune every stylized sentence."""
    factual = _factual_model(captions)
    start = time.process_time()
    trees = parse_texts(parser, [c.text for c in captions if c.style != FACTUAL])
    parsed = time.process_time()
    _labels(trees, factual, margin)
    pruned = time.process_time()
    return {"sentences": len(trees), "parse": parsed - start, "decompose": pruned - parsed}


def senticap(folder: Path, parser: Parser, margins: Sequence[float]) -> dict[float, Figures]:
    """Word labels of the test sentences. The factual text is that of all the other photos."""
    photos = read_json(folder / "senticap_dataset.json")["images"]
    coco = read_json(folder / "coco_factual_captions.derived.json")
    test = [photo for photo in photos if photo["split"] == "test"]
    names = {photo["filename"] for photo in test}
    others = {image["id"] for image in coco["images"] if image["file_name"] not in names}
    factual = fit_trigrams(
        scored_words(row["caption"]) for row in coco["annotations"] if row["image_id"] in others
    )

    sentences = [
        [
            (word, int(flag))
            for token, flag in zip(row["tokens"], row["word_sentiment"], strict=True)
            for word in split_words(token)
        ]
        for photo in test
        for row in photo["sentences"]
    ]
    trees = parser.parse([[word for word, _ in sentence] for sentence in sentences])
    flags = [flag for sentence in sentences for _, flag in sentence]
    results = {}
    for margin in margins:
        labels = [label for row in _labels(trees, factual, margin) for label in row]
        both = sum(label & flag for label, flag in zip(labels, flags, strict=True))
        results[margin] = {
            "precision": 100 * both / max(1, sum(labels)),
            "recall": 100 * both / sum(flags),
            "flagged": 100 * sum(flags) / len(flags),  # the precision of cutting at random
        }
    return results


def _factual_model(captions: Sequence[Caption]) -> TrigramModel:
    return fit_trigrams(sentences_by_style(captions, "train")[FACTUAL])


def _labels(trees: Sequence[Tree], factual: TrigramModel, margin: float) -> list[list[int]]:
    return [decompose_sentence(tree, factual, margin)[0] for tree in trees]


def main() -> None:
    options = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("data", type=Path)
    options.add_argument("--margins", type=float, nargs="+", default=[MARGIN])
    args = options.parse_args()

    captions, parser = flickrstyle_captions(args.data), load_parser(PARSER)
    results = {
        "flickrstyle_val": held_out(captions, parser, args.margins, "val"),
        "flickrstyle_test": held_out(captions, parser, [MARGIN], "test"),  # never chosen on
        "senticap": senticap(args.data / "senticap", parser, args.margins),
        "seconds": speed(captions, parser, MARGIN),
    }
    rounded = json.loads(json.dumps(results), parse_float=lambda text: round(float(text), 1))
    print(json.dumps(rounded, indent=2))


if __name__ == "__main__":
    main()
