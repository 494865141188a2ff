"""Captions as unpaired text: all that language models and classifiers see of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from stylecap.errors import StylecapError
from stylecap.store.manifest import FACTUAL, Caption, Split
from stylecap.text.words import scored_words

NEEDS_FACTUAL_TEXT = (
    "MemCap needs factual captions, to tell a sentence's style from its content, and the "
    f"training split has none. Add plain descriptions with the style `{FACTUAL}`, or "
    "switch MemCap off with `methods.memcap: []` in params.yaml."
)
NEEDS_TWO_STYLES = "a judge needs training text in two styles or more"


def sentences_by_style(captions: Iterable[Caption], split: Split) -> dict[str, list[list[str]]]:
    """Each style's non-empty sentences, sorted so that no trace of their photos or order stays."""
    sentences = defaultdict(list)
    for caption in captions:
        if caption.split == split and (words := scored_words(caption.text)):
            sentences[caption.style].append(words)
    return {style: sorted(sentences[style]) for style in sorted(sentences)}


def require_factual_text(captions: Iterable[Caption]) -> None:
    if not any(
        c.style == FACTUAL and c.split == "train" and scored_words(c.text) for c in captions
    ):
        raise StylecapError(NEEDS_FACTUAL_TEXT)


def styles_to_learn(
    captions: Sequence[Caption], wanted: Sequence[str] | None, with_factual: bool = True
) -> list[str]:
    """MemCap's styles: those wanted, or all that have training text. Refuses unfit data."""
    if with_factual:
        require_factual_text(captions)
    known = sorted(sentences_by_style(captions, "train").keys() - {FACTUAL})
    if not known:
        raise StylecapError(
            "MemCap needs stylized training text, with or without photos. Add some, or switch it "
            "off with `methods.memcap: []` in params.yaml."
        )
    if unknown := sorted(set(wanted or ()) - set(known)):
        raise StylecapError(
            f"memcap.styles: `{unknown[0]}` is not among the styles that have training text "
            f"({'; '.join(known)})"
        )
    return sorted(set(wanted or known))
