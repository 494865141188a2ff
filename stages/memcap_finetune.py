"""Fine-tunes MemCap on its three rewards, and saves it with what reads a photo."""

from pathlib import Path

from stages import Params, run_stage, skip_phase
from stylecap import distributed
from stylecap.baselines.updown import UpDown
from stylecap.config import for_language
from stylecap.memcap.describe import UpDownDescriber
from stylecap.memcap.model import Memcap
from stylecap.memcap.photo_reader import PhotoReader, save_describer
from stylecap.memcap.train import RewardModels, TrainingText, finetune_memcap
from stylecap.store.files import atomic_folder
from stylecap.store.models import VOICE, copy_model, read_config
from stylecap.text.classifier import StyleClassifier
from stylecap.text.ngrams import load_language_model
from stylecap.train.checkpoint import resumable


def main(params: Params) -> None:
    text = Path("data/decomposed/captions.jsonl"), Path("data/graphs/captions.jsonl")
    lm, classifiers = Path("data/lm"), Path("models/classifiers")
    start, curves = Path("models/memcap_train"), Path("reports/memcap_finetune")
    settings, inputs = params.memcap_finetune, [*text, lm, classifiers, start]
    out = Path("models/memcap_finetune")
    if read_config(start)["method"] == VOICE:
        with atomic_folder(out) as folder:
            copy_model(start, folder)
            save_describer(folder, params.describe.model_dump())
        skip_phase("A pretrained writer is not trained on rewards.", curves)
        return
    parse = for_language(params.parse, params.data.language)
    if (describe := params.describe).model:
        reader = PhotoReader(describe.model_dump(), parse)
    else:
        updown = UpDown.load(Path("models/updown"))
        reader = PhotoReader(UpDownDescriber(updown, params.image_graphs), parse)
    with resumable(curves, params.training, params.device, [settings], inputs) as run:
        network = Memcap.load(start)
        language_models = {style: load_language_model(lm, style) for style in network.styles}
        reward_models = RewardModels(StyleClassifier.load(classifiers), language_models)
        finetune_memcap(network, TrainingText.read(*text), reward_models, settings, run)
        if not distributed.is_main_process():
            return
        with run.saving(out, Path("models/updown"), start) as folder:
            network.save(folder)
            reader.save(folder)


if __name__ == "__main__":
    run_stage(main, shared=True)
