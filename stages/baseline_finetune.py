"""Fine-tunes one of the LSTM baselines on CIDEr."""

from pathlib import Path

from stages import Params, run_stage
from stylecap import distributed
from stylecap.baselines.model import Baseline
from stylecap.store.grids import Grids
from stylecap.store.manifest import read_captions
from stylecap.text.classifier import StyleClassifier
from stylecap.train.checkpoint import resumable
from stylecap.train.self_critical import finetune_on_cider


def main(params: Params, method: str) -> None:
    captions, grids = Path("data/prepared/captions.jsonl"), Path("data/features/grid.h5")
    start = Path(f"models/baseline_train/{method}")
    curves = Path(f"reports/baseline_finetune/{method}")
    classifiers = Path("models/classifiers")
    settings, inputs = params.baseline_finetune, [captions, grids, start, classifiers]
    name = "baseline_finetune"
    with resumable(curves, params.training, params.device, [settings], inputs, name) as run:
        network, judge = Baseline.load(start), StyleClassifier.load(classifiers)
        finetune_on_cider(network, read_captions(captions), Grids(grids), settings, run, judge)
        if not distributed.is_main_process():
            return
        with run.saving(Path(f"models/baseline_finetune/{method}"), start) as folder:
            network.save(folder)


if __name__ == "__main__":
    run_stage(main, shared=True)
