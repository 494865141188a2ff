"""What loading any pretrained model needs: the cache first, a clear failure, and a hash."""

import hashlib
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import torch

from stylecap.errors import UnavailableError

T = TypeVar("T")

_one_at_a_time = threading.RLock()  # since loading sets switches of the whole process


@contextmanager
def loading(name: str, key: str) -> Iterator[None]:
    """Turns a failure to load the model `name`, which the setting `key` chose, into one message."""
    try:
        yield
    except Exception as error:  # hubs, timm and transformers share no base class
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise UnavailableError(
            f"{key}: cannot load `{name}`. Check the name, and that this machine is online or "
            f"has run `stylecap fetch models`. The library said: {cause}"
        ) from error


def from_hub(name: str, key: str, load: Callable[[str], T]) -> T:
    """Calls `load(name)`, and lets it reach the Hugging Face Hub only if the cache is not enough.

    So a machine with no network waits for no time-out, and a model never changes under a project.
    """
    from huggingface_hub import constants

    with _one_at_a_time, _quietly():
        was_offline, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
        try:
            with suppress(Exception):
                return load(name)
        finally:
            constants.HF_HUB_OFFLINE = was_offline
        with loading(name, key):
            return load(name)


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers lists the weights that we leave out on purpose, as if that were a fault."""
    log = logging.getLogger("transformers")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def weights_digest(network: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for tensor in network.state_dict().values():
        digest.update(tensor.cpu().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()
