"""The `objects` stage: what a detector finds in all photos, through the cache, into one file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import torch
from PIL.Image import Image

from stylecap import distributed
from stylecap.config import Device, ObjectSettings
from stylecap.hardware import device_key, find_device, keep_freed_memory, within_memory
from stylecap.hub import weights_digest
from stylecap.store.cache import Arrays, cache_root, code_digest, key_of, sources_of
from stylecap.store.manifest import Photo
from stylecap.store.media import Frames
from stylecap.store.objects import Detections, write_objects
from stylecap.store.photos import SHRUNK_BY, decode_photo
from stylecap.vision.per_photo import View, cached_results
from stylecap.vision.pooling import pooled_detections


class Detector(Protocol):
    """Gives each photo's `tags`, `scores` and `boxes`, best first, and perhaps its `regions`."""

    network: torch.nn.Module
    dtype: torch.dtype
    sources: list[Path]  # of the code that its results depend on

    def __call__(self, photos: Sequence[Image]) -> list[Arrays]: ...


def load_detector(
    settings: ObjectSettings, device: torch.device, saved: Path | None = None
) -> Detector:
    """Imports only the back end that is asked for: the other may not be installed.

    `saved` holds the weights of a Faster R-CNN that was exported with a model.
    """
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)  # random weights are the same in every run
        if settings.backend == "detr":
            from stylecap.vision.detr import Detr

            return Detr(settings, device)
        from stylecap.vision.faster_rcnn import FasterRcnn

        return FasterRcnn(settings, device, saved)


def detect_objects(
    photos: Sequence[Photo], root: Path, out: Path, settings: ObjectSettings, device: Device
) -> None:
    """The threshold is applied after the cache, so trying another one detects nothing again."""
    keep_freed_memory()
    found_device = find_device(device)
    detector = load_detector(settings, found_device)

    def compute(_: Sequence[View], media: Sequence[Frames]) -> list[Arrays]:
        results = pooled_detections(detector, media, settings.max_objects)
        factors = (frames[0].info.get(SHRUNK_BY, 1) for frames in media)
        return [r | {"boxes": r["boxes"] * f} for r, f in zip(results, factors, strict=True)]

    code = code_digest(*detector.sources, *sources_of(detect_objects, decode_photo))
    recipe = settings.model_dump(exclude={"threshold", "precision", "batch_size"})
    model = weights_digest(detector.network), str(detector.dtype)
    key = key_of(recipe, *model, code, *device_key(found_device))
    views, folder = [View(photo) for photo in photos], cache_root() / "objects" / key
    with within_memory("lower `objects.batch_size`, or else `objects.size`"):
        size = settings.batch_size
        results = cached_results(views, root, folder, compute, size, "objects", found_device)
    if not distributed.is_main_process():
        return
    detections = (_confident(result, settings.threshold) for result in results)
    ids = [photo.id for photo in photos]
    write_objects(out, ids, detections, settings.max_objects, settings.model_dump())


def _confident(found: Arrays, threshold: float) -> Detections:
    keep = found["scores"] >= threshold
    tags = found["tags"][keep].tolist()
    return Detections(tags, found["scores"][keep], found["boxes"][keep], found.get("regions"))
