"""What MemCap's memory holds: the training phrases that lie nearest to each slot."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from stylecap import paths
from stylecap.batching import in_batches
from stylecap.errors import StylecapError
from stylecap.memcap.model import Memcap
from stylecap.memcap.sentences import TrainingText
from stylecap.text.words import join_words
from stylecap.ui.inspection.artifacts import ArtifactReader, unknown

NEAREST = 8


class SlotViews:
    def __init__(self, artifacts: ArtifactReader) -> None:
        self.network = Memcap.load(artifacts.path(paths.model("memcap"), "pack_memcap"))
        if not self.network.settings.memory.enabled:
            raise StylecapError("this model was trained with `memcap.memory.enabled: false`")
        decomposed = artifacts.path(paths.DECOMPOSED, "decompose")
        graphs = artifacts.path(paths.CAPTION_GRAPHS, "scene_graphs")
        self.corpus = TrainingText.read(decomposed, graphs)

    @torch.no_grad()
    def view(self, style: str, slot: int | None = None) -> dict[str, Any]:
        """Shows one slot, or all of a style's in brief, the most read first."""
        network, memory = self.network, self.network.memory
        if style not in network.styles:
            raise unknown("style", style, network.styles)
        if slot is not None and not 0 <= slot < memory.settings.slots:
            raise StylecapError(
                f"there is no slot {slot}: they run from 0 to {memory.settings.slots - 1}"
            )
        sentences, number = self.corpus.training([style]), network.styles.index(style)
        if not sentences:
            raise StylecapError(f"the data have no `{style}` text any more: run `dvc repro`")
        batches = in_batches([sentence.graph for sentence in sentences], 256)
        e_c = [network.content_vectors(graphs) for graphs in batches]
        read = torch.cat([memory.address(torch.full([len(e)], number), e) for e in e_c]).mean(dim=0)
        phrases = sorted({sentence.style_words for sentence in sentences if sentence.style_words})
        e_s = network.style_vectors(phrases) if phrases else memory.phrases[number, :0]
        shown = read.argsort(descending=True, stable=True).tolist() if slot is None else [slot]
        count, texts = 1 if slot is None else NEAREST, [sentence.text for sentence in sentences]
        joined, contents = list(map(join_words, phrases)), torch.cat(e_c)
        slots = [
            {
                "slot": each,
                "share_of_reads": round(read[each].item(), 4),
                "phrases": _nearest(memory.phrases[number, each], e_s, joined, count),
                "sentences": _nearest(memory.contents[number, each], contents, texts, count),
            }
            for each in shown
        ]
        return {"style": style, "slots": slots}


def _nearest(vector: Tensor, among: Tensor, texts: Sequence[str], count: int) -> list[Any]:
    cosines, rows = F.cosine_similarity(vector[None], among).topk(min(count, len(texts)))
    pairs = zip(rows.tolist(), cosines.tolist(), strict=True)
    return [{"text": texts[row], "cosine": round(cosine, 3)} for row, cosine in pairs]
