"""SACO's network, and its folder on disk."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from stylecap.saco.encoder import StyleAwareEncoder, attention_weights, mlp
from stylecap.saco.gpt2 import Gpt2Decoder, load_pretrained, new_gpt2, pretrained_vocabulary
from stylecap.saco.settings import SacoNetworkSettings
from stylecap.saco.word_prior import WordPrior
from stylecap.store.grids import GridBatch, Grids, photo_vectors
from stylecap.store.manifest import Caption
from stylecap.store.models import VOCABULARY, load_weights, read_config, write_model
from stylecap.store.results import Request
from stylecap.store.subsets import fixed_subset
from stylecap.text.vocabulary import Vocabulary

FITTED_ON = 500  # photos, for the features' mean

WordVectors = Callable[[Sequence[str]], Tensor]

CARD = """\
# SACO captioner

Writes a caption for a photo in a chosen style. The method is that of Zhou and Long,
"Style-Aware Contrastive Learning for Multi-Style Image Captioning" (2023).

- Styles: {styles}
- Image features: `{backbone}`
- Decoder: {decoder}{prior}

The terms of the training data, and of the models named here, apply to this one. It can name things
that are not in the photo, and it repeats the biases of its training captions.
"""


class Saco(nn.Module):
    def __init__(
        self,
        settings: SacoNetworkSettings,
        vocabulary: Vocabulary,
        styles: Sequence[str],
        features: Mapping[str, Any],
        feature_width: int,
    ) -> None:
        super().__init__()
        self.settings, self.vocabulary, self.styles = settings, vocabulary, list(styles)
        self.features, self.feature_width = features, feature_width  # how its grids are made
        self.encoder = StyleAwareEncoder(settings, feature_width, len(styles))
        self.gpt2 = new_gpt2(settings, vocabulary)
        self.triplet = mlp(settings.width, settings.width, settings.width)  # Eq. 9
        self.match = nn.Linear(settings.width, 1)  # only for the rival losses of Table 5
        shape = len(vocabulary), feature_width, settings.width
        self.prior = WordPrior(*shape) if settings.word_prior else None

    @classmethod
    def untrained(
        cls,
        settings: SacoNetworkSettings,
        triplets: Sequence[Caption],
        grids: Grids,
        vectors_of: WordVectors | None = None,
    ) -> "Saco":
        """`vectors_of` serves the word prior."""
        if settings.pretrained:
            vocabulary = pretrained_vocabulary(settings.pretrained)
        else:
            vocabulary = Vocabulary.of_corpus((row.text for row in triplets), settings.min_count)
        styles = sorted({row.style for row in triplets})
        network = cls(settings, vocabulary, styles, grids.settings, grids.width)
        if settings.pretrained:
            load_pretrained(network.gpt2, settings.pretrained)
        if settings.centred or settings.word_prior:
            photos = fixed_subset({str(row.image) for row in triplets}, FITTED_ON)
            network._fit_to(torch.from_numpy(grids.read(photos)), vectors_of)
        return network

    def _fit_to(self, grids: Tensor, vectors_of: WordVectors | None) -> None:
        if self.encoder.centre is not None:
            self.encoder.centre.copy_(grids.mean(dim=(0, 1), dtype=torch.float32))
        if self.prior and vectors_of:
            placeholders = [self.vocabulary.end, *self.vocabulary.unwritable]
            self.prior.fit(vectors_of(self.vocabulary.tokens), placeholders, grids)
            self.prior.start_embeddings(self.gpt2.wte.weight)

    @property
    def device(self) -> torch.device:
        return self.match.weight.device

    def encode(self, requests: Sequence[Request], grids: GridBatch) -> Tensor:
        """[V^s; s^v] of each photo and style: [requests, 50, width]."""
        photos = torch.tensor(grids.rows_of(requests), device=self.device)
        styles = torch.tensor([self.styles.index(style) for _, style in requests]).to(photos)
        cells = torch.from_numpy(grids.cells).to(self.device, non_blocking=True)
        return self.encoder(cells, photos, styles)

    @torch.no_grad()
    def style_attention(self, requests: Sequence[Request], grids: GridBatch) -> Tensor:
        """Figure 5: the style's attention to each cell, over heads and layers: [requests, 49]."""
        maps: list[Tensor] = []

        def note(layer: Any, inputs: tuple[Tensor]) -> None:
            query, key, _ = layer.heads_of(inputs[0])
            maps.append(attention_weights(query[:, :, -1:], key[:, :, :-1]).mean(dim=(1, 2)))

        with ExitStack() as hooks:
            for layer in self.encoder.layers[:-1]:
                hooks.enter_context(layer.register_forward_pre_hook(note))
            self.encode(requests, grids)
        return torch.stack(maps).mean(dim=0)

    def matches(self, requests: Sequence[Request], grids: GridBatch) -> Tensor | None:
        """With a word prior, how well each word fits each photo: [requests, vocabulary]."""
        if self.prior is None:
            return None
        first_cells = torch.from_numpy(grids.cells[:, :1]).to(self.device)
        return self.prior.matches(first_cells)[grids.rows_of(requests)]

    def decoder(self, encoded: Tensor, matches: Tensor | None = None) -> Gpt2Decoder:
        memory = encoded if self.settings.decoder_reads_style else encoded[:, :-1]
        exact = bool(self.settings.pretrained)
        return Gpt2Decoder(self.gpt2, self.vocabulary, memory, exact, self.prior, matches)

    def read(self, requests: Sequence[Request], grids: GridBatch) -> Gpt2Decoder:
        decoder = self.decoder(self.encode(requests, grids), self.matches(requests, grids))
        decoder.photos = lambda: photo_vectors(grids.cells, self.features)[grids.rows_of(requests)]
        return decoder

    def triplet_vectors(self, states: Tensor, real: Tensor) -> Tensor:
        """Eq. 9, without its stray minus sign: the mean of MLP(h_i) over each caption's tokens."""
        mapped = self.triplet(states).float() * real[..., None]  # [rows, T, width]
        return mapped.sum(dim=1) / real.sum(dim=1, keepdim=True)

    def save(self, folder: Path) -> None:
        config = {
            "styles": self.styles,
            "network": self.settings.model_dump(),
            "features": self.features,
            "feature_width": self.feature_width,
        }
        pretrained = self.settings.pretrained
        card = CARD.format(
            styles="; ".join(self.styles),
            backbone=self.features["backbone"],
            decoder=f"fine-tuned from `{pretrained}`" if pretrained else "GPT-2, trained afresh",
            prior=", with word vectors from that SigLIP's text tower" if self.prior else "",
        )
        self.vocabulary.save(folder / VOCABULARY)
        write_model(folder, "saco", self, config, card)

    @classmethod
    def load(cls, folder: Path) -> "Saco":
        config = read_config(folder, "saco")
        network = cls(
            SacoNetworkSettings(**config["network"]),
            Vocabulary.load(folder / VOCABULARY),
            config["styles"],
            config["features"],
            config["feature_width"],
        )
        load_weights(folder, network)
        return network.eval()
