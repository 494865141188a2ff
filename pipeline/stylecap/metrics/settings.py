"""The settings of the `evaluate` stages."""

from typing import Literal, get_args

from stylecap.settings import Settings

CocoMetric = Literal["bleu", "meteor", "rouge_l", "cider", "spice"]
Metric = Literal[CocoMetric, "tuple_f", "own_style", "cls", "cls_bert", "ppl", "sense", "relevance"]

COCO_METRICS: tuple[Metric, ...] = get_args(CocoMetric)
METRICS: tuple[Metric, ...] = get_args(Metric)


class EvaluateSettings(Settings):
    metrics: list[Metric]
    relevance_model: str = "google/siglip-base-patch16-224"
    relevance_prompt: str = ""
    sense_model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
