"""Teaches MemCap to write factual sentences from scene graphs, or fills a writer's memory."""

from stages import run_stage, skip_phase
from stylecap import distributed, paths
from stylecap.config import Params
from stylecap.hardware import find_device
from stylecap.memcap.sentences import TrainingText
from stylecap.memcap.train import pretrain_memcap
from stylecap.memcap.voice.pairs import read_pairs
from stylecap.store.manifest import read_all_text
from stylecap.text.scene_graph import read_graphs
from stylecap.train.run import resumable


def main(params: Params) -> None:
    text = paths.DECOMPOSED, paths.CAPTION_GRAPHS
    captions = paths.CAPTIONS, paths.DESCRIPTIONS
    out, curves = paths.weights("memcap", "pretrain"), paths.curves("memcap", "pretrain")
    if writer := params.memcap.writer:
        from stylecap.memcap.voice.model import Voice  # transformers is slow to import

        if distributed.is_main_process():
            Voice.of(read_pairs(paths.PAIRS), writer, find_device(params.device)).save(out)
            skip_phase("The writer is pretrained: this stage only fills its memory.", curves)
        return
    inputs = [*text, *captions, paths.IMAGE_GRAPHS]
    settings = params.memcap, params.memcap_pretrain
    with resumable(curves, params.training, params.device, settings, inputs) as run:
        corpus, image_graphs = TrainingText.read(*text), read_graphs(paths.IMAGE_GRAPHS)
        network = pretrain_memcap(corpus, read_all_text(*captions), image_graphs, *settings, run)
        if distributed.is_main_process():
            with run.saving(out, memcap=params.memcap) as folder:
                network.save(folder)


if __name__ == "__main__":
    run_stage(main, multiprocess=True)
