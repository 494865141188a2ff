"""Fine-tunes SACO on CIDEr."""

from pathlib import Path

from stages import Params, run_stage
from stylecap import distributed
from stylecap.saco.model import Saco
from stylecap.store.grids import Grids
from stylecap.store.manifest import read_captions
from stylecap.text.classifier import StyleClassifier
from stylecap.train.checkpoint import resumable
from stylecap.train.self_critical import finetune_on_cider


def main(params: Params) -> None:
    captions, grids = Path("data/prepared/captions.jsonl"), Path("data/features/grid.h5")
    start, curves = Path("models/saco_train"), Path("reports/saco_finetune")
    classifiers = Path("models/classifiers")
    settings, inputs = params.saco_finetune, [captions, grids, start, classifiers]
    with resumable(curves, params.training, params.device, [settings], inputs) as run:
        network, judge = Saco.load(start).to_train(run.dtype), StyleClassifier.load(classifiers)
        finetune_on_cider(network, read_captions(captions), Grids(grids), settings, run, judge)
        if not distributed.is_main_process():
            return
        with run.saving(Path("models/saco_finetune"), start) as folder:
            network.save(folder)


if __name__ == "__main__":
    run_stage(main, shared=True)
