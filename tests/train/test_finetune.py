from dataclasses import replace

import numpy as np
import pytest
import torch

from stylecap.saco.model import Saco
from stylecap.store.manifest import Request
from stylecap.text.classifier import fit_classifier
from stylecap.text.corpus import sentences_by_style
from stylecap.train.finetune import CiderFinetuning, finetune_on_cider
from stylecap.train.validation import stylized_validation
from tests import toy
from tests.saco.test_learning import trained

NO_CONTRAST = {"alpha": 0, "beta": 0}


def curve(folder, name):
    return list(map(float, (folder / f"curves/plots/metrics/{name}.tsv").read_text().split()[3::2]))


def mostly_plain(captions):
    """Three photos in five lose their stylized endings, so greedy captions learn to omit them."""
    return [
        replace(c, text=" ".join(c.text.replace(",", "").split()[:6]))
        if int(c.image[:2]) % 5 < 3
        else c
        for c in captions
    ]


def test_fine_tuning_raises_cider_on_training_and_on_validation(toy_data, tmp_path):
    network = trained(toy_data, tmp_path, 12, mostly_plain(toy_data.captions), saco=NO_CONTRAST)
    run = toy.run(tmp_path)
    validation = stylized_validation(toy_data.captions, network.styles, run.settings.val_size)

    @torch.no_grad()
    def held_out_cider():
        return validation(lambda some: network.read(some, toy_data.grids.of(some))).score

    before = held_out_cider()
    changes = {"epochs": 4, "learning_rate": 0.002, "samples": 5, "baseline": "mean"}
    settings = toy.params(saco_finetune=changes | {"batch_size": 16}).saco_finetune
    finetune_on_cider(network, toy_data.captions, toy_data.grids, settings, run)
    rewards, validated = curve(tmp_path, "train/cider"), curve(tmp_path, "val/cider")
    assert sum(rewards[-4:]) > 1.2 * sum(rewards[:4])
    assert held_out_cider() > 1.2 * before
    assert (before, held_out_cider()) == pytest.approx((validated[0], max(validated)), abs=1e-3)


def test_the_style_reward_pays_for_ones_own_style_and_counts_in_validation(toy_data):
    network = Saco.untrained(toy.params().saco.network, toy_data.captions, toy_data.grids).eval()
    classifier = fit_classifier(sentences_by_style(toy_data.captions, "train"))
    settings = toy.params(saco_finetune={"style_reward": 0.3}).saco_finetune
    task = CiderFinetuning(network, toy_data.captions, toy_data.grids, settings, 9, classifier)
    asked = [Request("00.jpg", style) for style in ("romantic", "humorous", "factual")]
    reward, fond = task.rewards["cls"], "a dog is on the hill" + toy.ENDINGS["romantic"]
    assert (reward.weight, reward.score(asked, [fond] * 3).tolist()) == (0.3, [1, 0, 0])
    task.rewards["cls"] = replace(reward, score=lambda some, _: np.ones(len(some)))
    with torch.no_grad():
        found = task.validate()
    assert found.score == pytest.approx(found.metrics["cider"] + 30)
