"""What the report shows of MemCap alone: sentences taken apart, and photos as scene graphs."""

from collections.abc import Mapping, Sequence

from stylecap.memcap.decompose import Decomposition
from stylecap.memcap.voice.pairs import Pair, Recalled
from stylecap.store.cache import fixed_subset
from stylecap.store.manifest import FACTUAL
from stylecap.text.scene_graph import SceneGraph
from stylecap.ui.report.drawing import graph_view
from stylecap.ui.report.parts import GALLERY, CaptionsByPhoto, ReportPart

SENTENCES, PHOTOS = 6, 4

Graphs = Mapping[str, SceneGraph]


def describe_memcap(
    rows: Sequence[Decomposition],
    graphs: Graphs,
    photo_graphs: Graphs,
    plain: CaptionsByPhoto,
    written: CaptionsByPhoto,
) -> ReportPart:
    """`plain` holds the photos' descriptions, which `photo_graphs` were parsed from."""
    stylized = {row.id: row for row in rows if row.style != FACTUAL and row.split == "train"}
    cut = [name for name, row in stylized.items() if any(row.labels)]
    return {
        "share_cut": round(100 * len(cut) / max(1, len(stylized))),
        "sentences": [
            {
                "style": row.style,
                "words": list(zip(row.words, row.labels, strict=True)),
                "perplexities": [s.before for s in row.steps[:1]] + [s.after for s in row.steps],
                "graph": graph_view(graphs[row.id]),
            }
            for row in map(stylized.__getitem__, fixed_subset(cut or stylized, SENTENCES))
        ],
        "plain": _descriptions(plain, written),
        "readings": {
            photo: {"plain": plain[photo][FACTUAL], "graph": graph_view(photo_graphs[photo])}
            for photo in fixed_subset(written, PHOTOS)
        },
    }


def describe_voice(
    pairs: Sequence[Pair],
    recalled: Sequence[Recalled],
    plain: CaptionsByPhoto,
    written: CaptionsByPhoto,
) -> ReportPart:
    """Describes a pretrained writer: some pairs, and the lines that some captions drew on."""
    photos = fixed_subset(written, PHOTOS)
    drew_on: dict[str, dict[str, list[str]]] = {p: {} for p in fixed_subset(written, GALLERY)}
    for row in (row for row in recalled if row.photo in drew_on):
        drew_on[row.photo][row.style] = row.lines
    return {
        "pairs": list(map(vars, fixed_subset(pairs, SENTENCES))),
        "plain": _descriptions(plain, written),
        "drew_on": drew_on,
        "recalled": [
            vars(fixed_subset((r for r in recalled if r.photo == p), 1)[0]) for p in photos
        ],
    }


def _descriptions(plain: CaptionsByPhoto, written: CaptionsByPhoto) -> dict[str, str]:
    return {photo: plain[photo][FACTUAL] for photo in fixed_subset(written, GALLERY)}
