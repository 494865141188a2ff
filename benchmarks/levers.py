"""What each lever of the `cider` size adds, and what style strength costs.

    python -m benchmarks.levers WORKSPACE [--method memcap]

The workspace must have run the method at that size on FlickrStyle. All is on validation photos.
Writes the method's part of results/levers.json and, for SACO, docs/images/strength.svg.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks import results_page
from benchmarks.races.race import captions, photos
from benchmarks.speed import RESULTS
from stylecap import paths
from stylecap.compat.neighbours import Floats, Neighbours
from stylecap.compat.ranker import CandidateScores, ConsensusReranker, Evidence, Ranker
from stylecap.config import WritingSettings
from stylecap.decode.candidates import Candidates, Read, WritingBatch
from stylecap.decode.sample import Sampler
from stylecap.decode.writer import Writer
from stylecap.eval.content import content_statistics
from stylecap.eval.files import Prediction
from stylecap.eval.style import Classification, variety
from stylecap.memcap.model import Memcap
from stylecap.packing import read_writing
from stylecap.saco.model import Saco
from stylecap.store.files import read_json, write_json
from stylecap.store.grids import Grids
from stylecap.store.manifest import Request, requests_for
from stylecap.text.classifier import StyleClassifier
from stylecap.text.scene_graph import read_graphs
from stylecap.text.words import scored_words

STRENGTHS = (-0.25, 0, 0.25, 0.5, 1)
WEIGHTS = ("plain", "match", "neighbours", "fluency", "style", "variety", "closure")
FIGURES = RESULTS.with_name("levers.json")
PLOT = results_page.HERE.parent / "docs/images/strength.svg"

Scores = dict[str, dict[str, float]]  # by style


class RememberingReranker(ConsensusReranker):
    """Rankings that differ only in their weights choose among the same candidates."""

    ranker: "RememberingRanker"

    def sample(self, sampler: Sampler, seeds: Sequence[str | None], size: int) -> list[Candidates]:
        if (key := tuple(seeds)) not in self.ranker.samples:
            self.ranker.samples[key] = super().sample(sampler, seeds, size)
        return self.ranker.samples[key]


@dataclass(frozen=True)
class RememberingNeighbours(Neighbours):
    known: dict[bytes, Floats] = field(default_factory=dict)

    def expected(self, photo: Floats) -> Floats:
        if (key := photo.tobytes()) not in self.known:
            self.known[key] = super().expected(photo)
        return self.known[key]


class RememberingRanker(Ranker):
    def __init__(self, ranker: Ranker) -> None:
        neighbours = ranker.neighbours and RememberingNeighbours(**vars(ranker.neighbours))
        super().__init__(ranker.cider, ranker.classifier, neighbours)
        self.known: dict[Any, CandidateScores] = {}
        self.samples: dict[Any, list[Candidates]] = {}

    def reranker(self, batch: WritingBatch) -> ConsensusReranker:
        return RememberingReranker(batch, self)

    def scores(
        self,
        texts: Sequence[str],
        fluency: Any,
        style: str,
        evidence: Evidence,
        continuations: int = 0,
    ) -> CandidateScores:
        if (key := (tuple(texts), style, tuple(evidence.plain))) not in self.known:
            self.known[key] = super().scores(texts, fluency, style, evidence, continuations)
        return self.known[key]


def levers(best: WritingSettings) -> Iterator[tuple[str, WritingSettings]]:
    """Each on top of those before it."""
    assert best.ranking
    if best.strength:
        yield f"`strength: {best.strength:g}`", best.model_copy(update={"ranking": None})
    ranking = best.ranking.model_copy(update=dict.fromkeys((*WEIGHTS, "stems"), 0))
    count = ranking.samples + best.beam_size
    yield f"agreement among {count}", best.model_copy(update={"ranking": ranking})
    for name in WEIGHTS:
        if weight := getattr(best.ranking, name):
            ranking = ranking.model_copy(update={name: weight})
            yield f"`{name}: {weight:g}`", best.model_copy(update={"ranking": ranking})
    if stems := best.ranking.stems:
        yield f"{best.ranking.grafts} grafts on each of {stems} stems", best


def reader(model: Path) -> Read:
    if model.name == "memcap":
        graphs = read_graphs(paths.IMAGE_GRAPHS)
        return partial(Memcap.load(model).read_photos, graphs=graphs)
    network, grids = Saco.load(model), Grids(paths.GRIDS)
    return lambda some: network.read(some, grids.of(some))


def scored(requests: Sequence[Request], texts: Sequence[str]) -> Scores:
    references = {(c.image, c.style): (c.text,) for c in captions()}
    items = {
        style: [
            Prediction(request.photo, text, references[request])
            for request, text in zip(requests, texts, strict=True)
            if request.style == style
        ]
        for style in results_page.STYLES
    }
    judge, found = StyleClassifier.load(paths.CLASSIFIERS), {}
    for style, tally in content_statistics(items, ["cider"], NotImplemented).items():
        words = [scored_words(item.caption) for item in items[style]]
        verdicts = Classification(judge, words)
        figures = {
            "cider": float(tally.scores()["cider"]),
            "cls": 100 * float(verdicts.in_style(style).mean()),
            "own_style": verdicts.confusion(style)[style],
            "endings": variety(words, ())["endings"],
        }
        found[style] = {name: round(value, 1) for name, value in figures.items()}
    return found


def measure(method: str) -> dict[str, dict[str, Scores]]:
    model = paths.model(method)
    read, (best, stored) = reader(model), read_writing(model)
    assert isinstance(stored, Ranker)
    ranker = RememberingRanker(stored)
    beam = best.model_copy(update={"ranking": None, "strength": 0})
    requests = requests_for(photos(), captions(), results_page.STYLES, "val")

    def run(settings: WritingSettings) -> Scores:
        writer = Writer(settings, ranker, True)
        return scored(requests, writer.write_all(read, requests, f"generate.{method}"))

    rows = {f"The trained network, with a beam of {beam.beam_size}": run(beam)}
    rows |= {f"+ {name}": run(settings) for name, settings in levers(best)}
    if method == "memcap":
        return {"memcap_levers": rows}
    beams = (beam.model_copy(update={"strength": each}) for each in STRENGTHS)
    return {"levers": rows, "strength": {f"{b.strength:g}": run(b) for b in beams}}


def plot(curve: dict[str, Scores]) -> None:
    figure = Figure(figsize=(5.5, 3.2), layout="constrained")
    axes = figure.subplots()
    for style in results_page.STYLES:
        points = np.array([(row[style]["cls"], row[style]["cider"]) for row in curve.values()])
        axes.plot(*points.T, "o-", label=style)
        for strength, point in zip(curve, points, strict=True):
            axes.annotate(strength, point, (3, 4), textcoords="offset points", fontsize=8)
    axes.set(xlabel="cls: % that read as stylized", ylabel="CIDEr")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "strength"}):
        figure.savefig(PLOT, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--method", choices=("saco", "memcap"), default="saco")
    args = parser.parse_args()
    with chdir(args.workspace):
        found = measure(args.method)
    write_json(FIGURES, read_json(FIGURES) | found)
    if "strength" in found:
        plot(found["strength"])


if __name__ == "__main__":
    main()
