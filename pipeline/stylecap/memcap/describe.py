"""The image scene graph generator: a photo is described in a factual sentence, which is parsed.

The paper's describer is Up-Down. A pretrained captioner (`vision/describer.py`) can take its place.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from stylecap.baselines.updown import ImageFeatures, UpDown
from stylecap.config import ParseSettings, SearchSettings
from stylecap.decode.search import write_captions
from stylecap.hardware import within_memory
from stylecap.memcap.graphs.parsing import load_parser, sentence_graphs
from stylecap.memcap.voice.pairs import sample_sentences
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.scene_graph import SceneGraph

T = TypeVar("T")

MAX_PLACEHOLDERS = 200


@dataclass(frozen=True)
class UpDownDescriber:
    """Writes a factual sentence for each photo."""

    network: UpDown
    search: SearchSettings

    def __call__(
        self, photos: Sequence[T], see: Callable[[Sequence[T]], ImageFeatures]
    ) -> list[str]:
        """`see` returns the features of a batch of the photos."""
        with within_memory("lower `image_graphs.batch_size`"):
            return write_captions(lambda batch: self.network.read(see(batch)), photos, self.search)


class GraphParser:
    """Parses each description into its scene graph, which may be empty."""

    def __init__(self, settings: ParseSettings) -> None:
        self.settings, self.parser = settings, load_parser(settings)
        self._lock = threading.Lock()  # neither spaCy nor stanza promises to be thread-safe

    def __call__(self, descriptions: Sequence[str]) -> list[SceneGraph]:
        with self._lock:
            return sentence_graphs(self.parser, descriptions)


def placeholder_descriptions(captions: Sequence[Caption]) -> dict[str, str]:
    """Sentences by id that stand for descriptions where the data have no photos.

    They are held-out factual captions, else factual training captions, else bundled sentences.
    """
    factual = sorted((c.split == "train", c.id, c.text) for c in captions if c.style == FACTUAL)
    if not factual:
        return {f"sentence {n + 1}": text for n, text in enumerate(sample_sentences())}
    held_out = [row for row in factual if not row[0]] or factual
    return {name: text for _, name, text in held_out[:MAX_PLACEHOLDERS]}
