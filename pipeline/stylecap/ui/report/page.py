"""The `report` stage: one HTML page, with no script and no need of a network."""

import tomllib
from collections import ChainMap, Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from PIL.Image import Image

from stylecap.store.cache import fixed_subset
from stylecap.store.files import write_text
from stylecap.store.manifest import FACTUAL, POOLED, Caption, Photo
from stylecap.store.media import is_clip
from stylecap.text.language import language_of
from stylecap.ui.report.drawing import as_uri, attention_map, open_picture
from stylecap.ui.report.html import render
from stylecap.ui.report.mining import NOTHING_MINED, mining_table
from stylecap.ui.report.parts import GALLERY, ReportPart, evaluation_of
from stylecap.ui.report.scores import (
    ScoreTable,
    System,
    confusions,
    context_row,
    score_table,
    score_tables,
    styles_of,
)
from stylecap.ui.report.verdict import verdict

DATA_SETS = {
    "flickrstyle": "FlickrStyle",
    "flickr8k": "Flickr8k",
    "flickr30k": "Flickr30k",
    "coco": "COCO",
    "senticap": "SentiCap",
    "personality_captions": "PERSONALITY-CAPTIONS",
    "flickr8k_cn": "Flickr8k-CN",
    "msvd_cn": "MSVD-CN",
    "demo": "the drawn demo",
    "own": "your own data",
}
MARGINS = {"timm": 256 / 224}  # timm crops a photo's edge, and the other back ends do not

Figures = dict[str, dict[str, dict[str, float]]]  # by table, style and metric


def write_report(
    path: Path,
    parts: Sequence[ReportPart],
    photos: Sequence[Photo],
    captions: Sequence[Caption],
    root: Path,
) -> None:
    files = {photo.id: root / photo.path for photo in photos}
    references: dict[str | None, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for caption in captions:
        references[caption.image][caption.style].append(caption.text)

    @cache
    def picture(photo: str) -> Image:
        found = open_picture(files[photo])
        found.thumbnail((480, 480))
        return found

    def attention(photo: str, own: Any, maps: Sequence[Any], backend: str) -> str:
        most = max(max(each["weights"]) for each in maps)
        return as_uri(
            attention_map(picture(photo), own["weights"], most, MARGINS.get(backend, 1.0)), 224
        )

    sources = sorted({caption.source for caption in captions})
    systems = [
        System(p["title"], {p["title"]: evaluation_of(p)}, p.get("tuned", {})) for p in parts
    ]
    styles, human = styles_of(systems), references_title(sources)
    saco = next((part for part in parts if "mined" in part), None)
    language = language_of(caption.text for caption in captions)
    html = render(
        "report.html",
        parts=parts,
        saco=saco,
        memcap=next((part for part in parts if "plain" in part), None),
        mining=saco and "mining" in saco and mining_table(saco["mining"]),
        nothing_mined=NOTHING_MINED,
        data=" and ".join(DATA_SETS.get(source, source) for source in sources),
        is_demo=sources == ["demo"],
        counts=Counter(photo.split for photo in photos),
        styles=styles,
        stylized=[style for style in styles if style != FACTUAL],
        systems=systems,
        verdict=verdict(systems, POOLED),
        tables={style: score_tables(systems, style, human) for style in (POOLED, *styles)},
        confusions=confusions(systems, human),
        papers=_beside_the_papers(systems, sources),
        gallery=fixed_subset({photo for part in parts for photo in part["gallery"]}, GALLERY),
        references=references,
        has_photos=bool(photos),
        media=" and ".join(sorted({"clips" if is_clip(p.path) else "photos" for p in photos})),
        language={"zh": "zh-Hans"}.get(language, language),
        captions=ChainMap({c.id: c for c in captions}, *(p.get("added", {}) for p in parts)),
        uri=lambda photo, side=360: as_uri(picture(photo), side),
        attention=attention,
    )
    write_text(path, html)


def references_title(sources: Collection[str]) -> str:
    return "The demo's generated references" if set(sources) == {"demo"} else "The references"


def published() -> dict[str, Figures]:
    """Reads the figures that the two papers publish, by data set."""
    return tomllib.loads(Path(__file__).with_name("papers.toml").read_text(encoding="utf-8"))


def _beside_the_papers(systems: Sequence[System], sources: Sequence[str]) -> list[ScoreTable]:
    """Sets the models beside the papers' figures, on a paper's own data set, styles and metrics."""
    papers, tables = published(), []
    for source in (source for source in sources if source in papers):
        for style in (*styles_of(systems), POOLED):
            found = {name: rows[style] for name, rows in papers[source].items() if style in rows}
            others = [context_row(name, figures) for name, figures in found.items()]
            keys = {key for figures in found.values() for key in figures}
            title = f"{DATA_SETS[source]}, {'all styles' if style == POOLED else style}"
            if table := score_table(title, systems, style, keys, others):
                tables.append(table)
    return tables
