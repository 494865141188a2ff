"""Fine-tunes a trained network on rewards for the captions that it samples."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from stages import run_stage, skip_phase
from stylecap import distributed, paths
from stylecap.config import CiderFinetuneSettings, Params, for_language
from stylecap.store.files import atomic_folder
from stylecap.store.grids import Grids
from stylecap.store.manifest import read_captions
from stylecap.store.models import VOICE, copy_model, read_config
from stylecap.text.classifier import StyleClassifier
from stylecap.text.ngrams import load_language_model
from stylecap.train.run import TrainingRun, resumable


def saco(params: Params) -> None:
    from stylecap.saco.model import Saco

    def load(folder: Path, run: TrainingRun) -> Saco:
        return Saco.load(folder).to_train(run.dtype)

    _on_cider(params, "saco", load, params.saco_finetune, "saco_finetune")


def baseline(params: Params, method: str) -> None:
    from stylecap.baselines.model import Baseline

    def load(folder: Path, run: TrainingRun) -> Baseline:
        return Baseline.load(folder)

    _on_cider(params, method, load, params.baseline_finetune, "baseline_finetune")


def _on_cider(
    params: Params,
    method: str,
    load: Callable[[Path, TrainingRun], Any],
    settings: CiderFinetuneSettings,
    section: str,
) -> None:
    from stylecap.train.finetune import finetune_on_cider

    start, curves = paths.weights(method, "train"), paths.curves(method, "finetune")
    inputs = [paths.CAPTIONS, paths.GRIDS, start, paths.CLASSIFIERS]
    with resumable(curves, params.training, params.device, [settings], inputs, section) as run:
        network, classifier = load(start, run), StyleClassifier.load(paths.CLASSIFIERS)
        captions, grids = read_captions(paths.CAPTIONS), Grids(paths.GRIDS)
        finetune_on_cider(network, captions, grids, settings, run, classifier)
        if distributed.is_main_process():
            with run.saving(paths.weights(method, "finetune"), start) as folder:
                network.save(folder)


def memcap(params: Params) -> None:
    """MemCap has three rewards, and is saved with what turns a photo into a scene graph."""
    from stylecap.baselines.updown import UpDown
    from stylecap.memcap.describe import UpDownDescriber
    from stylecap.memcap.model import Memcap
    from stylecap.memcap.photo_reader import PhotoReader, save_describer
    from stylecap.memcap.sentences import TrainingText
    from stylecap.memcap.train import RewardModels, finetune_memcap

    start, out = paths.weights("memcap", "train"), paths.weights("memcap", "finetune")
    curves, settings = paths.curves("memcap", "finetune"), params.memcap_finetune
    if read_config(start)["method"] == VOICE:
        if distributed.is_main_process():
            with atomic_folder(out) as folder:
                copy_model(start, folder)
                save_describer(folder, params.describe.model_dump())
            skip_phase("A pretrained writer is not trained on rewards.", curves)
        return
    parse = for_language(params.parse, params.data.language)
    if params.describe.model:
        reader = PhotoReader(params.describe.model_dump(), parse)
    else:
        reader = PhotoReader(UpDownDescriber(UpDown.load(paths.UPDOWN), params.image_graphs), parse)
    text = paths.DECOMPOSED, paths.CAPTION_GRAPHS
    inputs = [*text, paths.LANGUAGE_MODELS, paths.CLASSIFIERS, start]
    with resumable(curves, params.training, params.device, [settings], inputs) as run:
        network = Memcap.load(start)
        ngrams = {s: load_language_model(paths.LANGUAGE_MODELS, s) for s in network.styles}
        reward_models = RewardModels(StyleClassifier.load(paths.CLASSIFIERS), ngrams)
        finetune_memcap(network, TrainingText.read(*text), reward_models, settings, run)
        if distributed.is_main_process():
            with run.saving(out, paths.UPDOWN, start) as folder:
                network.save(folder)
                reader.save(folder)


if __name__ == "__main__":
    run_stage(saco, memcap, baseline, multiprocess=True)
