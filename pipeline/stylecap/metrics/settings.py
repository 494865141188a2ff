"""The settings of the `evaluate` stages."""

from typing import Literal

from stylecap.settings import Settings

Metric = Literal["bleu", "meteor", "rouge_l", "cider"]


class EvaluateSettings(Settings):
    metrics: list[Metric]
