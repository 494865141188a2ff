"""Writes the smallest workspace that holds every format: `python -m tests.released.make NAME`.

Run it when a format gets a new version, with a new name. A folder that exists is never made again:
it stands for what users have stored.
"""

import shutil
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from transformers import BertConfig, BertModel, BertTokenizer

from stylecap.cli.overlay import ParamsFile
from stylecap.cli.params import load_params
from stylecap.inspection.votes import Ballot, Vote, cast
from stylecap.store.descriptions import write_descriptions
from stylecap.store.files import write_json, write_text
from stylecap.store.grids import write_grids
from stylecap.store.manifest import Caption, Photo, Skipped, write_manifest
from stylecap.store.objects import Detections, write_objects
from tests.released.opening import HERE, MODELS, contents
from tests.released.weights import redraw
from tests.toy import ROOT

SPLITS = ["train"] * 4 + ["val"] * 2 + ["test"] * 2
THINGS = "dog", "boat"
ENDINGS = {"factual": "", "romantic": " with love", "humorous": " like aliens"}
STAGES = """
    language_models classifiers judge index saco_train saco_finetune pack_saco generate_saco
    evaluate:saco report_saco parse decompose scene_graphs updown image_graphs memcap_pretrain
    memcap_train memcap_finetune pack_memcap baseline_train:showtell baseline_finetune:showtell
    pack_baseline:showtell
"""
KEPT = [
    *("params.yaml", "votes.jsonl", "data", "reports/saco", "reports/parts"),
    *(f"models/{name}" for name in (*MODELS, "judge", "classifiers")),
]


def write_params():
    lstm = {"epochs": 30, "learning_rate": 0.05}
    network = {"network": {"embedding": 4, "hidden": 6, "attention": 2, "dropout": 0.0}}
    ranking = {"samples": 4, "temperature": 0.7, "style": 1.0, "variety": 0.5, "fluency": 1.0}
    params = ParamsFile(ROOT / "params.yaml")
    params.overlay(
        {
            "methods": {"baselines": ["showtell"]},
            "features": {"backbone": "test_resnet", "weights": "random", "crops": 1},
            "training": {"precision": "fp32"},
            "saco": {
                "network": {"width": 8, "heads": 2, "feed_forward": 4, "dropout": 0.0}
                | {"encoder_layers": 1, "decoder_layers": 1}
            },
            "saco_train": {"epochs": 60, "learning_rate": 0.03, "contrast_weight": 0.01},
            "decompose": {"margin": 0.5},
            "updown": lstm | network,
            "memcap": network | {"memory": {"slots": 2}},
            "memcap_pretrain": lstm,
            "memcap_train": lstm,
            "baseline": network,
            "baseline_train": lstm,
            "generate": {"saco": {"strength": 0.3, "ranking": ranking}},
            "judge": {"model": "bert"},
            "evaluate": {"metrics": ["bleu", "cider", "cls", "cls_bert", "ppl"]},
        }
    )
    write_text(Path("params.yaml"), params.text())


def write_data():
    things = {f"{n}.jpg": THINGS[n % 2] for n in range(len(SPLITS))}
    photos = [Photo(p, p, f"{n:064}", SPLITS[n], "toy") for n, p in enumerate(things)]
    captions = [
        Caption(f"{p.id} {style}", p.id, style, f"a {things[p.id]} floats{ending}", p.split, "toy")
        for p in photos
        for style, ending in ENDINGS.items()
    ]
    write_manifest(
        Path("data/prepared"), photos, captions, [Skipped("image", "x.jpg", None, "cut", None)]
    )
    cropped = [photo.id == "0.jpg" for photo in photos]
    grids = (np.tile(np.eye(2)[n % 2], (49, 1)) for n in [0, *range(len(photos))])
    made = load_params().features.model_dump()
    write_grids(Path("data/features/grid.h5"), [*things], cropped, 1, grids, made)
    box, region = np.array([[1, 2, 3, 4]]), np.ones((1, 2))
    found = [Detections([thing], np.ones(1), box, region) for thing in things.values()]
    write_objects(Path("data/objects/objects.h5"), [*things], found, 2, {})

    words = sorted({word for caption in captions for word in caption.text.split()})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained("bert")
    shape = {"hidden_size": 4, "intermediate_size": 4, "max_position_embeddings": 64}
    layers = {"num_hidden_layers": 1, "num_attention_heads": 1, "initializer_range": 1.0}
    BertModel(BertConfig(vocab_size=len(tokens), **shape, **layers)).save_pretrained("bert")
    return photos


def make(out):
    out.mkdir()
    with TemporaryDirectory() as scratch, chdir(scratch):
        write_params()
        photos = write_data()
        for stage, *arguments in (each.split(":") for each in STAGES.split()):
            import_module(f"stages.{stage}").main(load_params(), *arguments)
        write_descriptions(Path("data/descriptions"), photos[:1], ["a dog"])
        ballot = Ballot("6.jpg", "romantic", ("saco", "memcap"), ("one", "another"))
        cast(Path("votes.jsonl"), Vote("generated", ballot, {"engagingness": "saco"}))
        redraw(Path("models"))
        write_json(out / "contents.json", contents(Path.cwd()))
        shutil.rmtree("models/memcap/parser")  # spaCy's own files, 15 MB of them
        for path in map(Path, KEPT):
            (shutil.copytree if path.is_dir() else shutil.copyfile)(path, out / path)


if __name__ == "__main__":
    make(HERE / sys.argv[1])
