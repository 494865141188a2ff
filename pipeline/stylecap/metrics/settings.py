"""The settings of the `evaluate` stages."""

from typing import Literal, get_args

from stylecap.settings import Settings

CocoMetric = Literal["bleu", "meteor", "rouge_l", "cider", "spice"]
Metric = Literal[CocoMetric, "tuple_f", "cls", "cls_bert", "ppl"]

COCO_METRICS: tuple[Metric, ...] = get_args(CocoMetric)
METRICS: tuple[Metric, ...] = get_args(Metric)


class EvaluateSettings(Settings):
    metrics: list[Metric]
