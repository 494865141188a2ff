"""Teaches MemCap to write factual sentences from scene graphs, or fills a writer's memory."""

from pathlib import Path

from stages import Params, run_stage, skip_phase
from stylecap import distributed
from stylecap.hardware import find_device
from stylecap.memcap.train import TrainingText, pretrain_memcap
from stylecap.memcap.voice.pairs import read_pairs
from stylecap.store.manifest import read_all_text
from stylecap.text.scene_graph import read_graphs
from stylecap.train.checkpoint import resumable


def main(params: Params) -> None:
    text = Path("data/decomposed/captions.jsonl"), Path("data/graphs/captions.jsonl")
    captions = Path("data/prepared/captions.jsonl"), Path("data/descriptions")
    out = Path("models/memcap_pretrain")
    curves, images = Path("reports/memcap_pretrain"), Path("data/graphs/images.jsonl")
    if writer := params.memcap.writer:
        from stylecap.memcap.voice.model import Voice  # only now: it brings in transformers

        pairs = read_pairs(Path("data/pairs/pairs.jsonl"))
        Voice.of(pairs, writer, find_device(params.device)).save(out)
        skip_phase("The writer is pretrained: this stage only fills its memory.", curves)
        return
    inputs = [*text, *captions, images]
    settings = params.memcap, params.memcap_pretrain
    with resumable(curves, params.training, params.device, settings, inputs) as run:
        corpus, image_graphs = TrainingText.read(*text), read_graphs(images)
        network = pretrain_memcap(corpus, read_all_text(*captions), image_graphs, *settings, run)
        if not distributed.is_main_process():
            return
        with run.saving(out, memcap=params.memcap) as folder:
            network.save(folder)


if __name__ == "__main__":
    run_stage(main, shared=True)
