"""`features` and `objects`, from files to results. Ours also fills its cache and reads it back."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from benchmarks.races.race import Race, Run, cpu_params, photo_files, photos, prepared_data, within
from stylecap.hardware import find_device, keep_freed_memory
from stylecap.store.cache import Arrays
from stylecap.store.media import Frames
from stylecap.vision.per_photo import View, cached_results
from stylecap.vision.pooling import pooled_detections, pooled_grids

FOR_FEATURES, FOR_OBJECTS = 64, 24
DEVICE = find_device("auto")


def through_the_cache(
    compute: Callable[[Sequence[View], Sequence[Frames]], Sequence[Arrays]], count: int, size: int
) -> Run:
    keep_freed_memory()
    views, root = [View(photo) for photo in photos()[:count]], Path(cpu_params().data.root)

    def run() -> list[Arrays]:
        with tempfile.TemporaryDirectory() as cache:
            return list(cached_results(views, root, Path(cache), compute, size, "", DEVICE))

    return run


def timm_loop() -> Run:
    import timm
    from torchvision import transforms

    network = timm.create_model(cpu_params().features.backbone, pretrained=True).eval().to(DEVICE)
    steps = [
        transforms.Resize((256, 256), transforms.InterpolationMode.BICUBIC),
        transforms.CenterCrop(224),
        transforms.ToTensor(),
        transforms.Normalize(network.pretrained_cfg["mean"], network.pretrained_cfg["std"]),
    ]
    prepare, paths = transforms.Compose(steps), photo_files(FOR_FEATURES)

    @torch.inference_mode()
    def run() -> Any:
        grids = []
        for start in range(0, len(paths), 16):
            batch = [prepare(Image.open(path).convert("RGB")) for path in paths[start : start + 16]]
            maps = network.forward_features(torch.stack(batch).to(DEVICE))
            grids.append(maps.flatten(2).mT.half().cpu().numpy())
        return np.concatenate(grids)

    return run


def our_features() -> Run:
    from stylecap.vision.backbone import Backbone

    settings = cpu_params().features
    backbone = Backbone(settings, DEVICE)

    def compute(_: Sequence[View], media: Sequence[Frames]) -> list[Arrays]:
        return [{"grid": grid} for grid in pooled_grids(backbone, media)]

    return through_the_cache(compute, FOR_FEATURES, settings.batch_size)


def same_features(expected: Any, found: Sequence[Arrays]) -> dict[str, float]:
    expected = expected.astype(float)
    gap = np.linalg.norm(np.stack([each["grid"] for each in found]) - expected)
    return within("relative error", float(gap / np.linalg.norm(expected)), 2e-3)


def detection_pipeline() -> Run:
    from transformers import AutoImageProcessor, pipeline

    settings = cpu_params().objects
    size = {"shortest_edge": settings.size, "longest_edge": settings.size * 5 // 3}
    processor = AutoImageProcessor.from_pretrained(settings.model, size=size)
    detect = pipeline("object-detection", settings.model, image_processor=processor, device=DEVICE)
    paths = list(map(str, photo_files(FOR_OBJECTS)))
    return lambda: detect(paths, threshold=settings.threshold)


def our_objects() -> Run:
    from stylecap.vision.detr import Detr

    settings = cpu_params().objects.model_copy(update={"precision": "fp32"})
    detector = Detr(settings, DEVICE)

    def compute(_: Sequence[View], media: Sequence[Frames]) -> list[Arrays]:
        return pooled_detections(detector, media, settings.max_objects)

    return through_the_cache(compute, FOR_OBJECTS, settings.batch_size)


def same_objects(expected: Any, found: Sequence[Arrays]) -> dict[str, float]:
    gaps, wrong, settings = [0.0], 0, cpu_params().objects
    for theirs, ours in zip(expected, found, strict=True):
        theirs = sorted(theirs, key=lambda one: -one["score"])[: settings.max_objects]
        tags = ours["tags"][ours["scores"] >= settings.threshold]
        wrong += sorted(tags) != sorted(one["label"] for one in theirs)
        gaps += [abs(one["score"] - s) for one, s in zip(theirs, ours["scores"], strict=False)]
    return within("photos with other tags", wrong, 0) | within("score error", max(gaps), 5e-3)


FEATURES = Race(
    "a plain timm loop, batch 16",
    f"ResNet-50 on {FOR_FEATURES} photos",
    *(timm_loop, our_features, same_features),
    must=1.7,
    aim=3,
    needs=(prepared_data,),
)
OBJECTS = Race(
    "transformers' object-detection pipeline",
    f"DETR on {FOR_OBJECTS} photos",
    *(detection_pipeline, our_objects, same_objects),
    must=1.5,
    aim=2.5,
    needs=(prepared_data,),
)
