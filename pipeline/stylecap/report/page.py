"""The `report` stage: one HTML page, with no script and no need of a network."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from PIL.Image import Image

from stylecap import __version__
from stylecap.language import language_of
from stylecap.report.html import environment
from stylecap.report.papers import published
from stylecap.report.parts import GALLERY, Part
from stylecap.report.pictures import as_uri, lit, open_picture
from stylecap.store.files import write_text
from stylecap.store.manifest import FACTUAL, POOLED, Caption, Photo
from stylecap.store.media import is_clip
from stylecap.store.subsets import fixed_subset

COLUMNS = {
    "own_style": "own style",
    "sense": "sense",
    "relevance": "relevance",
    "cider": "CIDEr",
    "bleu1": "BLEU-1",
    "bleu3": "BLEU-3",
    "bleu4": "BLEU-4",
    "meteor": "METEOR",
    "rouge_l": "ROUGE-L",
    "spice": "SPICE",
    "cls": "cls",
    "cls_bert": "cls, BERT",
    "ppl": "ppl",
    "distinct": "distinct",
    "endings": "endings",
    "repeats": "repeats",
    "words": "words",
    "pet_word": "pet word",
}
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
MARGINS = {"timm": 256 / 224, "siglip": 1.0, "vlm": 1.0}  # of a photo's edge, which is cut


def write_report(
    path: Path,
    parts: Sequence[Part],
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
        return as_uri(lit(picture(photo), own["weights"], most, MARGINS[backend]), 224)

    sources = sorted({caption.source for caption in captions})
    styles = sorted({s for part in parts for s in part["scores"]} - {POOLED}, key=_factual_last)
    stylized = [style for style in styles if style != FACTUAL]
    language = language_of(caption.text for caption in captions)
    page = environment().get_template("report.html")
    html = page.render(
        parts=parts,
        version=__version__,
        data=" and ".join(DATA_SETS.get(source, source) for source in sources),
        counts=Counter(photo.split for photo in photos),
        styles=styles,
        stylized=stylized,
        columns={n: t for n, t in COLUMNS.items() if any(n in p["scores"][POOLED] for p in parts)},
        others=_other_rows(parts, sources, styles, with_papers=language == "en"),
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


def _factual_last(style: str) -> tuple[bool, str]:
    return style == FACTUAL, style


def _other_rows(
    parts: Sequence[Part], sources: Sequence[str], styles: Sequence[str], with_papers: bool
) -> dict[str, list[Any]]:
    """The references' and the papers', by style. For other data, FlickrStyle's give the scale."""
    papers, rows = published(), defaultdict(list)
    human = {style: row for part in parts for style, row in part["human"].items() if row}
    for style, row in human.items():
        rows[style].append(("Held-out human text", row))
    for style, row in {s: r for part in parts for s, r in part["unstyled"].items() if r}.items():
        rows[style].append(("The unstyled captions", row))
    if not with_papers or not any("cider" in part["scores"][POOLED] for part in parts):
        return rows
    for source in [source for source in sources if source in papers] or ["flickrstyle"]:
        for table, by_style in papers[source].items():
            for style, figures in by_style.items():
                shown = style in (*styles, POOLED)
                title = f"{table}, on {DATA_SETS[source]}" + f", {style}" * (not shown)
                rows[style if shown else POOLED].append((title, figures))
    return rows
