"""The `describe` stage: a pretrained captioner's sentence for every photo, through the cache."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stylecap import distributed
from stylecap.config import DescribeSettings, Device, Language
from stylecap.errors import StylecapError
from stylecap.hardware import device_key, find_device, keep_freed_memory, within_memory
from stylecap.hub import weights_digest
from stylecap.quantize import for_inference
from stylecap.store.cache import Arrays, cache_root, code_digest, key_of, sources_of
from stylecap.store.manifest import Photo
from stylecap.store.media import Frames, middle
from stylecap.store.photos import decode_photo
from stylecap.text.language import LANGUAGE_NAMES, language_of
from stylecap.vision.describer import Describer
from stylecap.vision.per_photo import View, cached_results


def describe_photos(
    photos: Sequence[Photo],
    root: Path,
    settings: DescribeSettings,
    device: Device,
    language: Language = "en",
) -> list[str]:
    keep_freed_memory()
    describer = Describer(settings, find_device(device))

    def compute(_: Sequence[View], media: Sequence[Frames]) -> list[Arrays]:
        texts = describer.describe(list(map(middle, media)))
        return [{"text": np.array([text], str)} for text in texts]

    code = code_digest(*sources_of(Describer, for_inference, decode_photo))
    recipe = settings.model_dump(exclude={"precision", "as_factual"})
    model = weights_digest(describer.network), str(describer.dtype)
    key = key_of(recipe, *model, code, *device_key(describer.device))
    views, folder = [View(photo) for photo in photos], cache_root() / "descriptions" / key
    with within_memory("name a smaller `describe.model`"):
        size, where = describer.batch_size, describer.device
        results = cached_results(views, root, folder, compute, size, "describe", where)
    if not distributed.is_main_process():
        return []
    texts = [str(result["text"][0]) for result in results]
    if (written := language_of(texts)) != language:
        raise StylecapError(
            f"`describe.model` wrote {LANGUAGE_NAMES[written]}, and `data.language` is {language}: "
            f"name a captioner and a `describe.prompt` that give {LANGUAGE_NAMES[language]}"
        )
    return texts
