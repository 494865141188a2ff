"""The baseline: the same pretrained captioner, asked for the style. Its whole answer counts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from benchmarks.voice.folder import VOICES
from stylecap.config import DescribeSettings
from stylecap.hardware import find_device, keep_freed_memory
from stylecap.store.cache import Arrays, cache_root, code_digest, key_of
from stylecap.store.manifest import Photo
from stylecap.store.media import Frames, middle
from stylecap.vision.describer import Describer
from stylecap.vision.per_photo import View, cached_results

PROMPTS = (
    "Write a {style} one-sentence caption for this photo.",
    "Describe this photo in one short sentence with a {style} sentiment.",
    "Describe this photo in one short sentence, using {style} adjectives such as {adjectives}.",
    "You {feel} this photo. Say in one sentence what it shows, and let your feeling show.",
    "Here are {style} captions of other photos: {examples} Write one like them for this photo.",
)
FILLERS = {
    "negative": {
        "adjectives": "ugly, dirty, lonely or stupid",
        "feel": "hate",
        "examples": '"A lonely man sits on a dirty bench." "A stupid cat hides in an ugly box."',
    },
    "positive": {
        "adjectives": "beautiful, nice, happy or great",
        "feel": "love",
        "examples": '"A happy man sits on a nice bench." "A cute cat hides in a great box."',
    },
}
ASKED = [prompt.format(style=voice, **FILLERS[voice]) for prompt in PROMPTS for voice in VOICES]


def prompted(photos: Sequence[Photo], root: Path, settings: DescribeSettings) -> list[list[str]]:
    """For each photo, the answer to each of `ASKED`. The photo is encoded once for all of them."""
    keep_freed_memory()
    describer = Describer(settings, find_device("auto"))
    network, tokenizer = describer.network, describer.processor.tokenizer

    @torch.inference_mode()
    def answers(_: Sequence[View], seen_as: Sequence[Frames]) -> list[Arrays]:
        each = [describer.inputs([middle(seen_as[0])], question) for question in ASKED]
        seen = network.get_image_features(each[0]["pixel_values"]).pooler_output
        ids = {"input_ids": [own["input_ids"][0] for own in each]}
        text = tokenizer.pad(ids, padding_side="left", return_tensors="pt").to(describer.device)
        embedded = network.get_input_embeddings()(text["input_ids"])
        embedded[text["input_ids"] == network.config.image_token_id] = seen[0].repeat(len(ASKED), 1)
        written = network.generate(
            inputs_embeds=embedded,
            attention_mask=text["attention_mask"],
            max_new_tokens=settings.max_tokens,
            do_sample=False,
        )
        texts = tokenizer.batch_decode(written, skip_special_tokens=True)
        return [{"texts": np.array([" ".join(text.split()) for text in texts], str)}]

    key = key_of(settings.model_dump(), str(describer.dtype), code_digest(Path(__file__)))
    folder, views = cache_root() / "descriptions" / key, [View(photo) for photo in photos]
    found = cached_results(views, root, folder, answers, 1, "prompts", describer.device)
    return [own["texts"].tolist() for own in found]
