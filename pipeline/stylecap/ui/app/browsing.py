"""The two tabs that browse a workspace: its photos, and its other artifacts."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any
from uuid import uuid4

import gradio as gr

from stylecap import paths
from stylecap.data.entries import style_name
from stylecap.errors import StylecapError
from stylecap.ui.app.captioning import USUAL_STYLES, usual_styles
from stylecap.ui.app.context import AppContext, locked_cache, panel, queued, script, showing_errors
from stylecap.ui.inspection.artifacts import UNSTYLED, Query, casefolded
from stylecap.ui.inspection.photos import PhotoViews, SimilarPhotos
from stylecap.ui.inspection.saco import TripletViews
from stylecap.ui.report.columns import COLUMNS

PAGE = 24
BY_NAME, WORST, BEST = ORDERS = "By name", "Worst first", "Best first"
ANY_SPLIT, SPLITS = "any", ("train", "val", "test")


ASK_AGAIN = "element.onclick = (event) => event.target.matches('button') && trigger('click');"


def photos_tab(context: AppContext, tab: gr.Tab) -> None:
    """Builds the tab that finds photos, and shows one with its captions and neighbours."""
    photos = PhotoViews(context.artifacts)
    try:
        available = photos.scores.available()
    except StylecapError as error:
        available = []
        gr.HTML(panel("mistake", f"The photos cannot be sorted by a score. {error}"))
    scores = {f"{model}: {COLUMNS[metric].title}": (model, metric) for model, metric in available}

    @showing_errors
    def listing(words: str, split: str, order: str, score: str | None, page: int) -> str:
        found = photos.search(words, None if split == ANY_SPLIT else split)
        values = photos.scores.of_photos(*scores[score]) if score and order != BY_NAME else {}
        sign = -1 if order == BEST else 1
        found.sort(key=lambda name: sign * values[name] if name in values else math.inf)
        pages = max(1, math.ceil(len(found) / PAGE))
        page = min(max(page, 1), pages)
        shown = {name: values.get(name) for name in found[PAGE * (page - 1) : PAGE * page]}
        unscored = sum(name not in values for name in found) if values else 0
        about = {"count": len(found), "page": page, "pages": pages, "unscored": unscored}
        return panel("found", shown, about, score if values else None, context.uri)

    def first_page(words: str, split: str, order: str, score: str) -> tuple[str, int]:
        return listing(words, split, order, score, 1), 1

    def turn(
        words: str, split: str, order: str, score: str, asked: gr.EventData
    ) -> tuple[str, int]:
        return listing(words, split, order, score, asked.page), asked.page

    label, example = "Search names, tags, descriptions and captions", "dog beach"
    words = gr.Textbox("", label=label, placeholder=example, submit_btn="Search")
    with gr.Row():
        order = gr.Radio(ORDERS, value=BY_NAME, label="Order", visible=bool(scores), min_width=380)
        score = gr.Dropdown(list(scores), label="Score", visible=bool(scores), min_width=240)
        split = gr.Dropdown([ANY_SPLIT, *SPLITS], label="Split", min_width=90)
    found = gr.HTML(js_on_load=script("photos"), elem_id="found")
    details = gr.HTML(js_on_load=script("photos"), elem_id="photo")

    page, search, queue = gr.State(1), [words, split, order, score], queued("search")
    changes = [words.submit, split.change, order.change, score.change]
    gr.on(changes, first_page, search, [found, page], **queue)
    found.select(turn, search, [found, page], **queue)
    tab.select(listing, [*search, page], found, **queue)
    gr.on(
        [found.click, details.click],
        _photo_handler(context, photos),
        gr.State({}),
        details,
        concurrency_limit=None,
        **queued("photo"),
    )


def artifacts_tab(context: AppContext, tab: gr.Tab) -> None:
    """Builds the tab that takes a sentence apart, reads MemCap's memory and lists artifacts."""
    rows: list[dict[str, Any]] = []  # kept between searches, since asking DVC is slow

    @showing_errors
    def listing(words: str) -> str:
        rows[:] = rows or context.status()
        query = Query(words)
        texts = (
            casefolded(f"{r['path']} {r['stage']} {r['state']} {r['why'] or ''}") for r in rows
        )
        found = [row for row, text in zip(rows, texts, strict=True) if query.matches(text)]
        return panel("status", found, len(rows), words)

    def status(words: str) -> Iterator[str]:
        if not rows:
            yield panel("busy", "Asking DVC for the state of each artifact.")
        yield listing(words)

    def refresh(words: str) -> Iterator[str]:
        rows.clear()
        yield from status(words)

    def sentence(text: str) -> str:
        kind = "content" if context.memcap.decompose.model else "sentence"
        return panel(kind, context.memcap.sentence(text))

    def slot(words: str) -> str:
        style, _, number = words.strip().rpartition(" ")
        style, chosen = (style, int(number)) if style and number.isdecimal() else (words, None)
        return panel("slots", context.memcap.slots(style_name(style), chosen))

    label = "Take a sentence apart"
    text = gr.Textbox(
        "", label=label, placeholder="any sentence, or a caption's id", submit_btn="Go"
    )
    text.submit(_with_busy_note(sentence), text, gr.HTML(elem_id="sentence"), **queued("memcap"))
    label = "Read MemCap's memory"
    words = gr.Textbox("", label=label, placeholder="a style, and perhaps a slot", submit_btn="Go")
    words.submit(_with_busy_note(slot), words, gr.HTML(elem_id="slots"), **queued("memcap"))
    query = gr.Textbox(
        "", label="Search the artifacts", placeholder="saco stale", submit_btn="Search"
    )
    listed = gr.HTML(elem_id="status", js_on_load=ASK_AGAIN)
    gr.on([query.submit, tab.select], status, query, listed, **queued("status"))
    listed.click(refresh, query, listed, **queued("status"))


