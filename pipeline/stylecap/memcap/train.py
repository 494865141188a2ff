"""MemCap's second phase: stylized sentences from their content's graph and the memory."""

from collections.abc import Sequence

import numpy as np
import torch

from stylecap.memcap.network import Memcap
from stylecap.memcap.reconstruction import Likelihood, embed
from stylecap.memcap.sentences import Corpus, Sentence
from stylecap.training.loop import train
from stylecap.training.run import Run
from stylecap.training.settings import LikelihoodSettings


def train_memcap(network: Memcap, corpus: Corpus, settings: LikelihoodSettings, run: Run) -> None:
    sentences = corpus.training(network.styles)
    if network.settings.memory.write == "mean":
        fill_memory(network, sentences, np.random.default_rng(run.settings.seed))
    validation = corpus.validation(network.styles, run.settings.val_size)
    train(Likelihood(network, sentences, validation, settings), settings, run)


@torch.no_grad()
def fill_memory(network: Memcap, sentences: Sequence[Sentence], rng: np.random.Generator) -> None:
    """Starts each slot from a sentence with style words, repeating some if there are too few."""
    for number, style in enumerate(network.styles):
        own = [sentence for sentence in sentences if sentence.style == style]
        own = [sentence for sentence in own if sentence.style_words] or own
        drawn = np.resize(rng.permutation(len(own)), network.settings.memory.slots)
        network.memory.fill(number, *embed(network, [own[i] for i in drawn]))
