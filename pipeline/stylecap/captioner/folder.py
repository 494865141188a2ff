"""A model's folder may be anyone's, so it is checked before a library is pointed at it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt

from stylecap.config import (
    DescribeSettings,
    FeatureSettings,
    Kind,
    LstmSettings,
    MemcapSettings,
    ObjectSettings,
    SacoNetworkSettings,
    SearchSettings,
    Settings,
    WriterSettings,
)
from stylecap.errors import InputError
from stylecap.paths import LOCK, PARAMS
from stylecap.store.files import expanded, read_json
from stylecap.store.models import (
    ADAPTER,
    BACKBONE,
    CHECKER,
    CONFIG,
    DECODER,
    EMBEDDER,
    PHOTO_READER,
    VOICE,
    read_config,
)
from stylecap.store.schema import checked

PARTS = BACKBONE, DECODER, EMBEDDER, CHECKER, ADAPTER  # the folders that other libraries read
PICKLES = ".bin", ".pt", ".pth", ".pth.tar", ".pkl", ".pickle", ".ckpt"
IN_DVCS_CACHE = re.compile(r".*/files/md5/[0-9a-f]{2}/[0-9a-f]{30}")

Revision = Annotated[str, Field(pattern=r"^\w+$")] | None
Named = tuple[str, str]  # the part that an export would hold, and the name that stands for it


# The schemas of a model's JSON files.


class _File(Settings):
    model_config = ConfigDict(extra="ignore")  # such as the stamp, which is checked elsewhere


class _PretrainedDecoder(Settings):
    name: str
    revision: Revision
    kind: Literal["gpt2", "llama", "vlm"]


class _Tokens(Settings):
    start: NonNegativeInt
    end: NonNegativeInt
    before: list[NonNegativeInt] = Field(default=[], max_length=1000)
    after: list[NonNegativeInt] = Field(default=[], max_length=1000)


class _OnGrids(_File):
    features: FeatureSettings
    feature_width: PositiveInt


class _Saco(_OnGrids):
    network: SacoNetworkSettings
    base: _PretrainedDecoder | None = None
    tokens: _Tokens | None = None


class _Baseline(_OnGrids):
    kind: Kind
    network: LstmSettings


class _Memcap(_File):
    network: MemcapSettings


class _Voice(_File):
    writer: WriterSettings
    revision: Revision


class _Grid(Settings):
    reads: Literal["features"]
    settings: FeatureSettings


class _ZooModel(ObjectSettings):
    """detectron2 would follow any other name out of its zoo, and run it if it were Python."""

    backend: Literal["faster_rcnn"]
    model: str = Field(pattern=r"^([\w-]+/)+[\w.-]+\.yaml$")


class _Regions(Settings):
    reads: Literal["objects"]
    settings: _ZooModel


class _UpDown(_File):
    network: LstmSettings
    source: _Grid | _Regions = Field(discriminator="reads")
    feature_width: PositiveInt = Field(alias="width")


class _PhotoReader(Settings):
    parser: Literal["spacy", "stanza"] | None = None
    describe: DescribeSettings | None = None
    search: SearchSettings | None = None


def check_folder(folder: Path) -> None:
    """Refuses faulty settings, pickles, and whatever would read this machine's other files."""
    check_files(folder)
    for part, name in _pretrained(folder):
        has_source = ":" in re.sub("^hf[-_]hub:", "", name)  # such as timm's `local-dir:`
        local = os.path.exists(expanded(name)) or has_source
        if local and not (folder / part).is_dir() and not _is_the_users(name, folder):
            raise InputError(
                folder,
                f"it would load `{name}`, which lies outside it, and which no params.yaml here "
                f"names. If you trust the model, copy that folder to {folder / part}.",
            )


