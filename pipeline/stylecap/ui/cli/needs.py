"""What each method needs of a data set."""

from collections.abc import Iterable

from stylecap.config import Params
from stylecap.data.assemble import Dataset
from stylecap.data.entries import first_few
from stylecap.store.manifest import FACTUAL, Caption

TITLES = {"saco": "SACO", "memcap": "MemCap"}


def unmet_needs(data: Dataset, params: Params | None) -> dict[str, str | None]:
    """For each method, what it needs and the data or the settings lack, or None."""
    training = [caption for caption in data.captions if caption.split == "train"]
    trained = {(c.style, c.image is not None) for c in training}
    saco = memcap = None
    if len({c.image for c in training if c.image}) < 2:
        saco = "at least two training photos with captions"
    elif params and params.features.backend == "none":
        saco = "features, which the `voice` size does not extract"
    describes = params and params.describe.model
    if not describes and (FACTUAL, True) not in trained:
        memcap = "training photos with factual captions, or the `voice` size"
    elif (
        not (params and params.memcap.writer)
        and not data.photos
        and (FACTUAL, False) not in trained
    ):
        memcap = f"photos, or plain descriptions in styles/{FACTUAL}.txt"
    elif all(style == FACTUAL for style, _ in trained):
        memcap = "training text in a style, with or without photos"
    return {"saco": saco, "memcap": memcap}


def cautions(captions: Iterable[Caption]) -> list[str]:
    """What a user may not expect of the styles."""
    kinds = {(c.style, c.split, c.image is not None) for c in captions}
    styles = {style for style, _, _ in kinds}
    trained = {style for style, split, _ in kinds if split == "train"}
    cases = {
        "Styles with no photos, which only MemCap learns": [
            style for style in trained if (style, "train", True) not in kinds
        ],
        "Styles with no test caption to score against": [
            s for s in styles if (s, "test", True) not in kinds
        ],
        "Styles with no training caption": list(styles - trained),
    }
    return [f"{case}: {first_few(sorted(found), 8)}" for case, found in cases.items() if found]
