"""Fine-tunes MemCap on its three rewards, and saves it with what reads a photo."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.memcap.finetune import Critics, finetune_memcap
from stylecap.memcap.network import Memcap
from stylecap.memcap.photo_reader import PhotoReader, UpDownDescriber
from stylecap.memcap.sentences import Corpus
from stylecap.text.classifier import StyleClassifier
from stylecap.text.language_models import load_language_model
from stylecap.text.parse_settings import for_language
from stylecap.training.run import resumable
from stylecap.updown.network import UpDown


def main(params: Params) -> None:
    text = Path("data/decomposed/captions.jsonl"), Path("data/graphs/captions.jsonl")
    lm, classifiers = Path("data/lm"), Path("models/classifiers")
    start, curves = Path("models/memcap_train"), Path("reports/memcap_finetune")
    settings, inputs = params.memcap_finetune, [*text, lm, classifiers, start]
    parse = for_language(params.parse, params.data.language)
    if (describe := params.describe).model:
        reader = PhotoReader(describe.model_dump(), parse)
    else:
        updown = UpDown.load(Path("models/updown"))
        reader = PhotoReader(UpDownDescriber(updown, params.image_graphs), parse)
    with resumable(curves, params.training, params.device, [settings], inputs) as run:
        network = Memcap.load(start)
        language_models = {style: load_language_model(lm, style) for style in network.styles}
        critics = Critics(StyleClassifier.load(classifiers), language_models)
        finetune_memcap(network, Corpus.read(*text), critics, settings, run)
        network.save(Path("models/memcap_finetune"))
        reader.save(Path("models/memcap_finetune"))


if __name__ == "__main__":
    run_stage(main, shared=True)
