"""Trains MemCap and its memory, or a pretrained writer's adapter, by cross-entropy."""

from pathlib import Path

from stages import Params, run_stage
from stylecap import distributed
from stylecap.memcap.model import Memcap
from stylecap.memcap.train import TrainingText, train_memcap
from stylecap.store.models import VOICE, read_config
from stylecap.train.checkpoint import resumable


def main(params: Params) -> None:
    text = Path("data/decomposed/captions.jsonl"), Path("data/graphs/captions.jsonl")
    start, curves = Path("models/memcap_pretrain"), Path("reports/memcap_train")
    settings, out = params.memcap_train, Path("models/memcap_train")
    with resumable(curves, params.training, params.device, [settings], [*text, start]) as run:
        if read_config(start)["method"] == VOICE:
            from stylecap.memcap.voice.train import train_writer  # only now: transformers is slow

            train_writer(start, out, settings, run)
        else:
            network = Memcap.load(start)
            train_memcap(network, TrainingText.read(*text), settings, run)
            if not distributed.is_main_process():
                return
            with run.saving(out, start) as folder:
                network.save(folder)


if __name__ == "__main__":
    run_stage(main, shared=True)
