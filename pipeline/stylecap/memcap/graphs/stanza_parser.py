"""stanza behind the `Parser` interface. Its models give Universal Dependencies as they are.

A model's folder holds `pos.pt`, `lemma.pt` and `depparse.pt`, and whichever of `pretrain.pt`,
`forward_charlm.pt` and `backward_charlm.pt` they were trained with. A file that serves only one
processor has its name in front: `pos_pretrain.pt`.
"""

import logging
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stylecap.errors import UnavailableError
from stylecap.memcap.graphs.trees import Token, Tree
from stylecap.store.cache import cache_root
from stylecap.store.files import expanded

log = logging.getLogger(__name__)

PROCESSORS = ("pos", "lemma", "depparse")
EXTRAS = ("pretrain", "forward_charlm", "backward_charlm")


class StanzaParser:
    def __init__(self, model: str, device: str = "cpu") -> None:
        folder = expanded(model)
        try:
            self.pipeline = (
                _from_folder(folder, device) if folder.is_dir() else _from_language(model, device)
            )
        except UnavailableError:
            raise
        except Exception as error:  # stanza, requests and torch share no base class
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise UnavailableError(
                f"parse.model: cannot load stanza's `{model}`. Name a folder of model files, or a "
                f"language code such as `en` and be online the first time. stanza said: {cause}"
            ) from error

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Tree]:
        batch = [list(words) for words in sentences if words]  # stanza fails on an empty one
        parsed = iter(self.pipeline(batch).sentences if batch else ())
        return [Tree(tuple(map(_token, next(parsed).words)) if s else ()) for s in sentences]

    def save(self, folder: Path) -> None:
        config = self.pipeline.config
        files = {name: config[f"{name}_model_path"] for name in PROCESSORS}
        for extra in EXTRAS:
            used = {p: path for p in PROCESSORS if (path := config.get(f"{p}_{extra}_path"))}
            if len(set(used.values())) == 1:
                files[extra] = next(iter(used.values()))
            else:
                files |= {f"{processor}_{extra}": path for processor, path in used.items()}
        folder.mkdir(parents=True, exist_ok=True)
        for name, source in files.items():
            if (target := folder / f"{name}.pt").resolve() != Path(source).resolve():
                shutil.copyfile(source, target)


def _token(word: Any) -> Token:
    lemma = (word.lemma or word.text).lower()
    return Token(word.text, lemma, word.upos, word.head, word.deprel, word.xpos or "_")


def _from_language(language: str, device: str) -> Any:
    """Goes online only if the files are neither in stanza's own folder nor in our cache."""
    if not language.replace("-", "").isalpha():
        raise UnavailableError(f"parse.model: `{language}` is neither a folder nor a language code")
    resources = _stanza().resources.common  # each release of stanza has models of its own
    ours = str(cache_root() / "models" / f"stanza-{resources.DEFAULT_RESOURCES_VERSION}")
    for home in (resources.DEFAULT_MODEL_DIR, ours):
        try:
            return _pipeline(language, device, dir=home, download_method=None)
        except FileNotFoundError:
            continue
    log.info("fetching stanza's models for `%s`", language)
    return _pipeline(language, device, dir=ours, download_method="download_resources")


def _from_folder(folder: Path, device: str) -> Any:
    paths = {}
    for processor in PROCESSORS:
        if not (model := folder / f"{processor}.pt").is_file():
            raise UnavailableError(f"parse.model: {folder} has no {model.name} for stanza")
        paths[f"{processor}_model_path"] = str(model)
        for extra in EXTRAS:
            for file in (folder / f"{extra}.pt", folder / f"{processor}_{extra}.pt"):
                if file.is_file():
                    paths[f"{processor}_{extra}_path"] = str(file)
    with tempfile.TemporaryDirectory() as home:  # stanza insists on a catalogue, even an empty one
        Path(home, "resources.json").write_text("{}")
        return _pipeline(
            "en", device, dir=home, download_method=None, allow_unknown_language=True, **paths
        )


def _pipeline(language: str, device: str, **options: Any) -> Any:
    return _stanza().Pipeline(
        language,
        processors=",".join(("tokenize", *PROCESSORS)),
        tokenize_pretokenized=True,
        device=device,
        logging_level="ERROR",
        **options,
    )


def _stanza() -> Any:
    try:
        import stanza
    except ImportError as error:
        raise UnavailableError(
            "parse.backend: stanza is not installed. Run `pip install stanza`, or choose `spacy`."
        ) from error
    return stanza
