"""Where each data set is published, on what terms, and with which checksums."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Archive:
    """A file to download and unpack."""

    url: str
    size: int | None  # bytes
    checksum: str | None  # "sha256:..." or "md5:..."
    keep: str = "*"  # the members to unpack, as a shell pattern
    known_files: dict[str, str] = field(default_factory=dict)  # SHA-256, where `checksum` is None

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class RequestForm:
    """Photos that the publisher hands out only on request."""

    url: str
    archives: tuple[str, ...]  # the names that they arrive under
    folder: str  # what such an archive unpacks to


@dataclass(frozen=True)
class Yfcc:
    """Photos that are fetched one by one, by those who may use YFCC100M."""

    terms_url: str
    photos_url: str


@dataclass(frozen=True)
class Release:
    """All that `stylecap fetch` needs to know of a data set."""

    title: str
    terms: str
    archives: tuple[Archive, ...]
    photos_from: str | None = None  # another release
    photos_in: str | None = None  # the one archive of that release which holds them all
    form: RequestForm | None = None
    yfcc: Yfcc | None = None


_COCO = "http://images.cocodataset.org"
_FLICKR8K = "https://github.com/jbrownlee/Datasets/releases/download/Flickr8k"
# This checksum and COCO's are those of TensorFlow Datasets, in url_checksums/coco_captions.txt.
_KARPATHY = Archive(
    "https://cs.stanford.edu/people/karpathy/deepimagesent/caption_datasets.zip",
    36_745_453,
    "sha256:4cfd70132527b80933105e5829dc9034eaab9573482e2e680abbab6130244817",
)

RELEASES = {
    "flickrstyle": Release(
        "FlickrStyle10K, public part (Gan et al., 2017)",
        "The authors state no licence. Use it for research, and cite them.",
        (
            # The checksum is that of the file in the repository of the author's site.
            Archive(
                "https://zhegan27.github.io/Papers/FlickrStyle_v0.9.zip",
                550_592,
                "sha256:388f9ece7bbcb3f078a8512034cf9b8d6ab468cedc57787b954134c8aca0d781",
            ),
        ),
        photos_from="flickr8k",
    ),
    "flickr8k": Release(
        "Flickr8k (Hodosh et al., 2013)",
        "For non-commercial research and education; the photos belong to their owners on Flickr. "
        "This is a third party's mirror: the authors' form is "
        "https://forms.illinois.edu/sec/1713398",
        (
            # Both checksums are those of torchvision for R, in R/dataset-flickr.R.
            Archive(
                f"{_FLICKR8K}/Flickr8k_text.zip", 2_340_801, "md5:bf6c1abcb8e4a833b7f922104de18627"
            ),
            Archive(
                f"{_FLICKR8K}/Flickr8k_Dataset.zip",
                1_115_419_746,
                "md5:f18a1e2920de5bd84dae7cf08ec78978",
            ),
        ),
    ),
    "flickr30k": Release(
        "Flickr30k (Young et al., 2014), in Karpathy's split",
        "The captions are CC BY-SA. The photos belong to their owners on Flickr, and come on the "
        "terms of the authors' form.",
        (replace(_KARPATHY, keep="*dataset_flickr30k.json"),),
        form=RequestForm(
            "https://forms.illinois.edu/sec/229675",
            ("flickr30k-images.tar.gz", "flickr30k-images.tar"),
            "flickr30k-images",
        ),
    ),
    "coco": Release(
        "COCO 2014 (Lin et al., 2014), with Karpathy's split",
        "The captions are CC BY 4.0. The photos belong to their owners, and Flickr's terms of use "
        "apply: https://cocodataset.org/#termsofuse",
        (
            replace(_KARPATHY, keep="*dataset_coco.json"),
            Archive(
                f"{_COCO}/annotations/annotations_trainval2014.zip",
                252_872_794,
                "sha256:031296bbc80c45a1d1f76bf9a90ead27e94e99ec629208449507a4917a3bf009",
                keep="*captions_*.json",
            ),
            Archive(
                f"{_COCO}/zips/val2014.zip",
                6_645_013_297,
                "sha256:fe9be816052049c34717e077d9e34aa60814a55679f804cd043e3cbee3b9fde0",
            ),
            Archive(
                f"{_COCO}/zips/train2014.zip",
                13_510_573_713,
                "sha256:ede4087e640bddba550e090eae701092534b554b42b05ac33f0300b984b31775",
            ),
        ),
    ),
    "senticap": Release(
        "SentiCap (Mathews et al., 2016)",
        "The authors state no licence. Use it for research, and cite them.",
        (
            # No checksum was found. That in `known_files` is of a third party's copy.
            Archive(
                "http://users.cecs.anu.edu.au/~u4534172/data/Senticap/senticap_dataset.zip",
                None,
                None,
                known_files={
                    "senticap_dataset.json": (
                        "cceedea9da79332c979dcfff422510ce7eab22616346cb3e743519fe730ccdb3"
                    )
                },
            ),
        ),
        photos_from="coco",
        photos_in="val2014.zip",
    ),
    "personality_captions": Release(
        "PERSONALITY-CAPTIONS (Shuster et al., 2019)",
        "The captions are published through ParlAI, for research. The photos are YFCC100M's, each "
        "under its own Creative Commons licence.",
        (
            # The checksum is ParlAI's, in tasks/personality_captions/build.py.
            Archive(
                "http://parl.ai/downloads/personality_captions/personality_captions.tgz",
                None,
                "sha256:e0979d3ac0854395ee74f2c61a6bc467838cc292c3a9a62e891d8230d3a01365",
            ),
        ),
        yfcc=Yfcc(
            "https://multimediacommons.wordpress.com/yfcc100m-core-dataset/",
            "https://multimedia-commons.s3-us-west-2.amazonaws.com/data/images",
        ),
    ),
}
