"""A model's captions of one split, style by style, with what people wrote for the same photos."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stylecap.errors import InputError
from stylecap.eval.files import Prediction, match, read_result_file
from stylecap.store.manifest import FACTUAL, POOLED, Caption, Split, style_stem
from stylecap.text.words import scored_words


@dataclass(frozen=True)
class ScoredCaptions:
    """The captions of one style, or of several pooled."""

    items: list[Prediction]  # either all have references, or none has
    written: list[list[str]]  # the words of each caption
    human: list[list[str]]  # those of its first reference only: variety falls as a corpus grows
    references: list[tuple[str, str]]  # each photo with that reference, where there are such

    @classmethod
    def concatenate(cls, parts: Sequence["ScoredCaptions"]) -> "ScoredCaptions":
        return cls(
            [item for part in parts for item in part.items],
            [words for part in parts for words in part.written],
            [words for part in parts for words in part.human],
            [pair for part in parts for pair in part.references],
        )


def read_corpora(
    folder: Path, captions: Sequence[Caption], split: Split
) -> dict[str, ScoredCaptions]:
    """The captions of each style that has a file in `folder`.

    A photo that has references must have a caption. A photo that has none in a style is not scored
    in it, unless no photo has.
    """
    held_out: dict[str, list[Caption]] = defaultdict(list)
    for caption in captions:
        if caption.split == split:
            held_out[caption.style].append(caption)
    styles = sorted({caption.style for caption in captions})
    paths = {style: folder / f"{style_stem(style)}.json" for style in styles}
    corpora = {s: _corpus(path, held_out[s]) for s, path in paths.items() if path.is_file()}
    if not corpora:
        names = ", ".join(path.name for path in list(paths.values())[:5])
        raise InputError(folder, f"no captions to score: expected files such as {names}")
    if POOLED in corpora:
        raise InputError(paths[POOLED], f"`{POOLED}` names the pooled scores: rename the style")
    return corpora


def _corpus(path: Path, held_out: Sequence[Caption]) -> ScoredCaptions:
    """The photos that have references. If none has, all photos, with the style's unpaired text."""
    results = read_result_file(path)
    references: dict[str, list[str]] = defaultdict(list)
    for caption in held_out:
        if caption.image is not None:
            references[caption.image].append(caption.text)
    if missing := sorted(references.keys() - results.keys()):
        cause = f"no caption for {len(missing)} of {len(references)} photos, such as {missing[0]}"
        raise InputError(path, cause)

    if items := match(results, references, path):
        human = [scored_words(item.references[0]) for item in items]
    else:
        items = [Prediction(photo, caption, ()) for photo, caption in sorted(results.items())]
        human = [words for caption in held_out if (words := scored_words(caption.text))]
    first = [(item.photo, item.references[0]) for item in items if item.references]
    return ScoredCaptions(
        items, [scored_words(i.caption) for i in items], human[: len(items)], first
    )


def with_held_out_text(captions: Sequence[Caption], split: Split) -> list[Caption]:
    """Text without photos is never in `test`, so a style that has only such text uses its `val`."""
    present = {caption.style for caption in captions if caption.split == split}
    return [
        replace(c, split=split)
        if (c.split, c.image) == ("val", None) and c.style not in present
        else c
        for c in captions
    ]


def styles_to_pool(corpora: Mapping[str, ScoredCaptions]) -> list[str]:
    """The styles in `all`: the stylized ones, and among those the ones with references, if any.

    Factual captions score far higher, so they count only when there are no others.
    """
    stylized = [style for style in corpora if style != FACTUAL] or [FACTUAL]
    return [style for style in stylized if corpora[style].items[0].references] or stylized
