"""Trains a method's network on the captions, by cross-entropy and any losses of its own."""

from stages import run_stage
from stylecap import distributed, paths
from stylecap.config import Kind, Params
from stylecap.store.files import write_json
from stylecap.store.grids import Grids
from stylecap.store.manifest import read_captions
from stylecap.store.models import VOICE, read_config
from stylecap.train.run import resumable


def saco(params: Params) -> None:
    from stylecap.saco.probes import probe_saco
    from stylecap.saco.train import IndexFiles, train_saco

    files = IndexFiles(
        objects=paths.OBJECT_INDEX,
        rows=paths.INDEX_ROWS,
        last=paths.LAST_INDEX,
        mining=paths.MINING,
        examples=paths.MINED_EXAMPLES,
    )
    curves, settings = paths.curves("saco", "train"), (params.saco, params.saco_train)
    inputs = [paths.CAPTIONS, paths.GRIDS, paths.OBJECT_INDEX, paths.INDEX_ROWS]
    with resumable(curves, params.training, params.device, settings, inputs) as run:
        captions, grids = read_captions(paths.CAPTIONS), Grids(paths.GRIDS)
        network = train_saco(captions, grids, files, *settings, run)
        if distributed.is_main_process():
            with run.saving(paths.weights("saco", "train"), saco=params.saco) as folder:
                network.save(folder)
            probes = probe_saco(network, captions, grids, run, params.saco_train.micro_batch)
            write_json(paths.PROBES, probes)


def memcap(params: Params) -> None:
    """Trains the LSTMs and their memory, or else a pretrained writer's adapter."""
    from stylecap.memcap.model import Memcap
    from stylecap.memcap.sentences import TrainingText
    from stylecap.memcap.train import train_memcap

    start, out = paths.weights("memcap", "pretrain"), paths.weights("memcap", "train")
    curves, settings = paths.curves("memcap", "train"), params.memcap_train
    text = paths.DECOMPOSED, paths.CAPTION_GRAPHS
    with resumable(curves, params.training, params.device, [settings], [*text, start]) as run:
        if read_config(start)["method"] == VOICE:
            from stylecap.memcap.voice.train import train_writer  # transformers is slow to import

            train_writer(start, out, settings, run)
            return
        network = Memcap.load(start)
        train_memcap(network, TrainingText.read(*text), settings, run)
        if distributed.is_main_process():
            with run.saving(out, start) as folder:
                network.save(folder)


def baseline(params: Params, method: Kind) -> None:
    from stylecap.baselines.train import train_baseline

    curves, name = paths.curves(method, "train"), "baseline_train"
    settings, inputs = (params.baseline, params.baseline_train), [paths.CAPTIONS, paths.GRIDS]
    with resumable(curves, params.training, params.device, settings, inputs, name) as run:
        captions, grids = read_captions(paths.CAPTIONS), Grids(paths.GRIDS)
        network = train_baseline(method, captions, grids, *settings, run)
        if distributed.is_main_process():
            with run.saving(paths.weights(method, "train"), baseline=params.baseline) as folder:
                network.save(folder)


if __name__ == "__main__":
    run_stage(saco, memcap, baseline, multiprocess=True)
