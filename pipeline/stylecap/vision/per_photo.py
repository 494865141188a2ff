"""Runs a network over photos, keeping each result in the cache as soon as it exists."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch

from stylecap import distributed
from stylecap.batching import in_batches, prefetch
from stylecap.errors import InputError
from stylecap.progress import bar, track
from stylecap.store.cache import Arrays, code_digest, read_cached, sources_of, write_cached
from stylecap.store.manifest import Photo
from stylecap.store.media import CLIP_READER, Frames, is_clip, media_digest, open_media
from stylecap.vision.pooling import pooled_grids

log = logging.getLogger(__name__)

MOST_WORKERS = 8  # each holds a batch's activations
GPU_WORKERS = 3  # so that photos are decoded while the GPU works


@dataclass(frozen=True)
class View:
    """A photo as it is, or the random crop of it that a seed picks."""

    photo: Photo
    crop_seed: int | None = None

    def entry(self, folder: Path) -> Path:
        """The file that caches its result."""
        crop = "" if self.crop_seed is None else f"-{self.crop_seed:x}"
        clip = f"-clip-{_clip_code()}" if is_clip(self.photo.path) else ""
        return folder / self.photo.sha256[:2] / f"{self.photo.sha256}{crop}{clip}.npz"


@cache
def _clip_code() -> str:
    """A hash of the code that a clip's results depend on, and a photo's do not."""
    return code_digest(CLIP_READER, *sources_of(open_media, pooled_grids))


def cached_results(
    views: Sequence[View],
    root: Path,
    folder: Path,
    compute: Callable[[Sequence[View], Sequence[Frames]], Sequence[Arrays]],
    batch_size: int,
    label: str,
    device: torch.device,
) -> Iterator[Arrays]:
    """Computes the results that `folder` lacks, and returns an iterator over all, in order.

    Processes and threads take whole batches, so their number changes no result.
    """

    def compute_and_keep(batch: Sequence[View]) -> Sequence[Arrays]:
        results = compute(batch, [open_prepared(view.photo, root) for view in batch])
        for view, arrays in zip(batch, results, strict=True):
            write_cached(view.entry(folder), arrays, compressed=True)
        return results

    def absent() -> list[View]:
        distinct = {view.entry(folder): view for view in views}
        return [view for entry, view in distinct.items() if not entry.exists()]

    missing = distributed.on_main_process(absent)
    log.info("%s: %d to compute, %d in the cache", label, len(missing), len(views) - len(missing))
    batches = distributed.shard(in_batches(missing, batch_size))
    with bar(label, sum(map(len, batches)), "photos") as shown, _workers(device) as workers:
        for results in prefetch(compute_and_keep, batches, workers):
            shown.update(len(results))
    distributed.shutdown()
    return (
        read_cached(view.entry(folder)) or compute_and_keep([view])[0]
        for view in track(views, f"{label}: writing", "photos")
    )


@contextmanager
def _workers(device: torch.device) -> Iterator[int]:
    """Yields the number of worker threads. On a CPU, a batch for each core is the fastest."""
    threads = torch.get_num_threads()
    workers = GPU_WORKERS if device.type == "cuda" else min(threads, MOST_WORKERS)
    torch.set_num_threads(max(1, threads // workers))
    try:
        yield workers
    finally:
        torch.set_num_threads(threads)


def open_prepared(photo: Photo, root: Path) -> Frames:
    """Opens a photo of the manifest, and refuses one that has changed since."""
    path = root / photo.path
    if media_digest(path) != photo.sha256:
        raise InputError(path, "the photo has changed since the data were prepared: rerun that")
    return open_media(path)
