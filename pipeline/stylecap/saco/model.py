"""SACO's network: the style-aware encoder, a decoder (Eq. 6, 7), and the triplet vector (Eq. 9).

The paper does not say how its decoder reads [V^s; s^v]. Here GPT-2 reads them by cross-attention,
and any other pretrained language model reads them as a prefix. Eq. 9's minus sign is taken for a
typo. The word prior of the `cider` size is not in the paper, and lies in compat/.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from stylecap import compat
from stylecap.config import SacoNetworkSettings
from stylecap.errors import StylecapError
from stylecap.hardware import compute_dtype
from stylecap.lm.decoder import SourceFeatures, accepts_real, attention_weights
from stylecap.lm.gpt2 import Gpt2Decoder, load_pretrained, new_gpt2, shaped_as
from stylecap.lm.prefix import PrefixDecoder, PrefixModel
from stylecap.lm.pretrained import KEY, Base, Prompt, merge_lora
from stylecap.saco import storage
from stylecap.saco.encoder import PrefixEncoder, StyleAwareEncoder, mlp
from stylecap.store.cache import fixed_subset
from stylecap.store.grids import GridBatch, Grids
from stylecap.store.manifest import Caption, Request
from stylecap.text.vocabulary import Vocabulary

FITTED_ON = 500  # photos, from which the features' mean is taken
CPU = torch.device("cpu")


class Saco(nn.Module):
    def __init__(
        self,
        settings: SacoNetworkSettings,
        vocabulary: Vocabulary,
        styles: Sequence[str],
        features: Mapping[str, Any],
        feature_width: int,
        base: Base | None = None,
        prompt: Prompt | None = None,
    ) -> None:
        """With a `prompt`, the `base` reads the photo as a prefix. Without, GPT-2 attends to it."""
        super().__init__()
        self.settings, self.vocabulary, self.styles = settings, vocabulary, list(styles)
        self.features, self.feature_width = features, feature_width  # how its grids are made
        self.base, self.kind = base, base and base.kind
        self.lm = PrefixModel(base, prompt, settings.lora_rank) if base and prompt else None
        self.encoder: StyleAwareEncoder
        if self.lm:
            names = [self.lm.embed(vocabulary.encode(s)[:-1]).detach().mean(dim=0) for s in styles]
            own_tokens = self.kind == "vlm"
            self.encoder = PrefixEncoder(settings, feature_width, torch.stack(names), own_tokens)
        else:
            self.encoder = StyleAwareEncoder(settings, feature_width, len(styles))
            self.gpt2 = new_gpt2(settings, vocabulary)
            if base:
                load_pretrained(self.gpt2, base, settings.lora_rank)
        self.width = width = self.lm.width if self.lm else settings.width  # of V^s, s^v and h
        self.triplet = mlp(width, settings.width, width)
        self.match = nn.Linear(width, 1)  # only for Table 5's alternatives to Eq. 10
        shape = vocabulary, feature_width, settings.width
        self.prior = compat.new_word_prior(*shape) if settings.word_prior else None

    def encode(self, requests: Sequence[Request], grids: GridBatch) -> Tensor:
        """Eq. 2-4: [V^s; s^v] of each photo and style: [requests, cells + 1, width]."""
        photos = torch.tensor(grids.rows_of(requests), device=self.device)
        styles = torch.tensor([self.styles.index(style) for _, style in requests]).to(photos)
        cells = torch.from_numpy(grids.cells).to(self.device, non_blocking=True)
        return self.encoder(cells, photos, styles)

    def decoder(
        self, encoded: Tensor, source: SourceFeatures | None = None
    ) -> Gpt2Decoder | PrefixDecoder:
        """A decoder that reads `encoded`. Its `states` are Eq. 6, and its `head` is Eq. 7."""
        memory = encoded if self.settings.decoder_reads_style else encoded[:, :-1].contiguous()
        if self.lm:
            return PrefixDecoder(self.lm, self.vocabulary, memory, source)
        exact = bool(self.settings.pretrained)
        decoder = Gpt2Decoder(self.gpt2, self.vocabulary, memory, exact, source)
        return self.prior.added_to(decoder, source) if self.prior and source else decoder

    def read(self, requests: Sequence[Request], grids: GridBatch) -> Gpt2Decoder | PrefixDecoder:
        """Encodes photos with styles, and returns the decoder that captions them."""
        return self.decoder(self.encode(requests, grids), self.source(requests, grids))

    @accepts_real
    def triplet_vectors(self, states: Tensor, mask: Tensor) -> Tensor:
        """Eq. 9: h, the mean of MLP(h_i) over each caption's tokens: [rows, width]."""
        mapped = self.triplet(states).float() * mask[..., None]  # [rows, T, width]
        return mapped.sum(dim=1) / mask.sum(dim=1, keepdim=True)

    @torch.no_grad()
    def style_attention(self, requests: Sequence[Request], grids: GridBatch) -> Tensor:
        """Figure 5: the style's mean attention to each cell: [requests, cells]."""
        maps: list[Tensor] = []

        def record(layer: Any, inputs: tuple[Tensor]) -> None:
            query, key, _ = layer.heads_of(inputs[0])
            maps.append(attention_weights(query[:, :, -1:], key[:, :, :-1]).mean(dim=(1, 2)))

        with ExitStack() as hooks:
            for layer in self.encoder.layers[:-1]:
                hooks.enter_context(layer.register_forward_pre_hook(record))
            self.encode(requests, grids)
        return torch.stack(maps).mean(dim=0)

    def source(self, requests: Sequence[Request], grids: GridBatch) -> SourceFeatures:
        return SourceFeatures(grids.cells, grids.rows_of(requests), self.features)

    @property
    def device(self) -> torch.device:
        return self.match.weight.device

    @classmethod
    def untrained(
        cls,
        settings: SacoNetworkSettings,
        triplets: Sequence[Caption],
        grids: Grids,
        device: torch.device = CPU,
    ) -> "Saco":
        """The network is built on the CPU. Only a word prior's vectors are computed on `device`."""
        base = Base.pinned(settings.pretrained) if settings.pretrained else None
        prompt: Prompt | None = None
        vocabulary: Vocabulary
        if base:
            if base.kind == "vlm":
                _require_own_tokens(base.name, grids.settings)
            vocabulary, prompt = base.tokens()
            if base.kind == "gpt2":
                settings, prompt = shaped_as(base, settings), None
        else:
            vocabulary = Vocabulary.of_corpus((row.text for row in triplets), settings.min_count)
        styles = sorted({row.style for row in triplets})
        network = cls(settings, vocabulary, styles, grids.settings, grids.width, base, prompt)
        if settings.centred or settings.word_prior:
            photos = fixed_subset({str(row.image) for row in triplets}, FITTED_ON)
            network._fit_to(torch.from_numpy(grids.read(photos)), device)
        return network

    def _fit_to(self, grids: Tensor, device: torch.device) -> None:
        if self.encoder.centre is not None:
            self.encoder.centre.copy_(grids.mean(dim=(0, 1), dtype=torch.float32))
        if self.prior:
            self.prior.fit(grids, self.features, self.gpt2.wte.weight, device)

    def to_train(self, dtype: torch.dtype) -> "Saco":
        """Holds a language model's frozen weights in the type that training computes in."""
        for weight in self.lm.parameters() if self.lm else ():
            if not weight.requires_grad:
                weight.data = weight.data.to(dtype)
        return self

    def to_write(self, device: torch.device) -> "Saco":
        """Readies the network for inference on a device. It can then not be trained or saved."""
        merge_lora(self)
        if self.lm:
            self.lm.store_for_decoding(compute_dtype("auto", device))
        return self.to(device)

    def save(self, folder: Path) -> None:
        storage.save(self, folder)

    @classmethod
    def load(cls, folder: Path) -> "Saco":
        return storage.load(cls, folder)


def _require_own_tokens(name: str, features: Mapping[str, Any]) -> None:
    if [features[key] for key in ("backend", "backbone", "weights")] != ["vlm", name, "pretrained"]:
        raise StylecapError(
            f"{KEY}: `{name}` reads its own visual tokens. Set `features.backend: vlm`, "
            f"`features.backbone: {name}` and `features.weights: pretrained`."
        )
