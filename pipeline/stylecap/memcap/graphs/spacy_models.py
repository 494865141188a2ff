"""Finding a spaCy model's folder: a given one, an installed package, or a copy in the cache.

spaCy's published models are not on PyPI, so a missing one is fetched from conda-forge.
"""

import asyncio
import importlib.util
import logging
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from stylecap.errors import UnavailableError
from stylecap.store.cache import cache_root
from stylecap.store.files import expanded

log = logging.getLogger(__name__)

CHANNEL, VERSION = "conda-forge", "3.8.0"
PUBLISHED_NAME = re.compile(r"[a-z]{2,3}_[a-z]+_[a-z]+_(sm|md|lg|trf)")


def find_model(model: str) -> Path:
    """The model's folder. The first use of a published one fetches it into the cache."""
    if found := local_model(model):
        return found
    if not PUBLISHED_NAME.fullmatch(model):
        raise UnavailableError(
            f"parse.model: `{model}` is neither a folder nor a spaCy model such as en_core_web_sm"
        )
    _fetch(model, _cached(model))
    return _cached(model)


def local_model(model: str) -> Path | None:
    """A folder of that name, else an installed package, else the cache's copy."""
    if (folder := expanded(model)).is_dir():
        return folder
    return _installed(model) or (_cached(model) if _cached(model).is_dir() else None)


def _cached(model: str) -> Path:
    return cache_root() / "models" / f"{model}-{VERSION}"


def _installed(model: str) -> Path | None:
    package = importlib.util.find_spec(model) if model.isidentifier() else None
    return _inside(Path(package.origin).parent) if package and package.origin else None


def _inside(package: Path) -> Path | None:
    """A model's Python package holds the model in a folder named after its version."""
    return next((config.parent for config in package.glob(f"{package.name}-*/config.cfg")), None)


def _fetch(model: str, target: Path) -> None:
    """Unpacks beside the target and renames, so that no process ever sees half a model."""
    log.info("fetching spaCy's %s %s from %s", model, VERSION, CHANNEL)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
            with ThreadPoolExecutor(1) as pool:  # the caller, say a notebook, may run an event loop
                unpacked = pool.submit(asyncio.run, _download(model, Path(scratch))).result()
            unpacked.rename(target)
    except Exception as error:  # rattler's errors share no base class
        if target.is_dir():  # another process was quicker
            return
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise UnavailableError(
            f"parse.model: cannot fetch spaCy's `{model}` from {CHANNEL} ({cause}). Go online "
            f"once, or run `python -m spacy download {model}`, or name a model's folder."
        ) from error


async def _download(model: str, scratch: Path) -> Path:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    gateway, spec = Gateway(cache_dir=scratch / "index"), f"spacy-model-{model} =={VERSION}"
    found = await gateway.query([CHANNEL], ["noarch"], [spec], recursive=False)
    if builds := [record for records in found for record in records]:
        build = max(builds, key=lambda record: record.build_number)
        sha256, _ = await download_and_extract(Client(), build.url, scratch / "package")
        if sha256 != build.sha256:  # rattler accepts an expected checksum, but does not enforce it
            raise ValueError("the download does not match its checksum")
    if folder := _inside(scratch / "package" / "site-packages" / model):
        return folder
    raise LookupError(f"it has no version {VERSION} of that model")
