"""The tab that captions a photo of the user's, or a region of it."""

from functools import cache
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import ImageDraw
from PIL.Image import Image

from stylecap.app.site import Site, explained, panel
from stylecap.captioner.captioner import Captioner
from stylecap.captioner.photos import open_frames
from stylecap.decoding.packing import read_writing
from stylecap.errors import StylecapError
from stylecap.memcap.voice.pairs import bundled_names
from stylecap.store.manifest import FACTUAL
from stylecap.store.media import middle, open_media
from stylecap.store.models import read_config

SHOWN_SIDE = 900
HINT = "To caption a part, click two of its opposite corners."
VOICE_HINT = (
    f"Paste example lines, one a line, or name one of: {', '.join(bundled_names())}. "
    "The first use downloads about 5 GB."
)

Corners = list[tuple[float, float]]  # as shares of the photo's width and height


def captioning_tab(site: Site) -> None:
    load = cache(lambda name: Captioner.load(site.models[name]))
    voices: dict[str, Captioner] = {}  # only the latest, since each holds some gigabytes

    def in_voice(pasted: str) -> Captioner:
        if pasted not in voices:
            voices.clear()
            named = pasted.lower() in bundled_names()
            voices[pasted] = Captioner.from_voice(pasted if named else pasted.splitlines())
        return voices[pasted]

    def choices(name: str | None) -> tuple[Any, Any]:
        styles = read_config(site.models[name])["styles"] if name else []
        chosen = [style for style in styles if style != FACTUAL][:3] or styles
        strength = read_writing(site.models[name])[0].strength if name else 0.0
        return gr.Dropdown(styles, value=chosen, multiselect=True, label="Styles"), strength

    @explained
    def write(
        file: str | None,
        corners: Corners,
        name: str,
        styles: list[str],
        voice: str | None,
        *knobs: float | None,
    ) -> str:
        voice = (voice or "").strip()
        if not file or not (styles or voice):
            raise StylecapError("Drop in a photo, and choose at least one style or paste a voice.")
        count, strength, seed = knobs
        region = _region(_size(file), corners) if len(corners) == 2 else None
        count, seed = int(count or 1), int(seed or 0)
        captioner, asked = (in_voice(voice), None) if voice else (load(name), styles)
        (found,) = captioner.stream(
            file, asked, count=count, seed=seed, region=region, strength=strength
        )
        if found.error:
            raise found.error
        return panel("written", found.captions, region, found.warning)

    corners, first = gr.State([]), next(iter(site.models), None)
    with gr.Row():
        with gr.Column():
            # A file, not an image: it then opens by the same reader as in the pipeline.
            file = gr.File(label="Photo or clip", height=130, elem_id="upload")
            shown = gr.Image(
                interactive=False, visible=False, buttons=[], show_label=False, elem_id="shown"
            )
            hint = gr.HTML(padding=False)
            whole = gr.Button("Whole photo", size="sm", visible=False)
        with gr.Column():
            model = gr.Dropdown(list(site.models), value=first, label="Model")
            styles, usual = choices(first)
            voice = gr.Textbox(
                label="Or a voice, in the model's place",
                lines=3,
                max_lines=8,
                info=VOICE_HINT,
                elem_id="voice",
            )
            with gr.Accordion("More captions, or a stronger style", open=False):
                count = gr.Slider(1, 8, 1, step=1, label="Captions for each style")
                strength = gr.Slider(-1, 2, usual, step=0.05, label="Style strength (-1 is plain)")
                seed = gr.Number(0, precision=0, label="Seed")
            go = gr.Button("Write captions", variant="primary")
            result = gr.HTML(elem_id="written", padding=False)

    def clicked(file: str, corners: Corners, click: gr.SelectData) -> tuple[Any, ...]:
        width, height = _preview(file, []).size
        corner = click.index[0] / width, click.index[1] / height
        return _drawn(file, [*corners, corner] if len(corners) == 1 else [corner])

    drawn = [corners, shown, hint, whole]
    file.change(lambda file: _drawn(file, []), file, drawn)
    whole.click(lambda file: _drawn(file, []), file, drawn)
    shown.select(clicked, [file, corners], drawn, show_progress="hidden")
    model.change(choices, model, [styles, strength])
    go.click(write, [file, corners, model, styles, voice, count, strength, seed], result)


def _drawn(file: str | None, corners: Corners) -> tuple[Any, ...]:
    hidden = gr.update(visible=False)
    try:
        preview = _preview(file, corners) if file else None
    except StylecapError as error:
        cause = str(error).replace(str(file), Path(str(file)).name)
        return [], hidden, panel("mistake", cause), hidden
    hint = [HINT, "Now click the opposite corner.", "The framed part will be captioned."]
    text = panel("hint", hint[len(corners)]) if file else ""
    return (
        corners,
        gr.update(value=preview, visible=bool(file)),
        text,
        gr.update(visible=bool(corners)),
    )


def _preview(file: str, corners: Corners) -> Image:
    photo = middle(open_frames(file))
    photo.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
    if corners:
        left, top, right, bottom = _region(photo.size, corners)
        pen = max(2, max(photo.size) // 150)
        frame = left - pen, top - pen, right + pen, bottom + pen
        ImageDraw.Draw(photo).rectangle(frame, outline="#ffd400", width=pen)
    return photo


def _size(file: str) -> tuple[int, int]:
    """Before a clip's frames are shrunk, since a region is cut from them as they were."""
    sizes = []

    def measured(frame: Image) -> Image:
        sizes.append(frame.size)
        return frame

    open_media(Path(file), measured)
    return sizes[0]


def _region(size: tuple[int, int], corners: Corners) -> tuple[int, int, int, int]:
    xs, ys = (
        [round(share * side) for share in own]
        for own, side in zip(zip(*corners, strict=True), size, strict=True)
    )
    return min(xs), min(ys), max(xs), max(ys)
