"""A workspace's artifacts as DVC sees them: each one's size, its stage, and whether it is stale."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import networkx
from dvc.dependency import ParamsDependency
from dvc.fs import GitFileSystem

from stylecap.errors import StylecapError

CURRENT, STALE, MISSING = "current", "stale", "missing"


def artifact_status() -> list[dict[str, Any]]:
    """In the order in which the stages run."""
    import networkx
    from dvc.exceptions import DvcException
    from dvc.repo import Repo, lock_repo

    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        # Under one lock, DVC reads dvc.yaml and dvc.lock once for both questions.
        with _parsing_once(), Repo() as repo, lock_repo(repo):
            changes, graph, root = repo.status(), repo.index.graph, Path(repo.root_dir)
            stages = list(networkx.dfs_postorder_nodes(graph))
    except DvcException as error:
        cause = " ".join(str(error).split())
        raise StylecapError(f"DVC cannot tell the state of this workspace: {cause}") from error

    reasons: dict[str, str | None] = {}
    rows = []
    for stage in stages:
        waiting = [s.addressing for s in graph.successors(stage) if reasons[s.addressing]]
        ran = any(out.hash_info for out in stage.outs)
        own = _reason(changes.get(stage.addressing, [])) if ran else "never run"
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


@contextmanager
def _parsing_once() -> Iterator[None]:
    """DVC would parse params.yaml again for each stage, which is a third of its time here."""
    from dvc.utils.serialize import LOADERS

    load = LOADERS[".yaml"]
    LOADERS[".yaml"] = cache(load)
    try:
        yield
    finally:
        LOADERS[".yaml"] = load


def _reason(changes: list[Any]) -> str | None:
    """From DVC's list of a stage's changes."""
    names: list[str] = []
    for change in changes:
        if isinstance(change, str):
            names.append(change.removeprefix("changed "))
            continue
        for path, how in (entry for kind in change.values() for entry in kind.items()):
            names += [f"{key} in {path}" for key in how] if isinstance(how, dict) else [path]
    more = f" and {len(names) - 2} more" * (len(names) > 2)
    return f"changed: {', '.join(names[:2])}{more}" if names else None


# What dvc.lock says of an output: which settings and code made it, and whether they still hold.
#
# `dvc status` cannot serve: it knows no revision but the workspace, and waits for DVC's lock.


CODE = ("pipeline/", "stages/")


class Provenance(NamedTuple):
    sections: frozenset[str] = frozenset()
    sources: dict[str, str] = {}  # noqa: RUF012
    stale: str | None = None


def output_at(repo: Any, path: str) -> Any:
    """The output of a stage that is `path` or holds it, or None."""
    return next((out for out in repo.index.outs if out.fs.isin_or_eq(path, out.fs_path)), None)


def provenance(repo: Any, path: str) -> Provenance:
    """`repo` is a workspace or one of its revisions. Nothing is known of a file of no stage."""
    output = output_at(repo, path)
    if output is None:
        return Provenance()
    stages = list(networkx.dfs_postorder_nodes(repo.index.graph, output.stage))
    deps = [dep for stage in stages for dep in stage.deps]
    keys = [key for dep in deps if isinstance(dep, ParamsDependency) for key in dep.params]
    code = [dep for dep in deps if dep.def_path.startswith(CODE) and dep.hash_info]
    sources = {dep.def_path: dep.hash_info.value[:7] for dep in code}
    return Provenance(frozenset(keys), sources, next(_faults(repo, stages), None))


def _faults(repo: Any, stages: list[Any]) -> Iterator[str]:
    """The earliest stage's come first."""
    checked = set()
    for stage in (stage for stage in stages if not stage.frozen):
        name = getattr(stage, "name", stage.relpath)  # what `dvc add` tracks has no name
        if not any(out.hash_info for out in stage.outs):
            yield f"{name} has not run"
        elif stage.cmd_changed:
            yield f"{name} has not run since its command changed"
        for dep in stage.deps:
            if isinstance(dep, ParamsDependency):
                for keys in dep.status().values():
                    what = ", ".join(keys) if isinstance(keys, dict) else "the settings"
                    yield f"{name} has not run since `{what}` changed in {dep.def_path}"
            elif (version := (dep.fs_path, dep.hash_info.value)) not in checked:
                checked.add(version)
                if _changed(repo, dep):
                    yield f"{name} has not run since {dep.def_path} changed"
    if not isinstance(repo.fs, GitFileSystem):
        for out in stages[-1].outs:
            if out.exists and out.changed_checksum():
                yield f"{out.def_path} is not what {stages[-1].name} last wrote"


def _changed(repo: Any, dep: Any) -> bool:
    """What cannot be checked counts as unchanged, such as photos that are on another machine."""
    if output := output_at(repo, dep.fs_path):
        if output.fs_path == dep.fs_path:
            return output.hash_info.value != dep.hash_info.value
        part = output.get_obj(dep.fs_path)
        return part is not None and part.hash_info.value != dep.hash_info.value
    if dep.fs is not repo.fs and isinstance(repo.fs, GitFileSystem):
        return False  # a revision does not record what lies outside the workspace
    if not dep.exists:
        return False
    # An experiment runs with untracked files but does not keep them, so the hash cannot match.
    in_git = isinstance(repo.fs, GitFileSystem) and dep.meta.nfiles
    if in_git and dep.meta.nfiles > len(list(dep.fs.find(dep.fs_path))):
        return False
    return dep.changed_checksum()
