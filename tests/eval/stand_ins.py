"""Stand-ins for Java and for the metrics' models, and small evaluations made with them."""

import sys

import numpy as np

from stylecap.config import EvaluateSettings
from stylecap.eval.evaluate import MetricLoaders, evaluate_captions
from stylecap.store.files import write_json
from stylecap.store.manifest import Caption, style_stem
from stylecap.text.corpus import sentences_by_style
from stylecap.text.ngrams import fit_trigrams

ECHO = "sys.stdout.write(sys.stdin.read())"


def fake_java(folder, tokenizer=ECHO, jar="pass", version="17.0.1"):
    """A `java` whose tokenizer and jars are the given lines of Python."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "fake.py").write_text(
        "import json, sys, time\n"
        f"if '-version' in sys.argv:\n    print('java version \"{version}\"', file=sys.stderr)\n"
        f"elif '-jar' in sys.argv:\n    {jar}\nelse:\n    {tokenizer}\n"
    )
    program = folder / "java"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{folder / "fake.py"}" "$@"\n')
    program.chmod(0o755)
    return str(program)


def unwanted(*_):
    raise AssertionError("no listed metric needs this")


class WordJudge:
    """Gives a style a point for each time that a sentence names it. Factual has half a point."""

    def __init__(self, *styles):
        self.styles = list(styles)

    def log_odds(self, sentences):
        points = [[w.count(s) + (s == "factual") / 2 for s in self.styles] for w in sentences]
        return np.array(points).reshape(len(sentences), len(self.styles))


def manifest(*rows):
    """Captions from (photo, style, text, split)."""
    return [Caption(str(n), *row, "own") for n, row in enumerate(rows)]


def write(folder, style, *captions):
    rows = [{"image_id": f"{n}.jpg", "caption": text} for n, text in enumerate(captions, start=1)]
    write_json(folder / f"{style_stem(style)}.json", rows)


def evaluate(folder, captions, *metrics, skipped=(), judge=None):
    training = sentences_by_style(captions, "train")
    judges = {"cls": judge or (lambda: WordJudge(*training)), "cls_bert": judge or unwanted}
    loaders = MetricLoaders(unwanted, judges, lambda style: fit_trigrams(training[style]))
    settings = EvaluateSettings(metrics=list(metrics))
    return evaluate_captions(folder, captions, skipped, settings, "test", loaders)
