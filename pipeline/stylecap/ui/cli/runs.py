"""Loads the run that a user names, from a folder, a DVC experiment or a git revision.

dvc.lock tells which settings and code made a run's scores, and whether they have changed since.
`dvc status` cannot tell that here: it knows only the workspace, and it needs DVC's lock.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import networkx
from dvc.api import DVCFileSystem
from dvc.dependency import ParamsDependency
from dvc.exceptions import DvcException, NotDvcRepoError
from dvc.fs import GitFileSystem
from dvc.repo import Repo
from dvc.scm import RevError, SCMError
from ruamel.yaml import YAML

from stylecap import paths
from stylecap.errors import InputError, StylecapError
from stylecap.eval.compare import CAPTIONS, EvaluatedRun, edited_styles, read_run_captions
from stylecap.eval.results import FILES, SCORES, Evaluation
from stylecap.store.files import expanded
from stylecap.store.params import check_params, read_yaml
from stylecap.ui.cli.overlay import leaves

DEFAULT_MODEL = "saco"
CODE = ("pipeline/", "stages/")


class NotEvaluatedError(StylecapError):
    """A revision holds no scores of the model."""


class Provenance(NamedTuple):
    """The params sections and the code's hashes behind an output, and why it is stale, if it is."""

    sections: frozenset[str] = frozenset()
    sources: dict[str, str] = {}  # noqa: RUF012
    stale: str | None = None


def load_run(name: str, with_captions: bool = False) -> EvaluatedRun:
    """`name` is a folder, `REVISION`, or `REVISION:MODEL` with a model's folder under reports/."""
    if (folder := expanded(name)).exists():
        return _from_folder(folder)
    revision, _, model = name.partition(":")
    return load_revision(revision, model or DEFAULT_MODEL, with_captions)


def load_revision(revision: str, model: str, with_captions: bool = False) -> EvaluatedRun:
    reports = f"{paths.REPORTS}/{model}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        try:
            files = DVCFileSystem(rev=revision)
            for file in FILES:
                (folder / file).write_bytes(files.read_bytes(f"/{reports}/{file}"))
            (folder / paths.PARAMS).write_bytes(files.read_bytes(f"/{paths.PARAMS}"))
            if with_captions:
                with suppress(FileNotFoundError):  # a caller that needs them reports it
                    files.get(f"/{reports}/{CAPTIONS}", str(folder / CAPTIONS), recursive=True)
            (folder / CAPTIONS).mkdir(exist_ok=True)  # or details.json would pass for captions
            repo = files.repo
            made = provenance(repo, repo.fs.join(repo.root_dir, reports, SCORES))
        except (NotDvcRepoError, RevError, SCMError) as error:
            cause = "neither a folder, nor a DVC experiment or git revision of this workspace"
            raise StylecapError(f"`{revision}` is {cause}") from error
        except (OSError, DvcException) as error:
            raise NotEvaluatedError(
                f"`{revision}` holds no evaluation in {reports}, or DVC's cache lacks it. To name "
                f"another model, write `{revision}:memcap` or `{revision}:baselines/updown`."
            ) from error
        try:
            return _run(folder, Evaluation.load(folder), folder / paths.PARAMS, made)
        except InputError as error:
            raise InputError(f"{revision}:{model}", error.cause) from error


@contextmanager
def workspace_of(folder: Path) -> Iterator[Any]:
    """Opens the DVC repository in which `folder` lies, or yields None if there is none."""
    try:
        with Repo(str(next(p for p in (folder, *folder.parents) if p.is_dir()))) as repo:
            yield repo
    except NotDvcRepoError:
        yield None
    except DvcException as error:
        cause = " ".join(str(error).split())
        raise StylecapError(f"DVC cannot read the workspace of {folder}: {cause}") from error


def _from_folder(folder: Path) -> EvaluatedRun:
    """A stage's scores take the workspace's params.yaml, and any others the one beside them."""
    evaluation, place = Evaluation.load(folder), folder.resolve()
    if paths.REPORTS.name in place.parts:
        with workspace_of(place) as repo:
            if repo and (made := provenance(repo, str(place / SCORES))) != Provenance():
                return _run(folder, evaluation, Path(repo.root_dir, paths.PARAMS), made)
    return _run(folder, evaluation, folder / paths.PARAMS, Provenance())


def _run(folder: Path, evaluation: Evaluation, params: Path, made: Provenance) -> EvaluatedRun:
    captions, stale = read_run_captions(folder, evaluation), made.stale
    if not stale and (edited := edited_styles(evaluation, captions)):
        stale = f"the `{edited[0]}` captions have changed since they were scored"
    settings = _settings(params, bool(made.sections)) if params.is_file() else {}
    return EvaluatedRun(evaluation, captions, settings, made.sections, made.sources, stale)


def _settings(path: Path, of_stages: bool) -> dict[str, Any]:
    """Reads the settings by dotted key, with the defaults of those that the file leaves out."""
    values = read_yaml(path, YAML(typ="safe", pure=True))
    try:
        return dict(leaves(check_params(values, path).model_dump()))
    except InputError:  # edited stages may read keys of their own; any other file is not ours
        return dict(leaves(values)) if of_stages else {}


def output_at(repo: Any, path: str) -> Any:
    """Returns the stage's output that is `path` or holds it, or None."""
    return next((out for out in repo.index.outs if out.fs.isin_or_eq(path, out.fs_path)), None)


def provenance(repo: Any, path: str) -> Provenance:
    """`repo` is a workspace or a revision of it. The result is empty if no stage made `path`."""
    output = output_at(repo, path)
    if output is None:
        return Provenance()
    stages = list(networkx.dfs_postorder_nodes(repo.index.graph, output.stage))
    deps = [dep for stage in stages for dep in stage.deps]
    keys = [key for dep in deps if isinstance(dep, ParamsDependency) for key in dep.params]
    code = [dep for dep in deps if dep.def_path.startswith(CODE) and dep.hash_info]
    sources = {dep.def_path: dep.hash_info.value[:7] for dep in code}
    return Provenance(frozenset(keys), sources, next(_reasons_for_staleness(repo, stages), None))


def _reasons_for_staleness(repo: Any, stages: list[Any]) -> Iterator[str]:
    """Yields each reason why the last of `stages` is out of date, the earliest stage's first."""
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
