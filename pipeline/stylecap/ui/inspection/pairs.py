"""What MemCap's pretrained writer remembers: a line's content, and the pairs that lie near it."""

from collections import Counter
from typing import Any

import numpy as np
import torch

from stylecap import paths
from stylecap.errors import StylecapError
from stylecap.lm.completion import Completer
from stylecap.lm.pretrained import Base
from stylecap.memcap.voice.decompose import KEY, decompose
from stylecap.memcap.voice.model import Voice
from stylecap.text.words import as_written
from stylecap.ui.inspection.artifacts import ArtifactReader, unknown

NEAREST = 8
CPU = torch.device("cpu")


class PairViews:
    def __init__(self, artifacts: ArtifactReader, decomposer: str) -> None:
        self.artifacts, self.decomposer = artifacts, decomposer
        self.voice = Voice.load(
            artifacts.path(paths.weights("memcap", "pretrain"), "memcap_pretrain"), CPU
        )

    def sentence(self, sentence: str) -> dict[str, Any]:
        """`sentence` is any text, or a caption's id. Only a new line loads the decomposer."""
        caption = self.artifacts.captions.get(sentence)
        if not (text := as_written(caption) if caption else sentence.strip()):
            raise StylecapError("the sentence holds no words")
        if not (pairs := [pair for pair in self.voice.memory.pairs if pair.line == text]):
            base = Base.pinned(self.decomposer, KEY)
            pairs = decompose({"": [text]}, base, lambda: Completer(base, "int8", CPU), CPU.type)
        count = self.voice.settings.examples
        nearest = [
            {"style": style, "cosine": round(cosine, 3), "text": pair.line}
            for style in self.voice.styles
            for pair, cosine in self.voice.recall(style, pairs[0].content, count)
        ]
        style = caption.style if caption else pairs[0].style or None
        return {"text": text, "style": style, "content": pairs[0].content, "nearest": nearest}

    def slots(self, style: str, slot: int | None = None) -> dict[str, Any]:
        """Shows one slot, which is one pair, or all of a style's in brief, the most read first."""
        memory = self.voice.memory
        if style not in memory.rows:
            raise unknown("style", style, list(memory.rows))
        rows = memory.rows[style]
        if slot is not None and not 0 <= slot < len(rows):
            raise StylecapError(f"there is no slot {slot}: they run from 0 to {len(rows) - 1}")
        own = (row for row in self.artifacts.recalled if row.style == style)
        reads = Counter(line for row in own for line in row.lines)
        shares = [reads[memory.pairs[row].line] / max(1, reads.total()) for row in rows]
        shown = np.argsort(-np.array(shares), kind="stable").tolist() if slot is None else [slot]
        slots = []
        for each in shown:
            near = [(memory.pairs[rows[each]], 1.0)]
            if slot is not None:
                near = memory.nearest(style, memory.vectors[rows[each]], NEAREST)
            slots.append(
                {
                    "slot": each,
                    "share_of_reads": round(shares[each], 4),
                    "phrases": [{"text": p.line, "cosine": round(c, 3)} for p, c in near],
                    "sentences": [{"text": p.content, "cosine": round(c, 3)} for p, c in near],
                }
            )
        return {"style": style, "slots": slots}
