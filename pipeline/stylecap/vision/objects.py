"""The `objects` stage: what a detector finds in all photos, through the cache, into one file."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import torch
from PIL.Image import Image

from stylecap.hardware import find_device, keep_freed_memory
from stylecap.pretrained import weights_digest
from stylecap.settings import Device
from stylecap.store.cache import Arrays, cache_root, code_digest, key_of
from stylecap.store.manifest import Photo
from stylecap.store.objects import Detections, write_objects
from stylecap.store.photos import decode_photo
from stylecap.vision.per_photo import View, cached_results
from stylecap.vision.settings import ObjectSettings


class Detector(Protocol):
    """Gives a photo's `tags`, `scores` and `boxes`, best first, and perhaps its `regions`."""

    network: torch.nn.Module
    bf16: bool

    def __call__(self, photo: Image) -> Arrays: ...


def load_detector(settings: ObjectSettings, device: torch.device) -> Detector:
    """Imports only the back end that is asked for: the other may not be installed."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)  # random weights are the same in every run
        if settings.backend == "detr":
            from stylecap.vision.detr import Detr

            return Detr(settings, device)
        from stylecap.vision.faster_rcnn import FasterRcnn

        return FasterRcnn(settings, device)


def detect_objects(
    photos: Sequence[Photo], root: Path, out: Path, settings: ObjectSettings, device: Device
) -> None:
    """The threshold is applied after the cache, so trying another one detects nothing again."""
    keep_freed_memory()
    detector = load_detector(settings, find_device(device))

    def compute(_: Sequence[View], images: Sequence[Image]) -> list[Arrays]:
        return [detector(image) for image in images]

    code = code_digest(Path(inspect.getfile(type(detector))), Path(inspect.getfile(decode_photo)))
    recipe = settings.model_dump(exclude={"threshold", "precision"})
    key = key_of(recipe, weights_digest(detector.network), detector.bf16, code)
    views = [View(photo) for photo in photos]
    results = cached_results(views, root, cache_root() / "objects" / key, compute, 1, "objects")
    detections = (_confident(result, settings.threshold) for result in results)
    ids = [photo.id for photo in photos]
    write_objects(out, ids, detections, settings.max_objects, settings.model_dump())


def _confident(found: Arrays, threshold: float) -> Detections:
    keep = found["scores"] >= threshold
    tags = found["tags"][keep].tolist()
    return Detections(tags, found["scores"][keep], found["boxes"][keep], found.get("regions"))
