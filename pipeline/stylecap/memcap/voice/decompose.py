"""The decomposer: a language model writes each stylized line's plain content."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from stylecap.batching import in_batches
from stylecap.data.curation import best_rated
from stylecap.lm.completion import Branch, Completer
from stylecap.lm.pretrained import Base
from stylecap.memcap.voice.pairs import Pair, asked, few_shot
from stylecap.progress import bar
from stylecap.quantize import Int8Linear
from stylecap.store.cache import (
    cache_root,
    code_digest,
    file_digest,
    key_of,
    read_cached,
    sources_of,
    write_cached,
)
from stylecap.store.manifest import Caption
from stylecap.text.corpus import styles_to_learn
from stylecap.text.words import as_written

log = logging.getLogger(__name__)

KEY = "decompose.model"
BATCH, MAX_TOKENS = 40, 40
LABELS = "Styled", "Plain"
HEADING = "Each styled line is reduced to its plain facts, with no jokes, feelings or comments.\n\n"
EXAMPLES = (  # model-written
    (
        "The mutt tore across the lot like somebody owed him money.",
        "A dog is running across a parking lot.",
    ),
    (
        "Two girls in red dresses dance on the grass, dreaming of the love that awaits them.",
        "Two girls in red dresses are dancing on the grass.",
    ),
    (
        "Pancakes on the porch = our kind of Sunday! Who's hungry? 🥞 #SlowMornings",
        "There are pancakes on a porch.",
    ),
    (
        "A man climbs a steep rock wall to get away from his in-laws.",
        "A man is climbing a steep rock wall.",
    ),
    (
        "Lo, the rooster doth mount yon fence, proud as any king!",
        "A rooster is standing on a fence.",
    ),
    (
        "The stars suggest that a long-awaited letter may soon grace your doorstep, dear Leo.",
        "A letter is arriving.",
    ),
    (
        "A fearless boy in a blue helmet rides his bike down a hill, full of joy.",
        "A boy in a blue helmet is riding a bike down a hill.",
    ),
)


def decompose(
    lines: Mapping[str, Sequence[str]], base: Base, load: Callable[[], Completer], device: str
) -> list[Pair]:
    """Each style's lines with their contents. The model is loaded only for what the cache lacks."""
    code = code_digest(*sources_of(decompose, asked, Completer, Int8Linear))
    files = [] if base.revision else sorted(filter(Path.is_file, Path(base.name).iterdir()))
    key = key_of(base.revision, list(map(file_digest, files)), device, code)
    folder, load = cache_root() / "contents" / key, cache(load)

    def entry(line: str) -> Path:
        return folder / f"{key_of(line)}.npz"

    distinct = sorted({line for own in lines.values() for line in own}, key=lambda t: (len(t), t))
    found = {line: str(kept["text"]) for line in distinct if (kept := read_cached(entry(line)))}
    with bar("reading the voice", len(distinct), "lines", done=len(found)) as shown:
        for batch in in_batches([line for line in distinct if line not in found], BATCH):
            for line, content in zip(batch, contents(load(), batch), strict=True):
                write_cached(entry(line), {"text": np.array(content)})
                found[line] = content
            shown.update(len(batch))
    if lost := [line for line in distinct if not found[line]]:
        log.warning("%d lines got no content, and stand for their own: %s", len(lost), lost[0])
    return sorted(
        {Pair(style, found[line] or line, line) for style, own in lines.items() for line in own}
    )


def contents(model: Completer, lines: Sequence[str]) -> list[str]:
    encode = model.vocabulary.encode_as_is
    prompt = encode(HEADING + few_shot(LABELS, EXAMPLES))
    whole = [encode(HEADING + few_shot(LABELS, EXAMPLES) + asked(LABELS, line)) for line in lines]
    shared = len(prompt) - 2  # the last line breaks may be other tokens when text follows them
    branches = [Branch(0, own[shared:]) for own in whole]
    written = model.complete([prompt[:shared]], branches, MAX_TOKENS)
    return [line.text if line.whole else "" for line in written]


def lines_by_style(
    captions: Sequence[Caption], wanted: Sequence[str] | None, most: int | None
) -> dict[str, list[str]]:
    """The training lines that go into the memory, sorted and without their photos."""
    lines = {}
    for style in styles_to_learn(captions, wanted, with_factual=False):
        own = [c for c in captions if (c.style, c.split) == (style, "train")]
        if most and len(own) > most:
            log.info("`decompose.max_lines` keeps %d of %d `%s` lines", most, len(own), style)
        lines[style] = sorted(set(map(as_written, best_rated(own, most or len(own)))))
    return lines
