"""Views of MemCap's text and memory, whether it has the paper's LSTMs or a pretrained writer."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from stylecap.inspection.artifacts import Artifacts
from stylecap.text.decompose_settings import DecomposeSettings
from stylecap.text.parse_settings import ParseSettings

if TYPE_CHECKING:
    from stylecap.inspection.pairs import PairViews
    from stylecap.inspection.sentences import SentenceViews
    from stylecap.inspection.slots import SlotViews


class MemcapViews:
    """Each kind of view imports and loads its models when it is first asked for."""

    def __init__(
        self, artifacts: Artifacts, parse: ParseSettings, decompose: DecomposeSettings
    ) -> None:
        self.artifacts, self.parse, self.decompose = artifacts, parse, decompose

    def sentence(self, text: str) -> dict[str, Any]:
        return self._pairs.sentence(text) if self.decompose.model else self._sentences.view(text)

    def slots(self, style: str, slot: int | None) -> dict[str, Any]:
        return (self._pairs.slots if self.decompose.model else self._slots.view)(style, slot)

    @cached_property
    def _pairs(self) -> "PairViews":
        from stylecap.inspection.pairs import PairViews

        return PairViews(self.artifacts, str(self.decompose.model))

    @cached_property
    def _sentences(self) -> "SentenceViews":
        from stylecap.inspection.sentences import SentenceViews

        return SentenceViews(self.artifacts, self.parse, self.decompose.margin)

    @cached_property
    def _slots(self) -> "SlotViews":
        from stylecap.inspection.slots import SlotViews

        return SlotViews(self.artifacts)
