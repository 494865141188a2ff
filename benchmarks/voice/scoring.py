"""Any system's captions in both voices, before one workspace's references and judges."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.voice.folder import VOICES
from stylecap import paths
from stylecap.eval.content import content_statistics
from stylecap.eval.files import Prediction
from stylecap.eval.judges import BertJudge, Relevance
from stylecap.eval.statistics import averaged, intervals
from stylecap.eval.style import Classification, Judge
from stylecap.store.manifest import read_captions, read_photos
from stylecap.store.params import load_params
from stylecap.text.classifier import StyleClassifier
from stylecap.text.words import scored_words

Written = Mapping[str, Mapping[str, str]]  # by photo and voice

RESAMPLES = 2000


class Scorer:
    def __init__(self, workspace: Path, split: str) -> None:
        self.params = load_params(workspace / paths.PARAMS)
        self.references = defaultdict(list)
        for caption in read_captions(workspace / paths.CAPTIONS):
            if caption.image and caption.split == split:
                self.references[caption.image].append(caption.text)
        self.judges: dict[Any, Judge] = {
            "cls": StyleClassifier.load(workspace / paths.CLASSIFIERS),
            "cls_bert": BertJudge.load(workspace / paths.JUDGE, "auto"),
        }
        photos = read_photos(workspace / paths.PHOTOS)
        files = {photo.id: Path(self.params.data.root, photo.path) for photo in photos}
        model, prompt = self.params.evaluate.relevance_model, self.params.evaluate.relevance_prompt
        self.relevance = Relevance(model, files, "auto", prompt)

    def __call__(self, systems: Mapping[str, Written]) -> dict[str, dict[str, Any]]:
        """Both voices pooled. CIDEr is against the photos' factual captions."""
        photos = sorted(self.references)
        items = {
            name: [
                Prediction(p, own[p][v], tuple(self.references[p])) for v in VOICES for p in photos
            ]
            for name, own in systems.items()
        }
        tallies = content_statistics(items, ["cider"], NotImplemented)
        everything = [item for own in items.values() for item in own]
        fits = self.relevance([i.photo for i in everything], [i.caption for i in everything])
        found = {}
        for (name, tally), fit in zip(tallies.items(), np.split(fits, len(items)), strict=True):
            words = {v: [scored_words(systems[name][p][v]) for p in photos] for v in VOICES}
            tally.statistics["relevance"] = averaged(fit)
            for metric, judge in self.judges.items():
                verdicts = [
                    Classification(judge, own).in_style(voice) for voice, own in words.items()
                ]
                tally.statistics[metric] = averaged(np.concatenate(verdicts))
            own_voice = (
                Classification(self.judges["cls"], w).confusion(v)[v] for v, w in words.items()
            )
            variety, span = _variety(list(words.values()))
            scores = tally.scores() | {"own_voice": sum(own_voice) / 2, "variety": variety}
            spans = intervals(tally) | {"variety": span}
            found[name] = {key: round(float(value), 1) for key, value in scores.items()} | {
                "intervals": {key: [round(end, 1) for end in span] for key, span in spans.items()}
            }
        return found


def _variety(voices: list[list[list[str]]]) -> tuple[float, tuple[float, float]]:
    """The share of a caption's word pairs that no other photo's caption in its voice has, x100."""
    shares = []
    for captions in voices:
        pairs = [set(zip(["", *words], [*words, ""], strict=True)) for words in captions]
        once = {p for own in pairs for p in own if sum(p in other for other in pairs) == 1}
        shares.append([100 * len(own & once) / len(own) for own in pairs])
    by_photo = np.mean(shares, axis=0)
    drawn = np.random.default_rng(0).choice(by_photo, (RESAMPLES, len(by_photo))).mean(axis=1)
    low, high = np.percentile(drawn, [2.5, 97.5])
    return float(by_photo.mean()), (float(low), float(high))
