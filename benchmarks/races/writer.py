"""The voice's language model: one round of drafts for each prompt, in 8 bits on both sides.

The prompts are the writer's own, for the workspace's factual captions. llama.cpp gets as many
parallel sequences as we do, and reads a prompt once for all of its drafts.
"""

from itertools import cycle
from statistics import fmean
from typing import NamedTuple

import torch

from benchmarks.races.llama_cpp import Server, llama_cpp, q8_file
from benchmarks.races.race import Race, Run, Sampled, captions, prepared_data, within
from stylecap.batching import in_batches
from stylecap.captioner.voices import DRAFTS, WRITING, load_voice
from stylecap.hardware import keep_freed_memory
from stylecap.lm.completion import MIN_P, Branch
from stylecap.memcap.voice.model import Voice, prompt_for
from stylecap.store.cache import key_of
from stylecap.store.manifest import FACTUAL

VOICE, PROMPTS, MAX_TOKENS = "romantic", 32, 88
CPU = torch.device("cpu")


class Written(NamedTuple):
    lengths: list[int]  # of the drafts, in tokens
    probes: list[float]  # the likeliest token's log-probability after a few short prompts


def set_up() -> tuple[Voice, list[list[int]], list[list[int]]]:
    """The voice, the prompts to time, and the short ones that warm up and check both sides."""
    voice = load_voice(VOICE, CPU)
    vocabulary, _ = voice.base.tokens()

    def prompt(text: str, examples: int) -> list[int]:
        pairs = [pair for pair, _ in voice.recall(VOICE, text, voice.settings.examples)][:examples]
        return vocabulary.encode_as_is(prompt_for(VOICE, pairs[::-1], text))

    texts = [*{c.image: c.text for c in captions() if c.style == FACTUAL}.values()][:PROMPTS]
    return (
        voice,
        [prompt(t, voice.settings.examples) for t in texts],
        [prompt(t, 0) for t in texts[:3]],
    )


def llama_server() -> Run:
    voice, prompts, short = set_up()
    size, context = WRITING.batch_size, max(map(len, prompts)) + MAX_TOKENS
    server = Server(q8_file(voice.base), size * DRAFTS.samples, context)
    answers = server.complete(short, n_predict=1, n_probs=1, temperature=0)
    probes = [answer["completion_probabilities"][0]["logprob"] for answer in answers]
    batches = cycle(in_batches(prompts, size))  # a repeat must not find its prompts in the cache
    sampling = {
        "min_p": MIN_P,
        "temperature": DRAFTS.temperature,
        "samplers": ["min_p", "temperature"],
    }

    def run() -> Sampled:
        batch = list(next(batches))
        drafts = server.complete(
            batch, n_cmpl=DRAFTS.samples, n_predict=MAX_TOKENS, stop=["\n"], seed=0, **sampling
        )
        lengths = [draft["tokens_predicted"] for draft in drafts]
        return Sampled(Written(lengths, probes), len(batch) / len(prompts))

    return run


def our_writer() -> Run:
    keep_freed_memory()
    voice, prompts, short = set_up()
    greedy = [Branch(number, prompt[-1:]) for number, prompt in enumerate(short)]
    lines = voice.completer.complete([prompt[:-1] for prompt in short], greedy, 0)
    probes = [line.log_probability for line in lines]

    def run() -> Written:
        lengths = []
        for batch in in_batches(prompts, WRITING.batch_size):
            branches = [
                Branch(number, prompt[-1:], key_of(prompt, sample))
                for number, prompt in enumerate(batch)
                for sample in range(DRAFTS.samples)
            ]
            starts = [prompt[:-1] for prompt in batch]
            drafts = voice.completer.complete(starts, branches, MAX_TOKENS, DRAFTS.temperature)
            lengths += [draft.tokens for draft in drafts]
        return Written(lengths, probes)

    return run


def same_model(expected: Written, found: Written) -> dict[str, float]:
    error = max(abs(a - b) for a, b in zip(expected.probes, found.probes, strict=True))
    gap = abs(fmean(found.lengths) / fmean(expected.lengths) - 1)
    return within("log-probability error", error, 0.3) | within("draft length gap", gap, 0.3)


WRITER = Race(
    f"llama.cpp in Q8_0 with its prompt cache, timed on {WRITING.batch_size} prompts",
    f"{DRAFTS.samples} drafts for each of {PROMPTS} prompts, by SmolLM2-1.7B on the CPU",
    *(llama_server, our_writer, same_model),
    must=0.7,
    aim=1.2,
    needs=(prepared_data, llama_cpp),
    warm_up=False,
)
