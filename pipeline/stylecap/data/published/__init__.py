"""The published data sets that stylecap reads, in one table.

To add one:

1. Write its reader in a new file here. personality_captions.py is the shortest example.
2. Add its row to `PUBLISHED` below, and its name to `Source` in config.py.

`data.sources` can then name it, and `prepare` checks its photos, splits them and keeps its test
photos out of training. For `stylecap use NAME`, add a preset to ui/cli/presets/data/. For `stylecap
fetch NAME`, add its archives to data/downloads/catalogue.py.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from stylecap.config import Source
from stylecap.data.entries import Entries, Listing
from stylecap.data.published import coco, flickr, msvd_cn, personality_captions


@dataclass(frozen=True)
class Published:
    """How a data set is recognised and read. Most need only the first three fields."""

    title: str
    known_by: str  # the name of its caption file; with a `finder`, a description of its files
    read: Callable[[Listing, Sequence[str]], Entries]  # is given the files that were found
    finder: Callable[[Listing], list[str]] | None = None  # where one file name is not enough
    other_files: Collection[str] = ()  # the names of files that it reads, beside the captions
    photos_from: Source | None = None  # a data set whose files must lie with it

    def find(self, listing: Listing) -> list[str]:
        """Its caption files under the root, with the preferred one first."""
        return self.finder(listing) if self.finder else listing.named(self.known_by)


PUBLISHED: dict[Source, Published] = {
    "flickrstyle": Published(
        "FlickrStyle",
        "funny_train.txt and romantic_train.txt",
        flickr.read_flickrstyle,
        flickr.find_flickrstyle,
        other_files=["train.p"],
        photos_from="flickr8k",
    ),
    "flickr8k": Published(
        "Flickr8k",
        "Flickr8k.token.txt, dataset_flickr8k.json or Kaggle's captions.txt",
        flickr.read_flickr8k,
        flickr.find_flickr8k,
        other_files=flickr.FLICKR8K_LISTS,
    ),
    "flickr30k": Published(
        "Flickr30k",
        "dataset_flickr30k.json, results_20130124.token or Kaggle's results.csv",
        flickr.read_flickr30k,
        flickr.find_flickr30k,
    ),
    "coco": Published(
        "COCO",
        "dataset_coco.json, or captions_train2014.json and its like",
        coco.read_coco,
        coco.find_coco,
        other_files=coco.KARPATHY_LISTS,
    ),
    "senticap": Published("SentiCap", "senticap_dataset.json", coco.read_senticap),
    "personality_captions": Published(
        "PERSONALITY-CAPTIONS",
        "train.json, val.json and test.json with `image_hash` and `personality`",
        personality_captions.read_personality_captions,
        personality_captions.find_personality_captions,
    ),
    "flickr8k_cn": Published(
        "Flickr8k-CN", "flickr8kzhc.caption.txt", flickr.read_flickr8k_cn, photos_from="flickr8k"
    ),
    "msvd_cn": Published(
        "MSVD-CN",
        "msvd_cn_captions_release_utf8.csv",
        msvd_cn.read_msvd_cn,
        other_files=[msvd_cn.MAPPING],
    ),
}
