"""A workspace's artifacts as DVC sees them: each one's size, its stage, and whether it is stale."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import networkx
from dvc.dependency import Dependency, ParamsDependency
from dvc.exceptions import DvcException
from dvc.repo import Repo, lock_repo

from stylecap.errors import StylecapError

CURRENT, STALE, MISSING = "current", "stale", "missing"


def artifact_status() -> list[dict[str, Any]]:
    """Returns a row for each output, in the order in which the stages run."""
    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        with Repo() as repo, lock_repo(repo):
            graph, root = repo.index.graph, Path(repo.root_dir)
            stages = list(networkx.dfs_postorder_nodes(graph))
            changes = stage_changes(stages)
    except DvcException as error:
        cause = " ".join(str(error).split())
        raise StylecapError(f"DVC cannot tell the state of this workspace: {cause}") from error

    reasons: dict[str, str | None] = {}
    rows = []
    for stage in stages:
        waiting = [s.addressing for s in graph.successors(stage) if reasons[s.addressing]]
        ran = any(out.hash_info for out in stage.outs)
        own = _reason(changes[stage.addressing]) if ran else "never run"
        reason = reasons[stage.addressing] = own or (f"after {min(waiting)}" if waiting else None)
        for out in stage.outs:
            path = Path(out.fs_path)
            files = [file for file in (path, *path.rglob("*")) if file.is_file()]
            rows.append(
                {
                    "path": path.relative_to(root).as_posix(),
                    "bytes": sum(file.stat().st_size for file in files),
                    "stage": stage.addressing,
                    "state": MISSING if not path.exists() else STALE if reason else CURRENT,
                    "why": reason,
                }
            )
    return rows


def stage_changes(stages: list[Any]) -> dict[str, list[str]]:
    """Names what has changed in each stage, as `dvc status` does and in the same order.

    `dvc status` hashes a folder, and parses params.yaml, again for each stage that depends on it.
    This asks DVC about each of them once.
    """
    watched = {
        stage: stage.deps
        for stage in stages
        if not stage.frozen or stage.is_repo_import or stage.is_versioned_import
    }
    params = _current_params(dep for deps in watched.values() for dep in deps)
    asked: dict[tuple[str, str], dict[str, Any]] = {}

    def status(dep: Any) -> dict[str, Any]:
        if type(dep) is Dependency:  # a plain file or folder
            version = str(dep), str(dep.hash_info)
            if version not in asked:
                asked[version] = dep.status()
            return asked[version]
        if isinstance(dep, ParamsDependency) and dep.params:
            now, recorded = params[dep.fs_path], dep.hash_info.value or {}
            if all(
                key in now and key in recorded and now[key] == recorded[key] for key in dep.params
            ):
                return {}
        return dep.status()

    changes = {}
    for stage in stages:
        statuses = [*map(status, watched.get(stage, ())), *(out.status() for out in stage.outs)]
        names = changes[stage.addressing] = list(_names(statuses))
        if stage.is_callback or stage.always_changed:
            names.append("always changed")
        if stage.changed_stage():
            names.append("command" if getattr(stage, "cmd_changed", False) else "checksum")
    return changes


def _current_params(deps: Iterable[Any]) -> dict[str, dict[str, Any]]:
    """Reads each params file once, for all the keys that any stage names in it."""
    readers: dict[str, list[Any]] = {}
    for dep in deps:
        if isinstance(dep, ParamsDependency) and dep.params:
            readers.setdefault(dep.fs_path, []).append(dep)
    values = {}
    for path, own in readers.items():
        keys = {key for dep in own for key in dep.params}
        values[path] = ParamsDependency(own[0].stage, own[0].def_path, keys).read_params()
    return values


def _names(statuses: Iterable[dict[str, Any]]) -> Iterator[str]:
    for status in statuses:
        for path, how in status.items():
            yield from [f"{key} in {path}" for key in how] if isinstance(how, dict) else [path]


def _reason(names: list[str]) -> str | None:
    more = f" and {len(names) - 2} more" * (len(names) > 2)
    return f"changed: {', '.join(names[:2])}{more}" if names else None
