"""FlickrStyle, Flickr8k and Flickr30k, which share their photos.

FlickrStyle has no official split. Ours follows the order of `train.p`: 5,500 photos for training,
500 for validation, and for the test the last 1,000, as in the MemCap authors' code.
"""

import logging
import pickletools
import re
from pathlib import Path

from stylecap.datasets.entries import Entry, PhotoRef, Reading
from stylecap.datasets.tree import Tree
from stylecap.store.manifest import FACTUAL, Split

STYLE_FILES = {"humorous": "funny_train.txt", "romantic": "romantic_train.txt"}
FLICKR8K_CAPTIONS = ("Flickr8k.token.txt", "captions.txt")
_LINE = re.compile(r"(?P<name>\d+(?:_\w+)?\.jpg(?:\.\d)?)#\d+\t(?P<text>.*)")

log = logging.getLogger(__name__)


def read_flickrstyle(tree: Tree) -> Reading:
    splits: dict[str, Split] = {}
    for style, file_name in STYLE_FILES.items():
        file = tree.find(file_name)
        assert file
        names = _pickled_names((tree.root / file).with_name("train.p"))
        lines = (tree.root / file).read_bytes().rstrip().splitlines()
        for row, (name, line) in enumerate(zip(names, lines, strict=True)):
            split = splits.setdefault(
                name, "train" if row < 5500 else "val" if row < 6000 else "test"
            )
            try:
                text = line.decode()
            except UnicodeDecodeError:
                text = line.decode("gbk", errors="replace")
            yield Entry(file, f"line {row + 1}", _photo(tree, name), style, text, split)
    file = tree.find(*FLICKR8K_CAPTIONS)
    assert file
    for number, line2 in enumerate((tree.root / file).read_text().splitlines(), 1):
        if (m := _LINE.fullmatch(line2)) and m["name"] in splits:
            yield Entry(
                file,
                f"line {number}",
                _photo(tree, m["name"]),
                FACTUAL,
                m["text"],
                splits[m["name"]],
            )


def _photo(tree: Tree, name: str) -> PhotoRef:
    number = re.split(r"[_.]", name)[0]
    return tree.photo(f"flickr:{number}", name, f"{number}.jpg")


def _pickled_names(path: Path) -> list[str]:
    return [arg for _, arg, _ in pickletools.genops(path.read_bytes()) if isinstance(arg, str)]
