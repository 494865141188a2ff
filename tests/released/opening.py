"""What today's readers find in a workspace, as JSON values."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import torch

from stylecap.baselines.network import Baseline
from stylecap.decoding.packing import read_writing
from stylecap.decoding.ranking import Evidence
from stylecap.decoding.writer import Writer
from stylecap.inspection.votes import read_votes
from stylecap.judges.bert import BertJudge
from stylecap.memcap.network import Memcap
from stylecap.memcap.photo_reader import PhotoReader
from stylecap.metrics.evaluation import Evaluation
from stylecap.report.parts import read_parts
from stylecap.retrieval.object_index import load_object_index, training_triplets
from stylecap.saco.network import Saco
from stylecap.store.descriptions import read_descriptions
from stylecap.store.grids import Grids
from stylecap.store.manifest import read_captions, read_photos, read_skipped
from stylecap.store.objects import Objects
from stylecap.store.results import Request, read_results
from stylecap.text.classifier import StyleClassifier
from stylecap.text.decompose import read_decompositions
from stylecap.text.graphs.graph import read_graphs
from stylecap.text.language_models import load_language_model
from stylecap.text.trees import read_trees
from stylecap.updown.visuals import whole
from tests.toy import log_probability

HERE = Path(__file__).parent
MODELS = "saco", "memcap", "baselines/showtell"
REQUESTS = [Request("6.jpg", "romantic"), Request("7.jpg", "humorous")]
SENTENCE, WORDS = "0.jpg romantic", ["a", "dog", "floats", "with", "love"]


def contents(folder):
    with torch.no_grad():
        found = _data(folder / "data") | _models(folder) | _results(folder)
    return json.loads(json.dumps(found, default=_plain))


def _plain(value):
    return value.tolist() if isinstance(value, np.ndarray | torch.Tensor) else asdict(value)


def _data(data):
    captions, grids = (
        read_captions(data / "prepared/captions.jsonl"),
        Grids(data / "features/grid.h5"),
    )
    objects, triplets = Objects(data / "objects/objects.h5"), training_triplets(captions)
    decomposed = read_decompositions(data / "decomposed/captions.jsonl")
    photos, rows = read_photos(data / "prepared/images.jsonl"), data / "index/rows.json"
    return {
        "manifest": [photos[-1], captions[-1], read_skipped(data / "prepared/skipped.jsonl")],
        "grid": [grids.ids, grids.settings, grids.read(["0.jpg", "1.jpg"], crop_seed=0)[:, 0]],
        "objects": [objects.detections("1.jpg"), objects.regions(["1.jpg"])],
        "descriptions": read_descriptions(data / "descriptions"),
        "index": load_object_index(data / "index/objects.faiss", rows, triplets).vectors[:4, :2],
        "parses": read_trees(data / "parses/captions.conllu")[SENTENCE],
        "lm": load_language_model(data / "lm", "romantic").perplexity(WORDS),
        "decomposed": next(row for row in decomposed if row.id == SENTENCE),
        "graphs": read_graphs(data / "graphs/captions.jsonl")[SENTENCE],
    }


def _models(folder):
    saco, memcap, baseline = (folder / "models" / name for name in MODELS)
    grids, reader = Grids(folder / "data/features/grid.h5").of(REQUESTS), PhotoReader.load(memcap)
    graphs = read_graphs(folder / "data/graphs/images.jsonl")
    reads = {
        saco: partial(Saco.load(saco).read, grids=grids),
        memcap: partial(Memcap.load(memcap).read_photos, graphs=graphs),
        baseline: partial(Baseline.load(baseline).read, grids=grids),
    }
    found = {
        "updown": reader.describer([0, 1], lambda rows: whole(grids.cells[rows])),
        "judge": BertJudge.load(folder / "models/judge", "cpu").log_odds([WORDS]),
        "style classifier": StyleClassifier.load(folder / "models/classifiers").log_odds([WORDS]),
    }
    for model, read in reads.items():
        (settings, ranker), decoder = read_writing(model), read(REQUESTS)
        found[model.name] = {
            "captions": Writer(settings, ranker, True).write(read, REQUESTS),
            "scores": log_probability(decoder, 0, decoder.vocabulary.encode(" ".join(WORDS))),
            "merits": ranker
            and ranker.merits(["a dog floats", "a dog"], np.ones(2), "romantic", Evidence()),
        }
    return found


def _results(folder):
    evaluation = Evaluation.load(folder / "reports/saco")
    return {
        "captions": read_results(folder / "reports/saco/captions"),
        "evaluation": [evaluation.scores["romantic"], evaluation.tallies["romantic"].scores()],
        "report part": sorted(read_parts(folder / "reports/parts", ["saco"])[0]),
        "votes": read_votes(folder / "votes.jsonl"),
    }
