"""SACO's network, and its folder on disk."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from stylecap import compat
from stylecap.config import SacoNetworkSettings
from stylecap.errors import StylecapError
from stylecap.hardware import compute_dtype
from stylecap.lm.decoder import SourceFeatures, TeacherForced, attention_weights, teacher_forcing
from stylecap.lm.gpt2 import Gpt2Decoder, load_pretrained, new_gpt2, shaped_as
from stylecap.lm.prefix import PrefixDecoder, PrefixModel
from stylecap.lm.pretrained import KEY, Base, Prompt, merge_lora
from stylecap.lm.tokenizer import SubwordVocabulary
from stylecap.saco.encoder import PrefixEncoder, StyleAwareEncoder, mlp
from stylecap.store.cache import fixed_subset
from stylecap.store.grids import GridBatch, Grids
from stylecap.store.manifest import Caption, Request
from stylecap.store.models import (
    BACKBONE,
    DECODER,
    VOCABULARY,
    load_weights,
    read_config,
    write_model,
)
from stylecap.text.vocabulary import Vocabulary, read_tokenizer

FITTED_ON = 500  # photos, for the features' mean
CPU = torch.device("cpu")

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
        self.width = width = self.lm.width if self.lm else settings.width  # of outputs
        self.triplet = mlp(width, settings.width, width)  # Eq. 9
        self.match = nn.Linear(width, 1)  # only for the rival losses of Table 5
        shape = vocabulary, feature_width, settings.width
        self.prior = compat.new_word_prior(*shape) if settings.word_prior else None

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
        """As fast as it can be on the device. It can then be neither trained nor saved."""
        merge_lora(self)
        for weight in self.lm.parameters() if self.lm else ():  # rotary buffers stay exact
            weight.data = weight.data.to(compute_dtype("auto", device))
        return self.to(device)

    @property
    def device(self) -> torch.device:
        return self.match.weight.device

    def encode(self, requests: Sequence[Request], grids: GridBatch) -> Tensor:
        """[V^s; s^v] of each photo and style: [requests, cells + 1, width]."""
        photos = torch.tensor(grids.rows_of(requests), device=self.device)
        styles = torch.tensor([self.styles.index(style) for _, style in requests]).to(photos)
        cells = torch.from_numpy(grids.cells).to(self.device, non_blocking=True)
        return self.encoder(cells, photos, styles)

    @torch.no_grad()
    def style_attention(self, requests: Sequence[Request], grids: GridBatch) -> Tensor:
        """Figure 5: the style's attention to each cell, in all heads: [requests, cells]."""
        maps: list[Tensor] = []

        def note(layer: Any, inputs: tuple[Tensor]) -> None:
            query, key, _ = layer.heads_of(inputs[0])
            maps.append(attention_weights(query[:, :, -1:], key[:, :, :-1]).mean(dim=(1, 2)))

        with ExitStack() as hooks:
            for layer in self.encoder.layers[:-1]:
                hooks.enter_context(layer.register_forward_pre_hook(note))
            self.encode(requests, grids)
        return torch.stack(maps).mean(dim=0)

    def source(self, requests: Sequence[Request], grids: GridBatch) -> SourceFeatures:
        return SourceFeatures(grids.cells, grids.rows_of(requests), self.features)

    def decoder(
        self, encoded: Tensor, source: SourceFeatures | None = None
    ) -> Gpt2Decoder | PrefixDecoder:
        memory = encoded if self.settings.decoder_reads_style else encoded[:, :-1].contiguous()
        if self.lm:
            return PrefixDecoder(self.lm, self.vocabulary, memory, source)
        exact = bool(self.settings.pretrained)
        decoder = Gpt2Decoder(self.gpt2, self.vocabulary, memory, exact, source)
        return self.prior.added_to(decoder, source) if self.prior and source else decoder

    def read(self, requests: Sequence[Request], grids: GridBatch) -> Gpt2Decoder | PrefixDecoder:
        return self.decoder(self.encode(requests, grids), self.source(requests, grids))

    def triplet_vectors(self, states: Tensor, mask: Tensor) -> Tensor:
        """Eq. 9, without its stray minus sign: the mean of MLP(h_i) over each caption's tokens."""
        mapped = self.triplet(states).float() * mask[..., None]  # [rows, T, width]
        return mapped.sum(dim=1) / mask.sum(dim=1, keepdim=True)

    def save(self, folder: Path) -> None:
        config: dict[str, Any] = {
            "styles": self.styles,
            "network": self.settings.model_dump(),
            "features": self.features,
            "feature_width": self.feature_width,
        }
        rank, start = self.settings.lora_rank, self.settings.pretrained
        tuned = f"LoRA of rank {rank} on" if rank else "fine-tuned from"
        decoder = f"{tuned} `{start}`" if start else "GPT-2, trained afresh"
        if base := self.base:
            config["base"] = {"name": base.name, "revision": base.revision, "kind": self.kind}
            ends = {"start": self.vocabulary.start, "end": self.vocabulary.end}
            config["tokens"] = ends | (asdict(self.lm.prompt) if self.lm else {})
            decoder += f", revision `{base.revision}`" if base.revision else ""
        card = CARD.format(
            styles="; ".join(self.styles),
            backbone=self.features["backbone"],
            decoder=decoder,
            prior=", with word vectors from that SigLIP's text tower" if self.prior else "",
        )
        self.vocabulary.save(folder / VOCABULARY)
        write_model(folder, "saco", self, config, card)

    @classmethod
    def load(cls, folder: Path) -> "Saco":
        config, path = read_config(folder, "saco"), folder / VOCABULARY
        settings, base, prompt = SacoNetworkSettings(**config["network"]), base_of(folder), None
        if tokens := config.get("tokens"):
            vocabulary: Vocabulary = SubwordVocabulary(
                read_tokenizer(path), tokens["start"], tokens["end"]
            )
            prompt = Prompt(tokens["before"], tokens["after"]) if "before" in tokens else None
        else:
            vocabulary = Vocabulary.load(path)
        shape = config["styles"], config["features"], config["feature_width"]
        network = cls(settings, vocabulary, *shape, base, prompt)
        if about := config.get("base"):  # under its published name, wherever it was read from
            network.base, network.kind = Base(about["name"], about["revision"]), about["kind"]
        load_weights(folder, network)
        return network.eval()


