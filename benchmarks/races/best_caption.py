"""Photos to captions in two styles by SACO `best`, from their files, with a beam of 3.

Training that model takes hours, so this one is untrained. It would write whole paragraphs, so on
both sides the full stop is its end token.
"""

from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from benchmarks.races.race import (
    Race,
    Run,
    Sampled,
    params_with,
    photo_files,
    prepared_data,
    within,
)
from benchmarks.races.untrained import DEVICE, PeftBaseline, scratch_folder, untrained_best
from stylecap import Captioner
from stylecap.batching import in_batches
from stylecap.config import WritingSettings
from stylecap.decode.logits import LogitsMask
from stylecap.hardware import autocast, compute_dtype, keep_freed_memory
from stylecap.hub import from_hub, load_tokenizer
from stylecap.lm.tokenizer import SubwordVocabulary
from stylecap.packing import write_writing
from stylecap.saco.model import Saco
from stylecap.store.models import add_checksums
from stylecap.text.vocabulary import MAX_TOKENS

PHOTOS, BATCH = 32, 8


def set_up() -> tuple[Saco, WritingSettings]:
    keep_freed_memory()
    params = params_with("best")
    network = untrained_best(params).network
    tokenizer = from_hub(
        params.features.backbone, "features.backbone", load_tokenizer
    ).backend_tokenizer
    start, full_stop = network.vocabulary.start, tokenizer.token_to_id(".")
    network.vocabulary = SubwordVocabulary(tokenizer, start, full_stop)
    return network, params.generate.saco


def save_model(folder: Path) -> list[str]:
    """Writes a folder that `Captioner` opens, and returns the two styles to write in."""
    network, writing = set_up()
    network.save(folder)
    write_writing(folder, writing, [])
    add_checksums(folder)
    return network.styles[-2:]


def generate_with_peft() -> Run:
    network, writing = set_up()
    baseline, vocabulary = PeftBaseline(network, writing.photo_size or 0), network.vocabulary
    rules = LogitsMask(vocabulary, writing.max_words, DEVICE)
    batches = cycle(in_batches(photo_files(PHOTOS), BATCH))

    def ruled(tokens: Tensor, scores: Tensor) -> Tensor:
        return rules.apply(scores, rules.starts_word[tokens].sum(dim=1), tokens.shape[1])

    @torch.inference_mode()
    @autocast(DEVICE, compute_dtype("auto", DEVICE))  # type: ignore[untyped-decorator]
    def run() -> Sampled:
        files, captions = next(batches), {}
        start = torch.full((len(files), 1), vocabulary.start, device=DEVICE)
        for style in network.styles[-2:]:
            written = baseline.model.generate(
                inputs_embeds=baseline.embed(baseline.encode(files, [style] * len(files)), start),
                num_beams=writing.beam_size,
                length_penalty=writing.length_penalty,
                max_new_tokens=MAX_TOKENS - 1,
                logits_processor=[ruled],
                eos_token_id=vocabulary.end,
                pad_token_id=vocabulary.end,
            )
            for file, tokens in zip(files, written.tolist(), strict=True):
                captions[file, style] = vocabulary.decode(tokens)
        return Sampled(captions, len(files) / PHOTOS)

    return run


def our_captioner() -> Run:
    styles, files = save_model(folder := scratch_folder()), photo_files(PHOTOS)
    captioner = Captioner.load(folder)

    def run() -> dict[tuple[Path, str], str]:
        written = zip(files, captioner.caption(files, styles), strict=True)
        return {(file, style): text for file, own in written for style, text in own.items()}

    return run


def same_captions(expected: Any, found: Any) -> dict[str, float]:
    """Our tower has the exact GELU and its tokens are stored in 16 bits, which can turn a tie."""
    other = fmean(found[request] != caption for request, caption in expected.items())
    return within("share of other captions", other, 0.25)


BEST_CAPTION = Race(
    f"`generate` with peft, from pixels for each style, timed on one batch of {BATCH} photos",
    f"{PHOTOS} photos in two styles, by an untrained SACO `best`",
    *(generate_with_peft, our_captioner, same_captions),
    must=2,
    aim=5,
    needs=(prepared_data,),
    warm_up=False,
)
