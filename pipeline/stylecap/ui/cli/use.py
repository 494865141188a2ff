"""`stylecap use`: applies presets to params.yaml, and points it at data."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stylecap import paths
from stylecap.console import printable
from stylecap.errors import InputError, StylecapError
from stylecap.store.files import expanded, write_text
from stylecap.ui.cli.check import TITLES, cautions, unmet_needs

if TYPE_CHECKING:
    from stylecap.config import Params
    from stylecap.ui.cli.overlay import ParamsFile


OPEN_UP_TO = 200  # photos; among so few, one broken file or duplicate can empty a split
_OUTPUTS = (paths.PREPARED, paths.MODELS, paths.REPORTS)


def use(
    presets: Annotated[
        list[str] | None,
        typer.Argument(
            help="A size (tiny, cpu, paper, best, cider, bench, voice, voice-lstm), data sets "
            "such as flickrstyle, a language (english, chinese) and media (photos, clips)."
        ),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(help="The folder of the named data sets, or your own table or folder."),
    ] = None,
) -> None:
    """Apply presets to params.yaml, as in `stylecap use cpu --data my-photos`."""
    from stylecap.store.params import check_params
    from stylecap.ui.cli.overlay import ParamsFile, list_presets, read_presets

    if not presets and data is None:
        raise StylecapError(f"Name a preset, or your own data with --data. {list_presets()}")
    overlays = read_presets(presets or [])
    params = ParamsFile(paths.PARAMS)
    before = params.values()
    for overlay in overlays:
        params.overlay(overlay)
    named = [
        source for overlay in overlays for source in overlay.get("data", {}).get("sources", [])
    ]
    _suit_language(params)
    remarks: list[str] = []
    if named or data is not None:
        remarks = _use_data(params, overlays, named, data, before)
    elif _has_features(params.values()) and not _has_features(before):
        remarks = _switch_saco_on(params)
    _suit_metrics(params, overlays, chose_data=bool(named) or data is not None)
    unused = tuple(f"{key}." for key in check_params(params.values(), paths.PARAMS).unused())
    if changes := params.changes():
        write_text(paths.PARAMS, params.text())
    print(f"Changed in {paths.PARAMS}:" if changes else f"{paths.PARAMS} already says so.")
    heeded = [change for change in changes if not f"{change[0]}.".startswith(unused)]
    for key, old, new in heeded:
        print(f"  {key}: {_shown(old)} -> {_shown(new)}")
    if len(heeded) < len(changes):
        print(f"  and {len(changes) - len(heeded)} more, for what is switched off")
    print(*map(printable, remarks), "Next: dvc repro", sep="\n")


def _use_data(
    params: "ParamsFile",
    overlays: list[dict[str, Any]],
    named: list[str],
    data: Path | None,
    before: dict[str, Any],
) -> list[str]:
    """Points the settings at the `named` sources or at `data`, and returns remarks for the user."""
    from stylecap.store.params import check_params

    methods = {"saco": ["saco"] * _has_features(params.values()), "memcap": ["memcap"]}
    was_on = {method for method, on in before.get("methods", {}).items() if on}
    place = _locate_data(list(dict.fromkeys(named)), data, before.get("data", {}))
    params.overlay({"data": place, "methods": methods})
    if "demo" in named:
        return []
    media = [o["data"]["media"] for o in overlays if "media" in o.get("data", {})]
    params.overlay({"data": {"media": media[0] if media else "both"}})
    remarks, found = _read_data(check_params(params.values(), paths.PARAMS), was_on)
    for overlay in overlays:  # again, since the language may prove not to be Chinese
        params.overlay({k: v for k, v in overlay.items() if k not in found})
        if "train_photos" in (own := overlay.get("data", {})):
            params.overlay({"data": {"train_photos": own["train_photos"]}})
    params.overlay(found)
    _suit_language(params)
    return remarks


def _has_features(values: dict[str, Any]) -> bool:
    return bool(values.get("features", {}).get("backend") != "none")


def _switch_saco_on(params: "ParamsFile") -> list[str]:
    """Switches SACO on again after a `voice` size, unless the data are known not to suit it."""
    from stylecap.store.params import check_params

    was_on = {method for method, on in params.values()["methods"].items() if on}
    params.overlay({"methods": {"saco": ["saco"]}})
    if params.values()["data"]["sources"] == ["demo"]:
        return []
    checked = check_params(params.values(), paths.PARAMS)
    try:
        remarks, found = _read_data(checked, was_on)
    except InputError as error:
        return [f"`dvc repro` will fail until other data are named: {error}"]
    params.overlay({"methods": found["methods"]})
    return remarks


def _suit_language(params: "ParamsFile") -> None:
    """Puts the Chinese preset on top of any size, since the sizes are written for English."""
    from stylecap.ui.cli.overlay import read_presets

    if params.values().get("data", {}).get("language") == "zh":
        if params.values().get("features", {}).get("backend") == "vlm":
            params.overlay(*read_presets(["cider"]))  # `best`'s decoder knows only English
        elif params.values().get("memcap", {}).get("writer"):
            params.overlay(*read_presets(["voice-lstm"]))  # the writer's models know only English
        params.overlay(*read_presets(["chinese"]))
        if params.values().get("parse", {}).get("model") in ("en", "en_core_web_sm"):
            params.overlay({"parse": {"model": None}})


def _suit_metrics(params: "ParamsFile", overlays: list[dict[str, Any]], chose_data: bool) -> None:
    """Lists `relevance` for real photos at any size, and for the demo only if its size does."""
    listed = [overlay["evaluate"]["metrics"] for overlay in overlays if "evaluate" in overlay]
    values = params.values()
    if (listed or chose_data) and (metrics := values.get("evaluate", {}).get("metrics")):
        real = values.get("data", {}).get("sources") != ["demo"]
        wanted = real or any("relevance" in own for own in listed)
        if wanted != ("relevance" in metrics):
            others = [metric for metric in metrics if metric != "relevance"]
            params.overlay({"evaluate": {"metrics": others + ["relevance"] * wanted}})


def _locate_data(sources: list[str], path: Path | None, current: dict[str, Any]) -> dict[str, Any]:
    """Works out `data.sources`, `data.root` and `data.table` from the presets and the path."""
    from stylecap.data.own.folder import locate
    from stylecap.data.prepare import recognise
    from stylecap.data.published import PUBLISHED

    if "demo" in sources:
        if path is not None or len(sources) > 1:
            raise StylecapError("`demo` draws its own data: it takes no --data, and no other set")
        return {"table": None}
    if path is None:
        if current.get("sources") == ["demo"] or not current.get("root"):
            raise StylecapError("Say where the data are: add --data and their folder")
        table = current.get("table") if "own" in sources else None
        path = Path(current["root"], table or "")
    if (path := expanded(path)).exists():  # before listing what may be a whole home folder
        _refuse_workspace(path if path.is_dir() else path.parent, path)
    listing, table = locate(path)
    _refuse_workspace(listing.root, path)
    if not sources and (found := recognise(listing, table)):
        titles = ", ".join(PUBLISHED[source].title for source in found)
        names = " ".join(source.replace("_", "-") for source in found)
        cause = f"this is {titles}: add `{names}` to the presets, or `own` to read it as your own"
        raise InputError(path, cause)
    sources = sources or ["own"]
    return {
        "sources": sources,
        "root": str(listing.root),
        "table": table if "own" in sources else None,
    }


def _refuse_workspace(root: Path, path: Path) -> None:
    """DVC watches the whole root, so nothing that a run writes may lie in it."""
    from stylecap.store.cache import cache_root

    written = [*_OUTPUTS, cache_root()]
    if any(folder.resolve().is_relative_to(root.resolve()) for folder in written):
        cause = (
            f"{root.resolve()} also holds what a run writes, and DVC watches the data's whole "
            "folder: move the captions and photos into a folder of their own"
        )
        raise InputError(path, cause)


def _read_data(params: "Params", was_on: set[str]) -> tuple[list[str], dict[str, Any]]:
    """Returns remarks for the user, and the language, media and methods that suit the data."""
    from stylecap.data.prepare import read_dataset, summary, too_few_photos, too_many_skipped

    settings = params.data
    data = read_dataset(settings, open_photos=False)
    if len(data.photos) <= OPEN_UP_TO:
        data = read_dataset(settings)
    if obstacle := too_few_photos(data):
        raise InputError(settings.root, obstacle)
    remarks = [*data.notes, f"Found {summary(data)}.", *cautions(data.captions)]
    if obstacle := too_many_skipped(data, settings.max_skipped):
        remarks.append(f"`prepare` will fail as things stand: {obstacle}.")
    elif data.skipped:
        remarks.append(f"{len(data.skipped):,} skipped: `stylecap check` on the data lists why.")
    needs = unmet_needs(data, params)
    if all(needs.values()) and "baselines" not in was_on:
        lacks = "; ".join(f"{TITLES[method]} needs {need}" for method, need in needs.items())
        raise InputError(settings.root, f"no method can learn from {summary(data)}: {lacks}")
    for method, need in needs.items():
        if need:
            remarks.append(f"{TITLES[method]} is switched off: it needs {need}.")
        elif method not in was_on:
            remarks.append(f"{TITLES[method]} is switched on: the data can feed it.")
    methods = {method: [] if need else [method] for method, need in needs.items()}
    return remarks, {"methods": methods, "data": {"language": data.language, "media": data.media}}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    return value if isinstance(value, str) else json.dumps(value, default=str)
