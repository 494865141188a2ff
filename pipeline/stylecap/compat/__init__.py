"""What only older models, older programs and the `cider` and `voice-lstm` sizes need.

None of it is in either paper, and a reader of the methods can skip it. It stays because an old
model must write the captions that it wrote, and an old program must still run.

- `ranker` picks among hundreds of captions by a weighted score (`generate.*.ranking`).
- `continuations` carries factual captions on in the style (`ranking.stems` and `ranking.grafts`).
- `neighbours` predicts a caption's CIDEr from similar training photos (`ranking.neighbours`).
- `word_prior` and `word_vectors` favour words that match the photo (`saco.network.word_prior`).
- `copying` lets MemCap copy words from the scene graph (`memcap.copies`).
- `moved` keeps the import paths of earlier releases working.

The functions below are the only way in, and import-linter holds that. Each imports its module when
it is called, so a model that needs none of this loads none of it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path

    from stylecap.compat.copying import Pointer
    from stylecap.compat.ranker import Ranker
    from stylecap.compat.word_prior import WordPrior
    from stylecap.config import RankingSettings
    from stylecap.store.manifest import Caption
    from stylecap.text.vocabulary import Vocabulary

NEIGHBOURS = "neighbours.safetensors"  # in a ranker's folder; it holds training photos' features


def fit_ranker(
    settings: RankingSettings, captions: Sequence[Caption], classifiers: Path, grids: Path | None
) -> Ranker:
    from stylecap.compat.ranker import Ranker
    from stylecap.store.grids import Grids
    from stylecap.text.classifier import StyleClassifier

    features = Grids(grids) if grids and settings.neighbours else None
    return Ranker.fit(captions, StyleClassifier.load(classifiers), features)


def load_ranker(settings: RankingSettings, folder: Path) -> Ranker:
    from stylecap.compat.ranker import Ranker

    return Ranker.load(folder, with_neighbours=settings.neighbours > 0)


def new_word_prior(vocabulary: Vocabulary, feature_width: int, width: int) -> WordPrior:
    from stylecap.compat.word_prior import WordPrior

    return WordPrior(vocabulary, feature_width, width)


def load_text_tower(name: str) -> tuple[Any, Any]:
    """The tokenizer and the network from which a new word prior takes its word vectors."""
    from stylecap.compat.word_vectors import text_tower

    return text_tower(name)


def new_pointer(vocabulary: Vocabulary, width: int, hidden: int) -> Pointer:
    from stylecap.compat.copying import Pointer

    return Pointer(width, hidden, vocabulary)
