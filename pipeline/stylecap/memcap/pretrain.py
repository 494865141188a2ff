"""MemCap's first phase: factual sentences from graphs, with the memory silent.

Algorithm 1 pairs the graph of Up-Down's one caption with all of a photo's human captions, which
teaches the network to say what is not in the graph. That stays as `graphs: image`; `caption` gives
each sentence its own graph.
"""

from collections.abc import Mapping, Sequence

from stylecap.memcap.network import Memcap
from stylecap.memcap.reconstruction import Likelihood
from stylecap.memcap.sentences import Corpus, Sentence
from stylecap.memcap.settings import MemcapPretrainSettings, MemcapSettings
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.corpus import styles_to_learn
from stylecap.text.graphs.graph import SceneGraph
from stylecap.text.vocabulary import Vocabulary
from stylecap.text.words import split_words
from stylecap.training.loop import train
from stylecap.training.run import Run


def pretrain_memcap(
    corpus: Corpus,
    captions: Sequence[Caption],
    image_graphs: Mapping[str, SceneGraph],
    memcap: MemcapSettings,
    settings: MemcapPretrainSettings,
    run: Run,
) -> Memcap:
    styles = styles_to_learn(captions, memcap.styles)
    if settings.graphs == "image":
        seen = {c.id: image_graphs[c.image] for c in captions if c.style == FACTUAL and c.image}
        corpus = Corpus(corpus.rows, {**corpus.graphs, **seen})
    words = (word for each in corpus.training([FACTUAL, *styles]) for word in _words(each))
    network = Memcap(memcap, Vocabulary.of_words(words, memcap.network.min_count), styles)
    validation = corpus.validation([FACTUAL], run.settings.val_size)
    train(Likelihood(network, corpus.training([FACTUAL]), validation, settings), settings, run)
    return network


def _words(sentence: Sentence) -> list[str]:
    """With those of its graph's labels: they are lemmas, which the text itself may never use."""
    written = split_words(sentence.text)
    return [*written, *sentence.graph.label_words().difference(written)]
