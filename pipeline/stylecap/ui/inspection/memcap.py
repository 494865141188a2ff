"""Views of MemCap's text and memory, whether it has the paper's LSTMs or a pretrained writer."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from stylecap import paths
from stylecap.config import DecomposeSettings, ParseSettings
from stylecap.errors import StylecapError
from stylecap.memcap.decompose import decompose_sentence
from stylecap.memcap.graphs.parsing import content_graph, load_parser, parse_texts
from stylecap.store.manifest import FACTUAL
from stylecap.text.ngrams import load_language_model
from stylecap.text.words import join_words
from stylecap.ui.inspection.artifacts import ArtifactReader
from stylecap.ui.report.drawing import graph_view

if TYPE_CHECKING:
    from stylecap.ui.inspection.pairs import PairViews
    from stylecap.ui.inspection.slots import SlotViews


class MemcapViews:
    """Chooses the views that suit the workspace's MemCap, and loads their models on first use."""

    def __init__(
        self, artifacts: ArtifactReader, parse: ParseSettings, decompose: DecomposeSettings
    ) -> None:
        self.artifacts, self.parse, self.decompose = artifacts, parse, decompose

    def sentence(self, text: str) -> dict[str, Any]:
        return self._pairs.sentence(text) if self.decompose.model else self._sentences.view(text)

    def slots(self, style: str, slot: int | None) -> dict[str, Any]:
        return (self._pairs.slots if self.decompose.model else self._slots.view)(style, slot)

    @cached_property
    def _pairs(self) -> "PairViews":
        from stylecap.ui.inspection.pairs import PairViews

        return PairViews(self.artifacts, str(self.decompose.model))

    @cached_property
    def _sentences(self) -> "SentenceViews":
        return SentenceViews(self.artifacts, self.parse, self.decompose.margin)

    @cached_property
    def _slots(self) -> "SlotViews":
        from stylecap.ui.inspection.slots import SlotViews

        return SlotViews(self.artifacts)


class SentenceViews:
    """Follows a sentence through MemCap's text stages: tree, pruning, style words and graph."""

    def __init__(self, artifacts: ArtifactReader, parse: ParseSettings, margin: float) -> None:
        self.artifacts, self.margin = artifacts, margin
        self.factual = load_language_model(
            artifacts.path(paths.LANGUAGE_MODELS, "language_models"), FACTUAL
        )
        self.parser = load_parser(parse)

    def view(self, sentence: str) -> dict[str, Any]:
        """`sentence` is any text, or a caption's id."""
        caption = self.artifacts.captions.get(sentence)
        text = caption.text if caption else sentence
        (tree,) = parse_texts(self.parser, [text])
        if not (words := tree.words):
            raise StylecapError(f"`{text}` holds no words")
        labels, steps = decompose_sentence(tree, self.factual, self.margin)
        if caption and caption.style == FACTUAL:  # as in the stage, these are never pruned
            labels, steps = [0] * len(words), []
        kept, pruning = set(range(len(words))), []
        for step in steps:
            kept -= set(step.cut)
            cut, left = (join_words(words[i] for i in sorted(part)) for part in (step.cut, kept))
            pruning.append({"cut": cut, "left": left, "perplexity": round(step.after, 1)})
        return {
            "text": text,
            "style": caption and caption.style,
            "tree": [
                {
                    "word": t.form,
                    "upos": t.upos,
                    "head": t.head,
                    "relation": t.deprel,
                    "style": bool(s),
                }
                for t, s in zip(tree.tokens, labels, strict=True)
            ],
            "perplexity": round(self.factual.perplexity(words), 1),
            "steps": pruning,
            "style_words": [word for word, label in zip(words, labels, strict=True) if label],
            "graph": graph_view(content_graph(tree, labels)),
        }
