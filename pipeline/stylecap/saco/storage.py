"""A SACO model's folder: its config, vocabulary, weights and model card."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stylecap.config import SacoNetworkSettings
from stylecap.lm.pretrained import Base, Prompt
from stylecap.lm.tokenizer import SubwordVocabulary
from stylecap.store.models import (
    BACKBONE,
    DECODER,
    VOCABULARY,
    load_weights,
    read_config,
    write_model,
)
from stylecap.text.vocabulary import Vocabulary, read_tokenizer

if TYPE_CHECKING:
    from stylecap.saco.model import Saco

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


def save(network: "Saco", folder: Path) -> None:
    config: dict[str, Any] = {
        "styles": network.styles,
        "network": network.settings.model_dump(),
        "features": network.features,
        "feature_width": network.feature_width,
    }
    if base := network.base:
        config["base"] = {"name": base.name, "revision": base.revision, "kind": network.kind}
        ends = {"start": network.vocabulary.start, "end": network.vocabulary.end}
        config["tokens"] = ends | (asdict(network.lm.prompt) if network.lm else {})
    network.vocabulary.save(folder / VOCABULARY)
    write_model(folder, "saco", network, config, _card(network))


def load(cls: type["Saco"], folder: Path) -> "Saco":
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
    if about := config.get("base"):  # a copy in the folder still goes by its published name
        network.base, network.kind = Base(about["name"], about["revision"]), about["kind"]
    load_weights(folder, network)
    return network.eval()


def base_of(folder: Path) -> Base | None:
    """The pretrained model that a saved one needs, if any. An export holds its own copy."""
    config = read_config(folder)
    about = config.get("base")
    if not about or (about["kind"] == "gpt2" and not config["network"]["lora_rank"]):
        return None
    copy = folder / (BACKBONE if about["kind"] == "vlm" else DECODER)
    return Base(str(copy)) if copy.is_dir() else Base(about["name"], about["revision"])


def _card(network: "Saco") -> str:
    rank, start = network.settings.lora_rank, network.settings.pretrained
    tuned = f"LoRA of rank {rank} on" if rank else "fine-tuned from"
    decoder = f"{tuned} `{start}`" if start else "GPT-2, trained afresh"
    if network.base and network.base.revision:
        decoder += f", revision `{network.base.revision}`"
    return CARD.format(
        styles="; ".join(network.styles),
        backbone=network.features["backbone"],
        decoder=decoder,
        prior=", with word vectors from that SigLIP's text tower" if network.prior else "",
    )
