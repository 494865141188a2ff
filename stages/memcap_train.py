"""Trains MemCap and its memory on the stylized text, by cross-entropy."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.memcap.network import Memcap
from stylecap.memcap.sentences import Corpus
from stylecap.memcap.train import train_memcap
from stylecap.training.run import resumable


def main(params: Params) -> None:
    text = Path("data/decomposed/captions.jsonl"), Path("data/graphs/captions.jsonl")
    start, curves = Path("models/memcap_pretrain"), Path("reports/memcap_train")
    settings = params.memcap_train
    with resumable(curves, params.training, params.device, [settings], [*text, start]) as run:
        network = Memcap.load(start)
        train_memcap(network, Corpus.read(*text), settings, run)
        network.save(Path("models/memcap_train"))


if __name__ == "__main__":
    run_stage(main, shared=True)
