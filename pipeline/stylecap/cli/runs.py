"""Finding the evaluation that a user names: in a folder, or in a DVC experiment or git revision."""

import tempfile
from pathlib import Path

from stylecap.errors import InputError, StylecapError
from stylecap.metrics.evaluation import FILES, Evaluation
from stylecap.store.files import expanded

DEFAULT_MODEL = "saco"


def load_run(name: str) -> Evaluation:
    """`name` is a folder, else `REVISION` or `REVISION:MODEL`, the model being under reports/."""
    if (folder := expanded(name)).exists():
        return Evaluation.load(folder)
    revision, _, model = name.partition(":")
    with tempfile.TemporaryDirectory() as scratch:
        _copy_from_dvc(name, revision, f"reports/{model or DEFAULT_MODEL}", Path(scratch))
        try:
            return Evaluation.load(Path(scratch))
        except InputError as error:
            raise InputError(name, error.cause) from error


def _copy_from_dvc(name: str, revision: str, reports: str, target: Path) -> None:
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException, NotDvcRepoError
    from dvc.scm import RevError, SCMError

    try:
        files = DVCFileSystem(rev=revision)
        for file in FILES:
            (target / file).write_bytes(files.read_bytes(f"/{reports}/{file}"))
    except (NotDvcRepoError, RevError, SCMError) as error:
        cause = "neither a folder, nor a DVC experiment or git revision of this workspace"
        raise StylecapError(f"`{name}` is {cause}") from error
    except (OSError, DvcException) as error:
        raise StylecapError(
            f"`{revision}` holds no evaluation in {reports}, or DVC's cache lacks it. To name "
            f"another model, write `{revision}:memcap` or `{revision}:baselines/updown`."
        ) from error
