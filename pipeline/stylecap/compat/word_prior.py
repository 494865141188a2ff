"""The word prior: how well each word matches a photo by SigLIP, added to the decoder's logits.

This is not in SACO's paper. A few thousand photos show most words too seldom to teach what they
look like, and SigLIP knows that already.

A word's match is the cosine of its SigLIP vector with the photo's, less the word's mean over
training photos and the photo's mean over words, in standard deviations. The vectors are saved with
the model, so captioning needs no text tower.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.compat.word_vectors import word_vectors
from stylecap.config import FeatureSettings
from stylecap.lm.decoder import SourceFeatures
from stylecap.lm.gpt2 import Gpt2Decoder
from stylecap.text.vocabulary import Vocabulary

INITIAL_GATE = 0.3


class WordPrior(nn.Module):
    words: Tensor  # [vocabulary, SigLIP's width]: centred, and scaled to give matches unit variance
    centre: Tensor  # the training photos' mean unit vector

    def __init__(self, vocabulary: Vocabulary, feature_width: int, width: int) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        pooled = feature_width // 2  # a cell is its patches, and then the photo's pooled vector
        self.register_buffer("words", torch.zeros(len(vocabulary), pooled))
        self.register_buffer("centre", torch.zeros(pooled))
        self.gate = nn.Linear(width, 1)
        nn.init.zeros_(self.gate.weight)
        nn.init.constant_(self.gate.bias, INITIAL_GATE)

    @torch.no_grad()
    def fit(
        self, grids: Tensor, features: Mapping[str, Any], embeddings: Tensor, device: torch.device
    ) -> None:
        """Fits the prior to training photos' `grids`, and starts the decoder's `embeddings`.

        `features` are the settings that made the grids. SigLIP's text tower runs on `device`.
        """
        vectors = word_vectors(FeatureSettings(**features), device, self.vocabulary.tokens)
        units, photos = F.normalize(vectors, dim=1), self._unit_vectors(grids)
        self.words.copy_(units - units.mean(dim=0))
        self.words[[self.vocabulary.end, *self.vocabulary.unwritable]] = 0
        self.centre.copy_(photos.mean(dim=0))
        self.words /= self.matches(grids).std().clamp(min=1e-6)
        self._initialize(embeddings)

    def matches(self, grids: Tensor) -> Tensor:
        """[photos, vocabulary]: standard deviations above the word's cosine with the mean photo."""
        with torch.autocast(grids.device.type, enabled=False):
            return (self._unit_vectors(grids) - self.centre) @ self.words.T

    def forward(self, logits: Tensor, states: Tensor, matches: Tensor) -> Tensor:
        """Each decoder state gates how far the photo's matches should choose its word."""
        return torch.addcmul(logits, self.gate(states).to(logits), matches.to(logits))

    def added_to(self, decoder: Gpt2Decoder, source: SourceFeatures) -> "PriorDecoder":
        first_cells = torch.from_numpy(source.grids[:, :1]).to(decoder.device)
        return PriorDecoder(decoder, self, self.matches(first_cells)[source.rows])

    def _initialize(self, embeddings: Tensor) -> None:
        """Sets them to the words' principal components, half whitened, at the scale they had."""
        left, strengths, _ = torch.linalg.svd(self.words, full_matrices=False)
        start = (left * strengths.sqrt())[:, : embeddings.shape[1]]
        known = self.words.any(dim=1)
        embeddings[known, : start.shape[1]] = start[known] * embeddings.std() / start.std()

    def _unit_vectors(self, grids: Tensor) -> Tensor:
        return F.normalize(grids[:, 0, -len(self.centre) :].float(), dim=1)


class PriorDecoder(Gpt2Decoder):
    """A GPT-2 decoder whose logits include the word prior."""

    def __init__(self, plain: Gpt2Decoder, prior: WordPrior, matches: Tensor) -> None:
        super().__init__(plain.gpt2, plain.vocabulary, plain.memory, plain.exact_head, plain.source)
        self.prior, self.matches = prior, matches  # [inputs, vocabulary]

    def head(self, states: Tensor, inputs: Tensor) -> Tensor:
        logits = super().head(states, inputs)
        return self.prior(logits, states, self.matches.to(logits).index_select(0, inputs))
