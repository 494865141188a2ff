"""How well each word fits a photo by SigLIP, and a gate that adds it to the decoder's logits.

Ours, not the paper's. A few thousand photos show most words too seldom to teach what they look
like, and SigLIP knows that already.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

FIRST_GATE = 0.3


class WordPrior(nn.Module):
    words: Tensor  # [vocabulary, SigLIP's width], centred, and scaled to make `matches` standard
    centre: Tensor  # the training photos' mean unit vector

    def __init__(self, vocabulary: int, feature_width: int, width: int) -> None:
        super().__init__()
        pooled = feature_width // 2  # a cell is its patches, and then the photo's pooled vector
        self.register_buffer("words", torch.zeros(vocabulary, pooled))
        self.register_buffer("centre", torch.zeros(pooled))
        self.gate = nn.Linear(width, 1)
        nn.init.zeros_(self.gate.weight)
        nn.init.constant_(self.gate.bias, FIRST_GATE)

    @torch.no_grad()
    def fit(self, vectors: Tensor, placeholders: list[int], grids: Tensor) -> None:
        """`vectors` has a row for each token, and `grids` are training photos'."""
        units, photos = F.normalize(vectors, dim=1), self._units(grids)
        self.words.copy_(units - units.mean(dim=0))
        self.words[placeholders] = 0
        self.centre.copy_(photos.mean(dim=0))
        self.words /= self.matches(grids).std().clamp(min=1e-6)

    def matches(self, grids: Tensor) -> Tensor:
        """[photos, vocabulary]: standard deviations above the word's cosine with the mean photo."""
        with torch.autocast(grids.device.type, enabled=False):
            return (self._units(grids) - self.centre) @ self.words.T

    def forward(self, logits: Tensor, states: Tensor, matches: Tensor) -> Tensor:
        """Each state decides how far the photo should choose its word. All have a row for each."""
        return torch.addcmul(logits, self.gate(states).to(logits), matches.to(logits))

    @torch.no_grad()
    def start_embeddings(self, embeddings: Tensor) -> None:
        """Sets them to the words' principal components, half whitened, at the scale they had."""
        left, strengths, _ = torch.linalg.svd(self.words, full_matrices=False)
        start = (left * strengths.sqrt())[:, : embeddings.shape[1]]
        known = self.words.any(dim=1)
        embeddings[known, : start.shape[1]] = start[known] * embeddings.std() / start.std()

    def _units(self, grids: Tensor) -> Tensor:
        return F.normalize(grids[:, 0, -len(self.centre) :].float(), dim=1)
