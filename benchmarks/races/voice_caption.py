"""Photos to captions in a bundled voice, from their files.

The baseline runs the same models in float32 through `generate`, a photo at a time. It shares the
code that recalls examples and that checks and chooses drafts, so both sides work to the same rules.
"""

from collections.abc import Collection, Sequence
from itertools import cycle
from statistics import fmean
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from PIL import Image

from benchmarks.races.race import Race, Run, Sampled, photo_files, prepared_data, within
from stylecap import Captioner
from stylecap.batching import in_batches
from stylecap.captioner import loading
from stylecap.captioner.voices import DESCRIBE, DRAFTS, WRITING, load_voice
from stylecap.hardware import find_device, keep_freed_memory
from stylecap.lm.completion import MIN_P, Branch, Line
from stylecap.lm.pretrained import Base
from stylecap.memcap.voice.writer import VoiceWriter
from stylecap.store.manifest import Request
from stylecap.vision.describer import Describer

VOICE, PHOTOS, SAMPLE = "romantic", 32, 3
DEVICE = find_device("auto")


class Captions(NamedTuple):
    descriptions: dict[str, str]  # by file
    captions: dict[str, str]
    drafts: list[Line]


class PlainCompleter:
    """Draws a prompt's drafts with `generate` and its `num_return_sequences`."""

    def __init__(self, base: Base) -> None:
        self.network, (self.vocabulary, _) = base.network(torch.float32).to(DEVICE), base.tokens()

    @torch.inference_mode()
    def complete(
        self,
        prompts: Sequence[Sequence[int]],
        branches: Sequence[Branch],
        max_tokens: int,
        temperature: float,
        banned: Collection[int] = (),
    ) -> list[Line]:
        (prompt,), ends = prompts, self.vocabulary.line_ends
        tokens = torch.tensor([[*prompt, *branches[0].given]], device=DEVICE)
        output = self.network.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            num_return_sequences=len(branches),
            do_sample=True,
            temperature=temperature,
            min_p=MIN_P ** (1 / temperature),  # since transformers applies it after the temperature
            top_k=0,
            max_new_tokens=max_tokens,
            eos_token_id=ends,
            pad_token_id=self.vocabulary.end,
            suppress_tokens=sorted({*self.vocabulary.unwritable, *banned} - set(ends)),
            return_dict_in_generate=True,
            output_logits=True,
        )
        scores = self.network.compute_transition_scores(
            output.sequences, output.logits, normalize_logits=True
        )
        lines = []
        for row, own in zip(output.sequences[:, tokens.shape[1] :].tolist(), scores, strict=True):
            end = next((n for n, token in enumerate(row) if token in ends), len(row))
            text, total = self.vocabulary.decode(row[:end]), float(own[: end + 1].sum())
            lines.append(Line(text, total, end + 1, end < len(row)))
        return lines


def recorded(owner: Any, method: str) -> list[Any]:
    """A list that gathers the items that a method returns from now on."""
    items, original = [], getattr(owner, method)

    def record(*arguments: Any) -> Any:
        items.extend(result := original(*arguments))
        return result

    setattr(owner, method, record)
    return items


def transformers_loop() -> Run:
    keep_freed_memory()
    torch.manual_seed(0)
    # In float32, a `Describer` is one call of `generate` for each photo.
    describer = Describer(DESCRIBE.model_copy(update={"precision": "fp32"}), DEVICE)
    voice = load_voice(VOICE, DEVICE)
    voice.completer = PlainCompleter(voice.base)  # type: ignore[assignment]
    voice.checker(["A dog runs."], ["A dog is running."])
    writer, drafts = VoiceWriter(WRITING, voice), recorded(voice.completer, "complete")
    samples = cycle(in_batches(list(map(str, photo_files(PHOTOS))), SAMPLE))

    def run() -> Sampled:
        drafts.clear()
        described, written = {}, {}
        for file in next(samples):
            described[file] = describer(Image.open(file).convert("RGB"))
            ((written[file],),) = writer.write(described, [Request(file, VOICE)])
        return Sampled(Captions(described, written, drafts), len(written) / PHOTOS)

    return run


def our_captioner() -> Run:
    keep_freed_memory()
    captioner, files = Captioner.from_voice(VOICE), list(map(str, photo_files(PHOTOS)))
    # A captioner loads its models for its first photo.
    captioner.caption(Image.new("RGB", (64, 64), "green"), strength=-1)
    voice = captioner._writer.voice  # type: ignore[union-attr]
    voice.checker(["A dog runs."], ["A dog is running."])
    descriptions, drafts = recorded(Describer, "describe"), recorded(voice.completer, "complete")

    def run() -> Captions:
        descriptions.clear()
        drafts.clear()
        with patch.object(loading, "CACHED_DESCRIPTIONS", 1):  # or a repeat would describe nothing
            captions = captioner.caption(files)
        described, written = (dict(zip(files, c, strict=True)) for c in (descriptions, captions))
        return Captions(described, written, drafts)

    return run


def same_work(expected: Captions, found: Captions) -> dict[str, float]:
    """The sides draw other random numbers, so their drafts agree only in number and length."""

    def other_words(file: str) -> float:
        theirs, ours = (set(side.descriptions[file].split()) for side in (expected, found))
        return 1 - len(theirs & ours) / len(theirs | ours)

    lengths = [fmean(draft.tokens for draft in side.drafts) for side in (expected, found)]
    rounds = [len(side.drafts) / DRAFTS.samples / len(side.captions) for side in (expected, found)]
    plain = fmean(found.captions[file] == text for file, text in found.descriptions.items())
    return (
        within("other words in descriptions", fmean(map(other_words, expected.captions)), 0.6)
        | within("draft length gap", abs(lengths[1] / lengths[0] - 1), 0.5)
        | within("their extra rounds a photo", rounds[0] - rounds[1], 1)
        | within("share left plain", plain, 0.1)
    )


VOICE_CAPTION = Race(
    f"a transformers loop in float32, a photo at a time, timed on {SAMPLE} photos",
    f"{PHOTOS} photos to captions, at the `voice` size",
    *(transformers_loop, our_captioner, same_work),
    must=4,
    aim=10,
    needs=(prepared_data,),
    warm_up=False,
)
