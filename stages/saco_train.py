"""Trains SACO on the caption loss and its two contrasts."""

from functools import partial
from pathlib import Path

from stages import Params, run_stage
from stylecap import distributed
from stylecap.compat.word_vectors import word_vectors
from stylecap.config import FeatureSettings
from stylecap.saco.train import IndexFiles, probe_saco, train_saco
from stylecap.store.files import write_json
from stylecap.store.grids import Grids
from stylecap.store.manifest import read_captions
from stylecap.train.checkpoint import resumable


def main(params: Params) -> None:
    captions, grids = Path("data/prepared/captions.jsonl"), Path("data/features/grid.h5")
    files = IndexFiles(
        objects=Path("data/index/objects.faiss"),
        rows=Path("data/index/rows.json"),
        last=Path("data/index/last.faiss"),
        mining=Path("reports/saco_train/mining.json"),
        examples=Path("reports/saco_train/examples.json"),
    )
    curves, inputs = Path("reports/saco_train"), [captions, grids, files.objects, files.rows]
    settings = params.saco, params.saco_train
    with resumable(curves, params.training, params.device, settings, inputs) as run:
        seen = Grids(grids)
        vectors_of = partial(word_vectors, FeatureSettings(**seen.settings), run.device)
        texts = read_captions(captions)
        network = train_saco(texts, seen, files, *settings, run, vectors_of)
        if not distributed.is_main_process():
            return
        with run.saving(Path("models/saco_train"), saco=params.saco) as folder:
            network.save(folder)
        write_json(Path("reports/saco_train/probes.json"), probe_saco(network, texts, seen, run))


if __name__ == "__main__":
    run_stage(main, shared=True)
