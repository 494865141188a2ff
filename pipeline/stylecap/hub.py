"""What loading any pretrained model needs: the cache first, a clear failure, and a hash."""

import hashlib
import logging
import os
import re
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import torch

from stylecap.errors import InputError, StylecapError, UnavailableError
from stylecap.progress import readable_size

log = logging.getLogger(__name__)

T = TypeVar("T")

_one_at_a_time = threading.RLock()  # since loading sets switches of the whole process
_WEIGHTS = "model.safetensors"


class _MissingWeightsError(Exception):
    """`loading` adds which model lacks them, and which setting named it."""


def refuse_missing(missing: Collection[str], kind: str) -> None:
    """Libraries leave a weight that a file lacks as random numbers, and at most log that."""
    if missing:
        raise _MissingWeightsError(
            f"it lacks {len(missing)} of the weights of a {kind}, such as `{min(missing)}`"
        )


def load_whole(
    architecture: Any, name: str, fresh: Callable[[str], object] = lambda _: False, **options: Any
) -> Any:
    """transformers' `from_pretrained`, where only the weights that are `fresh` may be missing."""
    network, found = architecture.from_pretrained(name, output_loading_info=True, **options)
    missing = {*found["missing_keys"], *(key for key, *_ in found["mismatched_keys"])}
    refuse_missing([key for key in missing if not fresh(key)], type(network).__name__)
    return network


def load_tokenizer(name: str, **options: Any) -> Any:
    """Where its files are missing, as after a broken download, transformers makes an empty one."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder):
        raise LookupError("its vocabulary is missing")
    return tokenizer


@contextmanager
def loading(name: str, key: str) -> Iterator[None]:
    """Turns a failure to load the model `name`, which the setting `key` chose, into one message."""
    try:
        yield
    except StylecapError:
        raise
    except _MissingWeightsError as error:
        raise StylecapError(
            f"{key}: cannot use `{name}`: {error}. It is another kind of model, or incomplete."
        ) from None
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


def announce_downloads(names: Collection[str]) -> None:
    """Says which of these models the cache lacks, and how large the Hub says that they are."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    remote = (name for name in dict.fromkeys(names) if not os.path.isdir(name))
    sizes = {}
    for name in remote:
        with suppress(Exception):  # loading the model will say what is wrong
            if try_to_load_from_cache(name, _WEIGHTS) is None:
                sizes[name] = get_hf_file_metadata(hf_hub_url(name, _WEIGHTS)).size or 0
    if sizes:
        total, cache = readable_size(sum(sizes.values())), constants.HF_HUB_CACHE
        listed = "".join(f"\n  {name}: {readable_size(size)}" for name, size in sizes.items())
        log.warning("this first use downloads up to %s into %s:%s", total, cache, listed)


def model_folder(name: str | os.PathLike[str]) -> Path:
    """A path as it is. `owner/name`, where there is no folder `owner`, is fetched from the Hub."""
    owner = Path(name).parent
    is_id = isinstance(name, str) and re.fullmatch(r"\w[\w-]*/\w[\w.-]*", name)
    if not is_id or owner.exists() or owner == Path("models"):
        return Path(name)
    from huggingface_hub import snapshot_download

    try:
        return Path(from_hub(str(name), "model", snapshot_download))
    except UnavailableError as error:
        cause = "no such folder, and the Hugging Face Hub gives this machine no such model"
        raise InputError(Path(name), cause) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers lists the weights that we leave out on purpose, as if that were a fault."""
    theirs = logging.getLogger("transformers")
    level = theirs.level
    theirs.setLevel(logging.ERROR)
    try:
        yield
    finally:
        theirs.setLevel(level)


def weights_digest(network: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for tensor in network.state_dict().values():
        digest.update(tensor.cpu().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()
