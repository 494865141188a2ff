"""A trained model's folder: weights, configuration and a card."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError

from stylecap.errors import InputError
from stylecap.store.files import atomic, check_stamp, read_json, stamp, write_json, write_text

if TYPE_CHECKING:  # reading a configuration needs no torch
    from torch import Tensor, nn

FORMAT, VERSION = "model", 2
WEIGHTS, CONFIG, VOCABULARY, CARD = (
    "model.safetensors",
    "config.json",
    "tokenizer.json",
    "README.md",
)
BACKBONE, DECODER = "backbone", "decoder"  # where an export keeps the pretrained models
VOICE = "voice"  # the method of MemCap with a pretrained writer


def write_model(
    folder: Path, method: str, network: "nn.Module", config: Mapping[str, Any], card: str
) -> None:
    save_weights(folder, trained_weights(network))
    write_text(folder / CARD, card)
    write_config(folder, method, config)


def write_config(folder: Path, method: str, config: Mapping[str, Any]) -> None:
    write_json(folder / CONFIG, stamp(FORMAT, VERSION) | {"method": method, **config})


def read_config(folder: Path, method: str | None = None) -> dict[str, Any]:
    """The model's configuration. With `method`, a model of any other method is refused."""
    if not (folder / CONFIG).is_file():
        raise InputError(folder, f"not a trained model: it has no {CONFIG}")
    config: dict[str, Any] = read_json(folder / CONFIG)
    check_stamp(folder / CONFIG, config if isinstance(config, dict) else {}, FORMAT, VERSION)
    if method is not None and config["method"] != method:
        raise InputError(folder, f"holds a `{config['method']}` model, not a `{method}` one")
    return config


def trained_weights(network: "nn.Module") -> dict[str, "Tensor"]:
    """Its state without the frozen weights of a pretrained base, and with a tied weight once."""
    trained = {name for name, weight in network.named_parameters() if weight.requires_grad}
    others = dict(network.named_parameters(remove_duplicate=False)).keys() - trained
    return {name: tensor for name, tensor in network.state_dict().items() if name not in others}


def set_weights(network: "nn.Module", weights: Mapping[str, "Tensor"]) -> None:
    """`weights` must hold all of the `trained_weights`."""
    trained = trained_weights(network)
    rest = {name: tensor for name, tensor in network.state_dict().items() if name not in trained}
    network.load_state_dict({**rest, **weights})


def save_weights(folder: Path, state: Mapping[str, "Tensor"]) -> None:
    from safetensors.torch import save

    weights = {name: tensor.cpu().contiguous() for name, tensor in state.items()}
    with atomic(folder / WEIGHTS) as scratch:
        scratch.write_bytes(save(weights))


def load_weights(folder: Path, network: "nn.Module") -> None:
    from safetensors.torch import load_file

    try:
        set_weights(network, load_file(folder / WEIGHTS))
    except (OSError, SafetensorError, RuntimeError) as error:
        cause = f"the weights are missing, damaged or another model's ({error})"
        raise InputError(folder / WEIGHTS, cause) from error
