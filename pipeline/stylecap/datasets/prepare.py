"""The `prepare` stage: the sources that the settings name, as one manifest."""

from pathlib import Path

from stylecap.datasets.assemble import assemble
from stylecap.datasets.flickr import read_flickrstyle
from stylecap.datasets.settings import DataSettings
from stylecap.datasets.tree import Tree
from stylecap.store.manifest import write_manifest


def prepare_data(settings: DataSettings, out: Path) -> None:
    data = assemble({"flickrstyle": read_flickrstyle(Tree(Path(settings.root)))}, settings)
    write_manifest(out, data.photos, data.captions, data.skipped)
