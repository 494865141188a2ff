"""A model as one folder that works offline: its own files, its pretrained ones and a full card."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from stylecap.captioner.folder import check_files
from stylecap.captioner.inputs import check_destination
from stylecap.captioner.loading import saved_backbone
from stylecap.compat import NEIGHBOURS
from stylecap.config import DescribeSettings, FeatureSettings, ObjectSettings
from stylecap.data.downloads.catalogue import RELEASES
from stylecap.errors import InputError
from stylecap.memcap.photo_reader import pretrained_describer, save_describer
from stylecap.packing import RANKER, SELECTOR, trained_on, write_writing
from stylecap.saco.model import base_of
from stylecap.store.files import atomic_folder, files_in, read_json, write_text
from stylecap.store.models import (
    BACKBONE,
    CARD,
    CONFIG,
    DECODER,
    VOICE,
    add_checksums,
    copy_model,
    opening,
    read_config,
    save_weights,
)
from stylecap.vision.backbone import Backbone
from stylecap.vision.describer import Describer
from stylecap.vision.objects import load_detector

if TYPE_CHECKING:
    from stylecap.memcap.voice.writer import VoiceWriter


# The parts of an exported model, and the terms that each came under.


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


CPU = torch.device("cpu")


def export_model(model: Path, out: Path) -> None:
    """`out` appears whole or not at all, and nothing that is there is overwritten."""
    check_destination(out)
    if out.resolve().is_relative_to(model.resolve()):
        raise InputError(out, "this lies inside the model: name a folder elsewhere")
    with opening(model), atomic_folder(out) as copy:
        check_files(model)
        copy_model(model, copy)
        name, licence = _add_pretrained(copy)
        card = (copy / CARD).read_text(encoding="utf-8") if (copy / CARD).exists() else ""
        if HEADING not in card:
            write_text(copy / CARD, f"{card}\n{HEADING}\n\n{licence_table(copy, name, licence)}")
        add_checksums(copy)
        for file in files_in(copy):
            shutil.copymode(copy / CONFIG, file)  # safetensors writes for its owner alone


def save_voice(writer: "VoiceWriter", folder: Path) -> None:
    """A voice that no pipeline made, as `models/memcap` would hold it."""
    from stylecap.captioner.voices import DESCRIBE

    writer.voice.save(folder)
    save_describer(folder, DESCRIBE.model_dump())
    write_writing(folder, writer.settings, sources=[])


def _add_pretrained(model: Path) -> tuple[str, str | None]:
    """Adds those that it lacks. Returns the image network's name, and any licence that it has."""
    config, saved = read_config(model), saved_backbone(model)
    if config["method"] == VOICE:
        from stylecap.memcap.voice.model import Voice

        Voice.load(model, CPU).save_pretrained(model)
    if describe := pretrained_describer(model):
        if not saved:
            settings = DescribeSettings.model_validate(describe | {"precision": "fp32"})
            Describer(settings, CPU).save(model / BACKBONE)
        return describe["model"], None
    if base := base_of(model):
        if not (part := model / (BACKBONE if base.kind == "vlm" else DECODER)).is_dir():
            base.save(part)
        if base.kind == "vlm":
            return config["base"]["name"], None
    if config["method"] == "memcap":
        source = read_config(model / "updown")["source"]
    else:
        source = {"reads": "features", "settings": config["features"]}
    if source["reads"] == "objects":
        objects = ObjectSettings(**source["settings"])
        if not saved:
            save_weights(model / BACKBONE, load_detector(objects, CPU).network.state_dict())
        return objects.model, "CC BY-SA 3.0, as all of detectron2's model zoo"
    features = FeatureSettings(**source["settings"])
    tower = Backbone(features, CPU, saved).tower
    if not saved:
        tower.network.to(memory_format=torch.contiguous_format)
        tower.save(model / BACKBONE)
    return features.backbone, tower.licence
