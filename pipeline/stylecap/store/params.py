"""Reading params.yaml, with errors that name the line or the key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.constructor import ConstructorError
from ruamel.yaml.error import YAMLError

from stylecap.config import Params
from stylecap.errors import InputError
from stylecap.paths import PARAMS
from stylecap.store.schema import checked

MAX_DEPTH = 20


def load_params(path: Path = PARAMS) -> Params:
    yaml = YAML(typ="safe", pure=True)  # YAML 1.2, where the 1e-06 that DVC writes is a number
    return check_params(read_yaml(path, yaml), path)


def read_yaml(path: Path, yaml: YAML) -> Any:
    if not path.is_file():
        raise InputError(path, "no such file: run this in a stylecap workspace")
    yaml.max_depth = MAX_DEPTH
    yaml.Constructor = type("Constructor", (_LocatingErrors, yaml.Constructor), {})
    try:
        return yaml.load(path)
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        if isinstance(error, MaxDepthExceededError):
            problem = f"it is nested more than {MAX_DEPTH} deep"
        place = mark and f"line {mark.line + 1}"
        raise InputError(path, f"not valid YAML ({problem})", place=place) from error


class _LocatingErrors:
    """ruamel.yaml lets Python's own errors through, as for the date 2024-13-45."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)  # type: ignore[misc]
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            kind = str(node.tag).rpartition(":")[2]
            problem = f"this is no valid {kind}: put it in quotes if it is text"
            raise ConstructorError(None, None, problem, node.start_mark) from error


def check_params(values: Mapping[str, Any], path: Path) -> Params:
    return checked(Params, values, path)
