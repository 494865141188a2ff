"""The table in an export's card: each part of the model, and the terms that it came under."""

from collections.abc import Iterator
from pathlib import Path

from stylecap.compat import NEIGHBOURS
from stylecap.data.downloads.catalogue import RELEASES
from stylecap.packing import RANKER, SELECTOR, trained_on
from stylecap.store.files import read_json
from stylecap.store.models import (
    DECODER,
    VOICE,
    read_config,
)

HEADING = "## Parts and their licences"
UNKNOWN = "not recorded in its files: see where it is published"
OF_THE_DATA = "trained with stylecap (MIT); the terms of the training data apply"
PUBLISHED = {  # as their model cards say
    "google/siglip-base-patch16-224": "apache-2.0",
    "HuggingFaceTB/SmolVLM-256M-Instruct": "apache-2.0",
    "HuggingFaceTB/SmolVLM-500M-Instruct": "apache-2.0",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "apache-2.0",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "apache-2.0",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "apache-2.0",
    "sentence-transformers/all-MiniLM-L6-v2": "apache-2.0",
    "cross-encoder/nli-MiniLM2-L6-H768": "apache-2.0",
    "distilbert/distilgpt2": "apache-2.0",
    "openai-community/gpt2": "mit",
}
OTHER_DATA = {"demo": "drawn by stylecap (MIT)", "own": "your own"}


def licence_table(model: Path, backbone: str, its_licence: str | None) -> str:
    rows = [("Part", "What it is", "Licence"), ("---",) * 3]
    rows.append(("`backbone/`", f"`{backbone}`", its_licence or PUBLISHED.get(backbone, UNKNOWN)))
    rows += _voice_parts(model) if read_config(model)["method"] == VOICE else _network_parts(model)
    return "".join(f"| {' | '.join(row)} |\n" for row in (*rows, *_data(model)))


def _voice_parts(model: Path) -> Iterator[tuple[str, str, str]]:
    writer = read_config(model)["writer"]
    for folder, key in ((DECODER, "model"), ("embedder", "embedder"), ("checker", "checker")):
        yield f"`{folder}/`", f"`{writer[key]}`", PUBLISHED.get(writer[key], UNKNOWN)
    yield "`memory/`", "the voice's own lines", "as those lines"
    if writer["lora_rank"]:
        yield "`adapter/`", "the writer's LoRA weights", OF_THE_DATA


def _network_parts(model: Path) -> Iterator[tuple[str, str, str]]:
    yield "`model.safetensors`, `tokenizer.json`", "the captioner", OF_THE_DATA
    network = read_config(model)["network"]
    if start := network.get("pretrained"):
        part = f"`{DECODER}/`" if (model / DECODER).is_dir() else ""
        yield part, f"its decoder, fine-tuned from `{start}`", PUBLISHED.get(start, UNKNOWN)
    if network.get("word_prior"):
        yield "", "its word vectors, from the backbone's text tower", "as the backbone"
    for folder, what in (
        ("updown", "the factual captioner"),
        (RANKER, "n-grams of the text"),
        (SELECTOR, "a classifier of the text"),
    ):
        if (model / folder).is_dir():
            yield f"`{folder}/`", what, OF_THE_DATA
    if (model / RANKER / NEIGHBOURS).exists():
        yield f"`{RANKER}/{NEIGHBOURS}`", "training photos' features and n-grams", OF_THE_DATA
    if (model / "parser/meta.json").exists():
        meta = read_json(model / "parser/meta.json")
        yield "`parser/`", f"spaCy's `{meta['lang']}_{meta['name']}`", meta["license"] or UNKNOWN
    elif (model / "parser").is_dir():
        yield "`parser/`", "stanza's models", "those of the treebanks that they were trained on"


def _data(model: Path) -> Iterator[tuple[str, str, str]]:
    sources = trained_on(model)
    photos = [RELEASES[source].photos_from for source in sources if source in RELEASES]
    for source in dict.fromkeys([*sources, *filter(None, photos)]):
        terms = RELEASES[source].terms if source in RELEASES else OTHER_DATA.get(source, UNKNOWN)
        yield "not included", f"training data: `{source}`", terms
