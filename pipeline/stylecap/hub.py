"""Loading pretrained models: from the cache first, with every weight, or with a clear failure."""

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
from stylecap.paths import MODELS
from stylecap.progress import readable_size

log = logging.getLogger(__name__)

T = TypeVar("T")

WEIGHTS = "model.safetensors"
# What loaders raise for a file that the cache lacks. Tokenizers raise any of these.
NOT_CACHED = OSError, LookupError, ValueError, TypeError

_one_at_a_time = threading.RLock()  # transformers sets torch's default dtype while it loads


def from_hub(name: str, key: str, load: Callable[..., T]) -> T:
    """Calls `load(name, local_files_only=True)`, and goes online only if the cache is not enough.

    So a machine with no network waits for no time-out, and a model never changes under a project.
    `key` is the setting that names the model, for the message if it cannot be loaded.
    """
    with _one_at_a_time, _quietly(), loading(name, key):
        with suppress(*NOT_CACHED):
            return load(name, local_files_only=True)
        return load(name, local_files_only=False)


class _MissingWeightsError(Exception):
    """`loading` adds which model lacks them, and which setting named it."""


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
    except Exception as error:  # the errors of the Hub, timm and transformers share no other base
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise UnavailableError(
            f"{key}: cannot load `{name}`. Check the name, and that this machine is online or "
            f"has run `stylecap fetch models`. The library said: {cause}"
        ) from error


def load_whole(
    architecture: Any, name: str, fresh: Callable[[str], object] = lambda _: False, **options: Any
) -> Any:
    """transformers' `from_pretrained`, where only the weights that are `fresh` may be missing."""
    from transformers.utils import cached_file

    source = name
    if options.get("local_files_only") and not os.path.isdir(name):
        # Given the name, transformers would still ask the Hub for adapters and conversions.
        revision = options.get("revision")
        config = cached_file(name, "config.json", revision=revision, local_files_only=True)
        source = os.path.dirname(config)
    network, found = architecture.from_pretrained(source, output_loading_info=True, **options)
    network.name_or_path = network.config.name_or_path = name  # which peft saves with an adapter
    missing = {*found["missing_keys"], *(key for key, *_ in found["mismatched_keys"])}
    refuse_missing([key for key in missing if not fresh(key)], type(network).__name__)
    return network


def refuse_missing(missing: Collection[str], kind: str) -> None:
    """Libraries leave a weight that a file lacks as random numbers, and at most log that."""
    if missing:
        raise _MissingWeightsError(
            f"it lacks {len(missing)} of the weights of a {kind}, such as `{min(missing)}`"
        )


def load_tokenizer(name: str, **options: Any) -> Any:
    """Refuses the empty tokenizer that transformers makes up when the files are missing."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder):
        raise LookupError("its vocabulary is missing")
    return tokenizer


def announce_downloads(names: Collection[str]) -> None:
    """Says which of these models the cache lacks, and how large the Hub says that they are."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError, HTTPError  # type: ignore[attr-defined]

    remote = (name for name in dict.fromkeys(names) if not os.path.isdir(name))
    sizes = {}
    for name in remote:
        with suppress(HFValidationError, HTTPError, OSError):  # loading will say what is wrong
            if try_to_load_from_cache(name, WEIGHTS) is None:
                sizes[name] = get_hf_file_metadata(hf_hub_url(name, WEIGHTS)).size or 0
    if sizes:
        total, cache = readable_size(sum(sizes.values())), constants.HF_HUB_CACHE
        listed = "".join(f"\n  {name}: {readable_size(size)}" for name, size in sizes.items())
        log.warning("this first use downloads up to %s into %s:%s", total, cache, listed)


def model_folder(name: str | os.PathLike[str]) -> Path:
    """A path as it is. `owner/name`, where there is no folder `owner`, is fetched from the Hub."""
    owner = Path(name).parent
    is_id = isinstance(name, str) and re.fullmatch(r"\w[\w-]*/\w[\w.-]*", name)
    if not is_id or owner.exists() or owner == MODELS:
        return Path(name)
    from huggingface_hub import snapshot_download

    try:
        return Path(from_hub(str(name), "model", snapshot_download))
    except UnavailableError as error:
        cause = "no such folder, and the Hugging Face Hub gives this machine no such model"
        raise InputError(Path(name), cause) from error


def weights_digest(network: torch.nn.Module) -> str:
    """Identifies a loaded model in the keys of caches, whatever its name."""
    digest = hashlib.sha256()
    for tensor in network.state_dict().values():
        digest.update(tensor.cpu().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()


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
