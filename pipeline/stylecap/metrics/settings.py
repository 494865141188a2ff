"""The settings of the `evaluate` stages."""

from typing import Literal

from stylecap.settings import Settings

ContentMetric = Literal["bleu", "meteor", "rouge_l", "cider", "spice", "tuple_f"]
Metric = Literal[ContentMetric, "cls", "cls_bert", "ppl"]


class EvaluateSettings(Settings):
    metrics: list[Metric]
