"""A candidate's expected CIDEr, from the captions of training photos that look like this one.

CIDEr is nearly a dot product of two sentences' n-gram vectors, so a caption's expected CIDEr is its
product with the vector that is expected of the photo. Kernel ridge regression over the nearest
training photos predicts that vector. It errs in other ways than a decoder does.

The stored file holds training photos' vectors and hashes of their captions' n-grams, so whoever has
the model can test whether a photo or a phrase was in the data.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from stylecap.batching import in_batches
from stylecap.eval.cider import AT_ONCE, CiderD, Hashes, Tokens
from stylecap.store.arrays import read_arrays, write_arrays
from stylecap.store.cache import fixed_subset
from stylecap.store.grids import Grids, photo_vectors
from stylecap.store.manifest import Caption
from stylecap.text.words import scored_words

MAX_PHOTOS = 20_000  # that a model keeps
NEAREST = 1024  # photos in each regression
SHARPNESS = 2.0  # of the kernel, exp(SHARPNESS * (cosine - 1))
RIDGE = 0.5
READ_AT_ONCE = 256  # grids

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Neighbours:
    centre: Floats  # the photos' mean
    photos: Floats  # [photos, width]: unit vectors from the centre, to float16's precision
    grams: Hashes  # ascending: the n-grams that two or more photos' captions hold
    captions: csr_array  # [photos, grams]: the mean of each photo's captions' unit vectors

    @classmethod
    def fit(cls, captions: Sequence[Caption], grids: Grids, cider: CiderD) -> "Neighbours":
        texts = defaultdict(list)
        for caption in captions:
            if caption.split == "train" and caption.image:
                texts[caption.image].append(caption.text)
        names = fixed_subset(texts, MAX_PHOTOS)
        batches = in_batches(names, READ_AT_ONCE)
        vectors = np.concatenate([photo_vectors(grids.read(b), grids.settings) for b in batches])
        centre = vectors.mean(axis=0)
        photos = _units(vectors - centre).astype(np.float16).astype(np.float32)
        return cls(centre, photos, *_caption_vectors([texts[name] for name in names], cider))

    def expected(self, photo: Floats) -> Floats:
        """The weight that each n-gram is expected to have in a caption of this photo."""
        cosines = self.photos @ _units(photo - self.centre)
        nearest = np.sort(np.argsort(-cosines, kind="stable")[:NEAREST])
        near = self.photos[nearest]
        among = _kernel(near @ near.T) + RIDGE * np.eye(len(near), dtype=np.float32)
        return np.linalg.solve(among, _kernel(cosines[nearest])) @ self.captions[nearest]

    def overlap(
        self, candidates: Sequence[Tokens], expected: Floats, cider: CiderD
    ) -> NDArray[np.float64]:
        """Each candidate's expected CIDEr, from about 0 to 10, before any penalty for length."""
        grams, sentence, weights = cider.unit_vectors(candidates)
        places = self.grams.searchsorted(grams)
        known = places < len(self.grams)
        known[known] = self.grams[places[known]] == grams[known]
        products = weights[known] * expected[places[known]]
        return np.bincount(sentence[known], products, len(candidates)).astype(np.float64)

    def save(self, path: Path) -> None:
        sparse = {
            "weights": self.captions.data,
            "columns": self.captions.indices,
            "starts": self.captions.indptr,
        }
        photos = self.photos.astype(np.float16)
        write_arrays(
            path, {"centre": self.centre, "photos": photos, "hashes": self.grams, **sparse}
        )

    @classmethod
    def load(cls, path: Path) -> "Neighbours":
        names = "centre", "photos", "hashes", "weights", "columns", "starts"
        centre, photos, grams, *sparse = read_arrays(path, names)
        matrix = csr_array(tuple(sparse), shape=(len(photos), len(grams)))
        return cls(centre, photos.astype(np.float32), grams, matrix)


def _caption_vectors(texts: Sequence[Sequence[str]], cider: CiderD) -> tuple[Hashes, csr_array]:
    """The fields `grams` and `captions`, from each photo's texts."""
    counts, sentences = np.array(list(map(len, texts))), list(chain(*texts))
    photo_of, parts = np.repeat(np.arange(len(texts)), counts), []
    for start in range(0, len(sentences), AT_ONCE):
        words = list(map(scored_words, sentences[start : start + AT_ONCE]))
        hashes, sentence, weights = cider.unit_vectors(words)
        parts.append((hashes, photo_of[start + sentence], weights))
    hashes, rows, weights = map(np.concatenate, zip(*parts, strict=True))
    grams, columns = np.unique(hashes, return_inverse=True)
    entries = (weights / counts[rows]).astype(np.float32), (rows, columns)
    matrix = csr_array(entries, shape=(len(texts), len(grams)))  # this sums a photo's captions
    shared = np.flatnonzero(np.bincount(matrix.indices, minlength=len(grams)) > 1)
    return grams[shared], matrix[:, shared]


def _units(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


def _kernel(cosines: Floats) -> Floats:
    return np.exp(SHARPNESS * (cosines - 1))
