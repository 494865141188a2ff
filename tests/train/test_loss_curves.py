"""Every phase of training against its stored curves, with the `tiny` size's settings on toy data.

After a change that is meant to alter training, rewrite the curves with

    python -m tests.train.test_loss_curves
"""

import json
import re
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest

from stylecap.baselines.train import train_baseline
from stylecap.memcap.decompose import Decomposition
from stylecap.memcap.sentences import TrainingText
from stylecap.memcap.train import RewardModels, finetune_memcap, pretrain_memcap, train_memcap
from stylecap.saco.index import build_object_index
from stylecap.saco.train import IndexFiles, train_saco
from stylecap.text.classifier import fit_classifier
from stylecap.text.corpus import sentences_by_style
from stylecap.text.ngrams import load_language_model, train_language_models
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.words import split_words
from stylecap.train.finetune import finetune_on_cider
from tests import toy

STORED = Path(__file__).with_name("loss_curves.json")
TOLERANCE = {"abs": 1e-3, "rel": 1e-3}

# Dropout's masks come from another generator on each kind of CPU, so the curves do without it.
SHORT = {
    **{f"{method}__network": {"dropout": 0.0} for method in ("saco", "memcap", "baseline")},
    **{phase: {"epochs": 3} for phase in ("saco_train", "baseline_train")},
    **{phase: {"epochs": 3} for phase in ("memcap_pretrain", "memcap_train")},
    **{phase: {"samples": 2} for phase in ("saco_finetune", "memcap_finetune")},
}


def saco_train(data, params, folder):
    files = IndexFiles(*(folder / name for name in ("index", "rows", "last", "mining", "examples")))
    build_object_index(data.captions, data.objects, params.index, files.objects, files.rows)
    run = toy.run(folder / "saco_train")
    # A wider margin between tied triplets keeps a CPU's rounding from choosing among them.
    with patch("stylecap.saco.retrieval.TIE_WEIGHT", 1e-2):
        return train_saco(data.captions, data.grids, files, params.saco, params.saco_train, run)


def saco(data, params, folder):
    network, run = saco_train(data, params, folder), toy.run(folder / "saco_finetune")
    finetune_on_cider(network, data.captions, data.grids, params.saco_finetune, run)


def memcap(data, params, folder):
    captions, corpus = data.captions, decomposed(data.captions)
    run = toy.run(folder / "memcap_pretrain")
    network = pretrain_memcap(corpus, captions, {}, params.memcap, params.memcap_pretrain, run)
    train_memcap(network, corpus, params.memcap_train, toy.run(folder / "memcap_train"))
    train_language_models(captions, folder)
    models = {style: load_language_model(folder, style) for style in network.styles}
    reward_models = RewardModels(fit_classifier(sentences_by_style(captions, "train")), models)
    run = toy.run(folder / "memcap_finetune")
    finetune_memcap(network, corpus, reward_models, params.memcap_finetune, run)


def decomposed(captions):
    """A toy caption starts with six words of content, so the curves need no parser."""
    rows, graphs = [], {}
    for caption in captions:
        words = split_words(caption.text)
        labels = [int(place >= 6) for place in range(len(words))]
        rows.append(Decomposition(caption.id, caption.style, caption.split, words, labels, []))
        graphs[caption.id] = SceneGraph((words[1], words[5]), relations=((0, words[3], 1),))
    return TrainingText(rows, graphs)


def baseline(data, params, folder):
    settings, run = (params.baseline, params.baseline_train), toy.run(folder / "baseline_train")
    train_baseline("updown", data.captions, data.grids, *settings, run)


METHODS = {"saco": saco, "memcap": memcap, "baseline": baseline}


def curves_of(method, data, folder, **changes):
    """The points of every training curve, under names such as `saco_train/caption`."""
    method(data, toy.params(**SHORT, **changes), folder)
    return {
        f"{file.parents[4].name}/{file.stem}": list(map(float, file.read_text().split()[3::2]))
        for file in sorted(folder.glob("*/curves/plots/metrics/train/*.tsv"))
    }


def stored(method):
    curves = json.loads(STORED.read_text())[method]
    return {name: pytest.approx(points, **TOLERANCE) for name, points in curves.items()}


@pytest.mark.parametrize("method", METHODS)
def test_training_follows_the_stored_curves(method, toy_data, tmp_path):
    assert curves_of(METHODS[method], toy_data, tmp_path) == stored(method)


def test_a_weight_that_is_a_tenth_larger_leaves_the_stored_curve(toy_data, tmp_path):
    larger = {"beta": 1.1 * toy.params().saco.beta}
    found = curves_of(saco_train, toy_data, tmp_path, saco=larger)
    assert found["saco_train/loss"] != stored("saco")["saco_train/loss"]


def rewrite():
    with tempfile.TemporaryDirectory() as scratch:
        data = toy.data(Path(scratch))
        curves = {name: curves_of(f, data, data.folder / name) for name, f in METHODS.items()}
    text = json.dumps(curves, indent=2)
    STORED.write_text(
        re.sub(r"\s+(?=[-\d\]])", "", text).replace(",", ", ").replace(" \n", "\n") + "\n"
    )


if __name__ == "__main__":
    rewrite()