def base_of(folder: Path) -> Base | None:
    """The pretrained model that a saved one cannot run without: an export's copy, if it has one."""
    config = read_config(folder)
    about = config.get("base")
    if not about or (about["kind"] == "gpt2" and not config["network"]["lora_rank"]):
        return None
    copy = folder / (BACKBONE if about["kind"] == "vlm" else DECODER)
    return Base(str(copy)) if copy.is_dir() else Base(about["name"], about["revision"])


def _require_own_tokens(name: str, features: Mapping[str, Any]) -> None:
    if [features[key] for key in ("backend", "backbone", "weights")] != ["vlm", name, "pretrained"]:
        raise StylecapError(
            f"{KEY}: `{name}` reads its own visual tokens. Set `features.backend: vlm`, "
            f"`features.backbone: {name}` and `features.weights: pretrained`."
        )


# What SACO's network makes of some triplets, which is what every loss reads.


class Outputs(NamedTuple):
    decoder: Gpt2Decoder | PrefixDecoder
    encoded: Tensor  # [pairs, cells + 1, width]: one for each distinct photo and style
    pairs: Tensor  # [rows]: each triplet's place in `encoded`
    forced: TeacherForced
    states: Tensor  # [rows, T, width]


class Mined(NamedTuple):
    """A batch's examples, as rows of `seen`."""

    seen: "Pass"  # the batch's own rows, and after them the retrieved ones
    anchors: Tensor  # [A]
    positives: Tensor  # [A]
    negatives: Tensor  # [A, M], with -1 where there were too few


class Pass(Outputs):
    """The outputs, and what they are of. It unpacks into the five outputs alone."""

    photos: Sequence[str]  # each row's photo id
    styles: Sequence[str]
    style_ids: Tensor  # [rows]: places in the network's `styles`
    epoch: int = 0  # counted from 0
    mined: Mined | None = None  # None if no row is an anchor

    @classmethod
    def of(
        cls,
        network: Saco,
        requests: Sequence[Request],
        captions: Sequence[Sequence[int]],
        grids: GridBatch,
    ) -> "Pass":
        """Reads each request's caption, and encodes each distinct photo and style once."""
        distinct = {request: i for i, request in enumerate(dict.fromkeys(requests))}
        pairs = torch.tensor([distinct[request] for request in requests], device=network.device)
        encoded = network.encode(list(distinct), grids)
        forced = teacher_forcing(captions, network.vocabulary.start, pairs.device)
        decoder = network.decoder(encoded, network.source(list(distinct), grids))
        states = decoder.states(pairs, forced.tokens, forced.mask)
        seen = cls(decoder, encoded, pairs, forced, states)
        seen.photos, seen.styles = zip(*requests, strict=True)
        seen.style_ids = pairs.new_tensor([network.styles.index(style) for style in seen.styles])
        return seen

    def _replace(self, **outputs: Any) -> Self:
        seen = super()._replace(**outputs)
        vars(seen).update(vars(self))
        return seen

    def first(self, rows: int) -> "Pass":
        forced = TeacherForced(*(part[:rows] for part in self.forced))
        seen = self._replace(pairs=self.pairs[:rows], forced=forced, states=self.states[:rows])
        seen.photos, seen.styles = self.photos[:rows], self.styles[:rows]
        seen.style_ids = self.style_ids[:rows]
        return seen

    def logits(self) -> Tensor:
        """Eq. 7 at each token of the captions: [tokens, vocabulary]."""
        return self.decoder.logits_of(self.states, self.pairs, self.forced.mask)
