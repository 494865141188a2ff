"""The `judge` stage: BERT, fine-tuned to name the style of a training sentence."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from stylecap.batching import shuffled_batches
from stylecap.config import JudgeSettings
from stylecap.eval.judges import BertJudge, save_no_judge
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.corpus import NEEDS_TWO_STYLES, sentences_by_style
from stylecap.text.words import Sentences
from stylecap.train.loop import train
from stylecap.train.run import TrainingRun
from stylecap.train.task import Epoch, Task, Validation

Batch = Sequence[tuple[Sequence[str], int]]  # sentences, each with its style's number


class JudgeTraining(Task[Batch]):
    def __init__(
        self,
        judge: BertJudge,
        training: Mapping[str, Sentences],
        validation: Mapping[str, Sentences],
        batch_size: int,
    ) -> None:
        super().__init__()
        self.judge, self.batch_size, self.weights = judge, batch_size, {"style": 1.0}
        self.sentences, self.held_out = training, validation
        self.per_style = math.ceil(fmean(len(training[s]) for s in judge.styles if s != FACTUAL))

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        """Draws equally many sentences of each style, so that the factual ones do not dominate."""
        examples = [
            (self.sentences[style][row], label)
            for label, style in enumerate(self.judge.styles)
            for row in np.resize(
                rng.permutation(len(self.sentences[style])), self.per_style
            ).tolist()
        ]
        return Epoch(shuffled_batches(examples, self.batch_size, rng))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits = self.judge([words for words, _ in batch])
        labels = torch.tensor([label for _, label in batch], device=logits.device)
        return {"style": F.cross_entropy(logits, labels)}

    def validate(self) -> Validation:
        """The mean of the styles' recalls. With no validation text, the last epoch is kept."""
        recalls = [
            np.mean(self.judge.log_odds(self.held_out[style]).argmax(axis=1) == label)
            for label, style in enumerate(self.judge.styles)
            if style in self.held_out
        ]
        metrics = {"accuracy": 100 * fmean(recalls)} if recalls else {}
        return Validation(metrics.get("accuracy", 0), metrics, samples=[])


def train_judge(
    captions: Sequence[Caption], settings: JudgeSettings, run: TrainingRun, folder: Path
) -> None:
    """Saves the judge in `folder`, or else the reason why there is none."""
    run.curves.mkdir(parents=True, exist_ok=True)
    training = sentences_by_style(captions, "train")
    if settings.model is None:
        save_no_judge(folder, "`judge.model` is null")
    elif len(training) < 2:
        save_no_judge(folder, NEEDS_TWO_STYLES)
    else:
        judge = BertJudge.pretrained(settings.model, list(training))
        judge.add_characters(words for text in training.values() for words in text)
        validation = sentences_by_style(captions, "val")
        train(JudgeTraining(judge, training, validation, settings.batch_size), settings, run)
        judge.save(folder)
