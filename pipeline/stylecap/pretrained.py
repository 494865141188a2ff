"""What loading any pretrained model needs: a clear failure, and a hash of its weights."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from stylecap.errors import UnavailableError


@contextmanager
def loading(name: str, key: str) -> Iterator[None]:
    """Turns a failure to load the model `name`, which the setting `key` chose, into one message."""
    try:
        yield
    except Exception as error:  # hubs, timm and transformers share no base class
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise UnavailableError(
            f"{key}: cannot load `{name}`. Check the name, and that this machine is online or "
            f"has the model in its cache. The library said: {cause}"
        ) from error


def weights_digest(network: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for tensor in network.state_dict().values():
        digest.update(tensor.cpu().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()
