"""LoRA on a voice's pairs, so that a small writer learns what a prompt alone cannot teach it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from stylecap import distributed
from stylecap.batching import shuffled_batches
from stylecap.config import LikelihoodSettings
from stylecap.errors import StylecapError
from stylecap.lm.completion import load_causal
from stylecap.lm.decoder import caption_loss, teacher_forcing
from stylecap.memcap.voice.model import Voice, prompt_for
from stylecap.memcap.voice.pairs import Pair
from stylecap.store.files import write_json
from stylecap.store.models import ADAPTER, copy_model
from stylecap.train.loop import train
from stylecap.train.run import TrainingRun
from stylecap.train.task import Epoch, Task, Validation

Batch = Sequence[Sequence[Pair]]  # prompts, each of one style's neighbouring pairs


class WriterTraining(Task[Batch]):
    """Every line of a prompt is learnt, from its content and the pairs that stand before it."""

    def __init__(self, voice: Voice, settings: LikelihoodSettings) -> None:
        from peft import LoraConfig, get_peft_model

        super().__init__()
        rank = voice.settings.lora_rank or 0
        lora = LoraConfig(
            task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, target_modules="all-linear"
        )
        self.network = get_peft_model(load_causal(voice.base), lora)
        self.voice, self.settings, self.weights = voice, settings, {"line": 1.0}
        self.vocabulary = voice.base.tokens()[0]
        if self.vocabulary.encode_as_is("a.\n")[-1] not in self.vocabulary.line_ends:
            raise StylecapError(
                f"the tokenizer of `{voice.base.name}` joins a line break to a full stop, so its "
                "lines cannot be learnt: set `memcap.writer.lora_rank` to null"
            )

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        """`batch_size` counts pairs, and an epoch holds each pair once."""
        memory, size = self.voice.memory, self.voice.settings.examples + 1
        prompts = [
            [memory.pairs[rows[n]] for n in group]
            for rows in memory.rows.values()
            for group in neighbourhoods(memory.vectors[rows], size, rng)
        ]
        return Epoch(shuffled_batches(prompts, max(1, self.settings.batch_size // size), rng))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        model = self.network.get_base_model()
        encoded = list(map(self.encode, batch))
        tokens, targets, _ = teacher_forcing([ids for ids, _ in encoded], 0, model.device)
        learnt = teacher_forcing([marks for _, marks in encoded], 0, model.device).targets.bool()[
            :, 1:
        ]
        states = model.base_model(tokens[:, 1:], use_cache=False).last_hidden_state
        logits = model.get_output_embeddings()(states[learnt])
        return {"line": caption_loss(logits, targets[:, 1:], learnt, self.settings.label_smoothing)}

    def encode(self, pairs: Sequence[Pair]) -> tuple[list[int], list[int]]:
        """A prompt's tokens, and a 1 for each that belongs to a line or ends one."""
        encode, style = self.vocabulary.encode_as_is, pairs[0].style
        ids, ends = encode(prompt_for(style, pairs, "")), set(self.vocabulary.line_ends)
        marks = [0] * len(ids)
        for number, pair in enumerate(pairs):
            start = len(encode(prompt_for(style, pairs[:number], pair.content)))
            end = next(place for place in range(start, len(ids)) if ids[place] in ends) + 1
            marks[start:end] = [1] * (end - start)
        return ids[:end], marks[:end]

    def validate(self) -> Validation:
        """No line is held out from a voice's memory for this, so the last epoch is kept."""
        return Validation(0, {}, samples=[])


def neighbourhoods(vectors: np.ndarray, size: int, rng: np.random.Generator) -> list[list[int]]:
    """All rows, in groups: a random row comes last, after the nearest that are still free."""
    free, groups = np.ones(len(vectors), bool), []
    for anchor in rng.permutation(len(vectors)):
        if free[anchor]:
            free[anchor] = False
            others = np.flatnonzero(free)
            order = np.argsort(-(vectors[others] @ vectors[anchor]), kind="stable")
            nearest = others[order[: size - 1]]
            free[nearest] = False
            groups.append([*nearest[::-1].tolist(), int(anchor)])
    return groups


def train_writer(start: Path, out: Path, settings: LikelihoodSettings, run: TrainingRun) -> None:
    """Copies the voice in `start` to `out`, with an adapter if it has a `lora_rank`."""
    voice = Voice.load(start, torch.device("cpu"))
    (run.curves / "plots").mkdir(parents=True, exist_ok=True)
    write_json(run.curves / "metrics.json", {})
    task = WriterTraining(voice, settings) if voice.settings.lora_rank else None
    if task:
        train(task, settings, run)
    if not distributed.is_main_process():
        return
    with run.saving(out, start) as folder:
        copy_model(start, folder)
        if task:
            config = task.network.peft_config["default"]
            config.target_modules = sorted(config.target_modules)  # a set's order differs by run
            task.network.save_pretrained(folder / ADAPTER, save_embedding_layers=False)
            (folder / ADAPTER / "README.md").unlink(missing_ok=True)  # an empty form
