"""`stylecap fetch models`: loads each pretrained model that params.yaml needs, to cache it."""

import logging
from collections.abc import Callable
from functools import partial

from stylecap.store.params import load_params

log = logging.getLogger(__name__)


def fetch_models() -> None:
    """Works on a machine with no GPU, such as a cluster's login node, whatever `device` says."""
    params = load_params()

    import torch

    from stylecap.compat.word_vectors import text_tower
    from stylecap.eval.judges import BertJudge, Relevance, Sense
    from stylecap.lm.pretrained import Base
    from stylecap.memcap.graphs.parsing import load_parser
    from stylecap.memcap.voice.model import Checker, Embedder
    from stylecap.vision.backbone import Backbone
    from stylecap.vision.describer import Describer
    from stylecap.vision.objects import load_detector

    def language_model(key: str, name: str) -> object:
        return Base(name, key=key).tokens(), Base(name, key=key).network("auto")

    cpu = torch.device("cpu")
    loaders: dict[str, Callable[[str], object]] = {
        "features.backbone": lambda _: Backbone(params.features, cpu),
        "objects.model": lambda _: load_detector(params.objects, cpu),
        "describe.model": lambda _: Describer(params.describe, cpu),
        "decompose.model": partial(language_model, "decompose.model"),
        "memcap.writer.model": partial(language_model, "memcap.writer.model"),
        "memcap.writer.embedder": lambda name: Embedder(name, cpu),
        "memcap.writer.checker": lambda name: Checker(name, cpu),
        "saco.network.pretrained": partial(language_model, "saco.network.pretrained"),
        "saco.network.word_prior": text_tower,
        "parse.model": lambda _: load_parser(params.parser()),
        "judge.model": lambda name: BertJudge.pretrained(name, styles=["one", "another"]),
        "evaluate.relevance_model": lambda name: Relevance(name, {}, "cpu"),
        "evaluate.sense_model": lambda name: Sense(name, "cpu"),
    }
    for key, name in params.pretrained_models().items():
        log.info("%s: %s", key, name)
        loaders[key](name)
    print("The models are in the caches: `dvc repro` now needs no network.")