def check_files(folder: Path) -> None:
    if not (folder / CONFIG).is_file():
        raise InputError(folder, f"not a trained model: it has no {CONFIG}")
    allowed = _allowed_targets(folder.resolve())
    for entry in (path for path in sorted(folder.iterdir()) if not path.name.startswith(".")):
        _check_entry(entry, allowed)
        for path in entry.rglob("*"):
            _check_entry(path, allowed)
    for part in filter(Path.is_dir, (folder / name for name in PARTS)):
        _check_part(part)


def _allowed_targets(folder: Path) -> list[Path]:
    """The folders that a link may lead to. In Hugging Face's cache, files link to blobs above."""
    from huggingface_hub import constants

    hub = Path(constants.HF_HUB_CACHE).resolve()
    return [folder, *(p for p in folder.parents if p == hub or p.name.startswith("models--"))]


def _check_entry(path: Path, allowed: list[Path]) -> None:
    if not path.is_symlink():
        if not (path.is_file() or path.is_dir()):
            raise InputError(path, "not a regular file")
        return
    target = Path(os.path.realpath(path))
    known = any(map(target.is_relative_to, allowed)) or IN_DVCS_CACHE.fullmatch(str(target))
    if not (known and os.path.isfile(target)):
        raise InputError(
            path,
            f"a link to {path.readlink()}, which is no file of this model. If you trust the model, "
            "put a copy in the link's place.",
        )


def _check_part(part: Path) -> None:
    """timm, transformers and peft fall back on a pickle, and follow names that they find."""
    for path in part.iterdir():
        if path.name.endswith(PICKLES):
            raise InputError(path, "a pickle, which is not loaded: keep weights as safetensors")
        if path.name == "adapter_config.json" and part.name != ADAPTER:
            raise InputError(path, "an adapter, which would load another model from elsewhere")
        if path.name.endswith(".index.json"):
            for shard in read_json(path)["weight_map"].values():
                if not re.fullmatch(r"\w[\w.-]*\.safetensors", shard):
                    raise InputError(path, f"`{shard}` is no safetensors file of this folder")
    if not any(part.glob("*.safetensors")):
        raise InputError(part, "its weights are missing")


def _pretrained(folder: Path) -> Iterator[Named]:
    """Checks each file of settings, and yields the pretrained models that it names."""
    config, path = read_config(folder), folder / CONFIG
    if (method := config["method"]) == "saco":
        saco = checked(_Saco, config, path)
        yield BACKBONE, saco.features.backbone
        if saco.base and (saco.base.kind != "gpt2" or saco.network.lora_rank):
            yield BACKBONE if saco.base.kind == "vlm" else DECODER, saco.base.name
    elif method == "baseline":
        yield BACKBONE, checked(_Baseline, config, path).features.backbone
    elif method == "memcap":
        checked(_Memcap, config, path)
    elif method == VOICE:
        writer = checked(_Voice, config, path).writer
        yield from ((DECODER, writer.model), (EMBEDDER, writer.embedder), (CHECKER, writer.checker))
    if method in ("memcap", VOICE) and (path := folder / PHOTO_READER).exists():
        if describe := checked(_PhotoReader, read_json(path), path).describe:
            yield BACKBONE, str(describe.model)
        else:
            updown = checked(_UpDown, read_config(folder / "updown"), folder / "updown" / CONFIG)
            if isinstance(updown.source, _Grid):
                yield BACKBONE, updown.source.settings.backbone


def _is_the_users(name: str, folder: Path) -> bool:
    """Whether it is a setting of the current workspace, or of the one that holds the model."""
    keys = "backbone|pretrained|model|embedder|checker"
    setting = re.compile(rf"\b({keys}):\s+[\"']?{re.escape(name)}[\"']?\s*([#,}}]|$)", re.MULTILINE)
    places = Path.cwd(), *folder.resolve().parents
    files = (place / file for place in places for file in (PARAMS, LOCK))
    return any(setting.search(f.read_text("utf-8", "replace")) for f in files if f.is_file())
