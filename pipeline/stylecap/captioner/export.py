"""A model as one folder that works offline: its own files, its pretrained ones and a full card."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from stylecap.captioner.folder import check_files
from stylecap.captioner.licences import HEADING, licence_table
from stylecap.captioner.loading import saved_backbone
from stylecap.captioner.options import check_destination
from stylecap.config import DescribeSettings, FeatureSettings, ObjectSettings
from stylecap.errors import InputError
from stylecap.memcap.photo_reader import pretrained_describer, save_describer
from stylecap.packing import write_writing
from stylecap.saco.storage import base_of
from stylecap.store.files import atomic_folder, files_in, write_text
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
            shutil.copymode(copy / CONFIG, file)  # safetensors lets only the owner read its files


def save_voice(writer: "VoiceWriter", folder: Path) -> None:
    """Saves a voice that no pipeline made, as `models/memcap` would hold it."""
    from stylecap.captioner.voices import DESCRIBE

    writer.voice.save(folder)
    save_describer(folder, DESCRIBE.model_dump())
    write_writing(folder, writer.settings, sources=[])


def _add_pretrained(model: Path) -> tuple[str, str | None]:
    """Adds the pretrained parts that it lacks. Returns the image network's name and licence."""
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
