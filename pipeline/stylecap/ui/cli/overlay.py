"""Presets, and writing them into params.yaml so that its comments and layout stay."""

import io
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq

from stylecap.errors import InputError, StylecapError
from stylecap.store.params import read_yaml

PRESETS = Path(__file__).with_name("presets")
KINDS = ("data", "sizes", "languages", "media")  # in the order in which they apply

Change = tuple[str, Any, Any]  # a dotted key, its old value and its new one


def preset_names(kind: str) -> list[str]:
    return sorted(path.stem for path in (PRESETS / kind).glob("*.yaml"))


def read_presets(names: Sequence[str]) -> list[dict[str, Any]]:
    files = {path.stem: path for path in PRESETS.glob("*/*.yaml")}
    names = [name.lower().replace("_", "-") for name in names]
    if unknown := [name for name in names if name not in files]:
        hint = " A path goes after --data." if Path(unknown[0]).exists() else ""
        raise StylecapError(f"`{unknown[0]}` is not a preset. {list_presets()}{hint}")
    for kind in KINDS[1:]:
        if len(rivals := sorted(set(names) & set(preset_names(kind)))) > 1:
            raise StylecapError(f"{' and '.join(rivals)} are both {kind}: name one")
    names.sort(key=lambda name: KINDS.index(files[name].parent.name))
    return [_read_preset(files[name]) for name in names]


def _read_preset(path: Path) -> dict[str, Any]:
    """A preset may be `based_on` another in its folder, and give only what differs from it."""
    own = YAML(typ="safe", pure=True).load(path) or {}
    base = own.pop("based_on", None)
    return _merged(_read_preset(path.with_stem(base)), own) if base else own


def _merged(base: Any, own: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    return base | {key: _merged(base.get(key), value) for key, value in own.items()}


def list_presets() -> str:
    return " ".join(f"{kind.capitalize()}: {', '.join(preset_names(kind))}." for kind in KINDS)


class ParamsFile:
    """A params.yaml in memory, which can be changed and written back with its comments."""

    def __init__(self, path: Path) -> None:
        self._document = read_yaml(path, _round_trip())
        if not isinstance(self._document, Mapping):
            raise InputError(path, "it holds no settings")
        self._before = dict(leaves(self.values()))

    def overlay(self, values: Mapping[str, Any]) -> None:
        _overlay(self._document, values)

    def text(self) -> str:
        text = io.StringIO()
        _round_trip().dump(self._document, text)
        return text.getvalue()

    def values(self) -> dict[str, Any]:
        """Returns what a stage would read from the file."""
        return YAML(typ="safe", pure=True).load(self.text())

    def changes(self) -> list[Change]:
        """A section that has become null counts as one change."""
        sections = {key.rpartition(".")[0]: "{...}" for key in self._before}
        before, after = sections | self._before, leaves(self.values())
        return [(key, old, new) for key, new in after if (old := before.get(key)) != new]


def _round_trip() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 10_000
    yaml.representer.add_representer(
        type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def _overlay(section: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        old = section.get(key)
        if isinstance(value, Mapping) and isinstance(old, MutableMapping):
            _overlay(old, value)
        elif key not in section or old != value:
            if isinstance(value, list):
                value = CommentedSeq(value)
                value.fa.set_flow_style()
            section[key] = None  # or the new value would inherit the old one's quotes
            section[key] = value
            _keep_gap(section, key)


def _keep_gap(section: Any, key: str) -> None:
    """ruamel.yaml keeps a comment in its column. This keeps it two spaces after the value."""
    slots = section.ca.items.get(key)
    comment = slots and slots[2]
    if comment and comment.value.startswith("#"):
        comment.value, comment.column = f" {comment.value}", 0


def leaves(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each value of nested mappings, under its dotted key."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
