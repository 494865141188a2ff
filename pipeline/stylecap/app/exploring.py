"""The tabs that show what `stylecap inspect` shows, with the photos."""

from functools import cache
from itertools import islice
from typing import Any

import gradio as gr

from stylecap.app.site import Site, explained, panel
from stylecap.errors import StylecapError
from stylecap.inspection.photos import PhotoViews
from stylecap.inspection.triplets import TripletViews

MOST_FOUND = 24
PICK = """element.addEventListener('click', (event) => {
    const button = event.target.closest('button[data-photo]');
    if (button) trigger('click', {photo: button.dataset.photo});
});"""


def photos_tab(site: Site, tab: gr.Tab) -> None:
    photos = PhotoViews(site.artifacts)
    triplets = cache(lambda: TripletViews(site.artifacts, site.mining))

    @explained
    def search(query: str) -> str:
        found = photos.search(query)
        shown = list(islice(found, MOST_FOUND))
        return panel("found", shown, len(shown) + sum(1 for _ in found), site.uri)

    @explained
    def show(click: gr.EventData) -> str:
        view, neighbours = photos.view(click.photo), None
        if view["split"] == "train" and view["references"]:
            try:
                neighbours = triplets().view(view["id"])
            except StylecapError:  # SACO is off, or has not run
                neighbours = None
        return panel("photo", view, neighbours, site.uri)

    label, example = "Search names, splits, tags and captions", "dog beach train"
    query = gr.Textbox(label=label, placeholder=example, submit_btn="Search")
    found = gr.HTML(js_on_load=PICK, elem_id="found", padding=False)
    details = gr.HTML(elem_id="photo", padding=False)
    gr.on([query.submit, tab.select], search, query, found)
    found.click(show, None, details, scroll_to_output=True)


def artifacts_tab(site: Site, tab: gr.Tab) -> None:
    @explained
    def status(query: str) -> str:
        def matches(row: dict[str, Any]) -> bool:
            return all(w in f"{row['path']} {row['stage']} {row['state']}" for w in query.split())

        return panel("status", list(filter(matches, site.status())))

    @explained
    def sentence(text: str) -> str:
        return panel(
            "content" if site.memcap.decompose.model else "sentence", site.memcap.sentence(text)
        )

    @explained
    def slot(words: str) -> str:
        style, _, number = words.strip().lower().rpartition(" ")
        chosen = (style, int(number)) if number.isdecimal() else (words.strip().lower(), None)
        return panel("slots", site.memcap.slots(*chosen))

    label = "Take a sentence apart"
    text = gr.Textbox(label=label, placeholder="any sentence, or a caption's id", submit_btn="Go")
    text.submit(sentence, text, gr.HTML(elem_id="sentence", padding=False))
    label = "Read MemCap's memory"
    words = gr.Textbox(label=label, placeholder="a style, and perhaps a slot", submit_btn="Go")
    words.submit(slot, words, gr.HTML(elem_id="slots", padding=False))
    query = gr.Textbox(label="Search the artifacts", placeholder="saco stale", submit_btn="Search")
    gr.on([query.submit, tab.select], status, query, gr.HTML(elem_id="status", padding=False))
