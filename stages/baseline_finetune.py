"""Fine-tunes one of the LSTM baselines on CIDEr."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.baselines.network import Baseline
from stylecap.store.grids import Grids
from stylecap.store.manifest import read_captions
from stylecap.training.cider_finetuning import finetune_on_cider
from stylecap.training.run import resumable


def main(params: Params, method: str) -> None:
    captions, grids = Path("data/prepared/captions.jsonl"), Path("data/features/grid.h5")
    start = Path(f"models/baseline_train/{method}")
    curves = Path(f"reports/baseline_finetune/{method}")
    settings, inputs = params.baseline_finetune, [captions, grids, start]
    name = "baseline_finetune"
    with resumable(curves, params.training, params.device, [settings], inputs, name) as run:
        network = Baseline.load(start)
        finetune_on_cider(network, read_captions(captions), Grids(grids), settings, run)
        network.save(Path(f"models/baseline_finetune/{method}"))


if __name__ == "__main__":
    run_stage(main, shared=True)