def _photo_handler(context: AppContext, photos: PhotoViews) -> Callable[..., Iterator[Any]]:
    """Returns the handler of a click on a photo."""
    triplets = locked_cache(lambda: TripletViews(context.artifacts, context.mining))
    similar = locked_cache(lambda: SimilarPhotos(context.artifacts))

    def mined(view: dict[str, Any]) -> dict[str, Any]:
        if view["split"] != "train":
            raise StylecapError("SACO mines for training photos alone")
        if not context.artifacts.has(paths.INDEX_ROWS):
            raise StylecapError("SACO is switched off, or `dvc repro index` has not run")
        return triplets().view(view["id"])

    @lru_cache(maxsize=1000)
    def write(model: str, photo: str) -> dict[str, str]:
        """Captions a photo. A model with many styles writes in a few, the photo's own first."""
        captioner, artifacts = context.captioner(model), context.artifacts
        own = {caption.style for caption in artifacts.references[photo]}
        styles = usual_styles(sorted(captioner.styles, key=lambda style: style not in own))
        styles = [*captioner.styles] if len(captioner.styles) <= USUAL_STYLES + 1 else styles
        return captioner.caption(artifacts.photo_root / artifacts.photos[photo].path, styles)

    def show(session: dict[str, str], click: gr.EventData) -> Iterator[Any]:
        """Draws what is stored at once, and again as each slow part is done."""
        visit = session["visit"] = uuid4().hex
        try:
            view = photos.view(click.photo)
        except StylecapError as error:
            yield panel("mistake", str(error))
            return
        stored = {
            str(paths.MODELS / c["model"]) for c in view["captions"] if c["model"] != UNSTYLED
        }
        lacking = [model for model in context.models if model not in stored]
        work: dict[tuple[str, str], Callable[[], Any]] = {
            ("neighbours", "similar"): lambda: similar().view(view["id"]),
            ("neighbours", "mined"): partial(mined, view),
            **{("captions", model): partial(write, model, view["id"]) for model in lacking},
        }
        # Each is None while it is awaited, and a string if there is none, which says why.
        parts: dict[str, dict[str, Any]] = {
            "neighbours": dict.fromkeys(("similar", "mined")),
            "captions": dict.fromkeys(lacking),
        }
        draw = partial(panel, "photo", view, parts, visit, lru_cache(context.uri))
        yield draw()
        for (kind, name), compute in work.items():
            try:
                parts[kind][name] = compute()
            except StylecapError as error:
                parts[kind][name] = str(error)
            if session["visit"] != visit:  # another photo has been opened meanwhile
                yield gr.skip()
                return
            yield draw()

    return show


def _with_busy_note(show: Callable[[str], str]) -> Callable[[str], Iterator[str]]:
    """Shows a note until the slow `show` is done."""

    def shown(text: str) -> Iterator[str]:
        yield panel("busy", "Working. The first use loads a model.")
        yield showing_errors(show)(text)

    return shown
