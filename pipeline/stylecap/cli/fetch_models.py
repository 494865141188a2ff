"""`stylecap fetch models`: loads each pretrained model that params.yaml needs, to cache it."""

import logging

from stylecap.cli.params import load_params

log = logging.getLogger(__name__)


def fetch_models() -> None:
    """Works on a machine with no GPU, such as a cluster's login node, whatever `device` says."""
    params = load_params()

    import torch

    from stylecap.judges.bert import BertJudge
    from stylecap.judges.relevance import Relevance
    from stylecap.saco.gpt2 import pretrained_gpt2, pretrained_vocabulary
    from stylecap.text.parsing import load_parser
    from stylecap.vision.backbone import Backbone
    from stylecap.vision.describer import Describer
    from stylecap.vision.objects import load_detector

    cpu = torch.device("cpu")
    if params.features.backend != "none":
        log.info("features.backbone: %s", params.features.backbone)
        Backbone(params.features, cpu)
    if params.describe.model:
        log.info("describe.model: %s", params.describe.model)
        Describer(params.describe, cpu)
    if "relevance" in params.evaluate.metrics:
        log.info("evaluate.relevance_model: %s", params.evaluate.relevance_model)
        Relevance(params.evaluate.relevance_model, {}, "cpu")
    if params.methods.saco or params.updown.reads == "objects":
        log.info("objects.model: %s", params.objects.model)
        load_detector(params.objects, cpu)
    if params.methods.saco and (decoder := params.saco.network.pretrained):
        log.info("saco.network.pretrained: %s", decoder)
        pretrained_vocabulary(decoder)
        pretrained_gpt2(decoder)
    if params.methods.memcap or "tuple_f" in params.evaluate.metrics:
        log.info("parse.model: %s", params.parse.model)
        load_parser(params.parse)
    if judge := params.judge.model:
        log.info("judge.model: %s", judge)
        BertJudge.pretrained(judge, styles=["one", "another"])
    print("The models are in the caches: `dvc repro` now needs no network.")
