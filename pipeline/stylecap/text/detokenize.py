"""Captions that were published as tokens, as sentences again, for a decoder that keeps case."""

import re

from stylecap.store.manifest import Caption

TOKENIZED = ("flickrstyle", "flickr8k", "flickr30k")  # the sources whose text is like "a dog 's ."
_GAP = re.compile(r" (?=[,.;:!?)]|n't\b|'(?:s|re|ve|ll|d|m)\b)|(?<=\() ")
_QUOTED = re.compile(r'" ?([^"]*?) ?"')


def detokenize(text: str) -> str:
    return _QUOTED.sub(r'"\1"', _GAP.sub("", " ".join(text.split())))


def as_written(caption: Caption) -> str:
    """Any other source's text, and so a user's own, stays exactly as it is."""
    if caption.source not in TOKENIZED:
        return caption.text
    text = detokenize(caption.text).rstrip(" .,")
    return text[:1].upper() + text[1:] + ("" if text.endswith(("!", "?")) else ".")
