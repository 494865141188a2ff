"""A workspace's artifacts as DVC sees them: each one's size, its stage, and whether it is stale."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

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
