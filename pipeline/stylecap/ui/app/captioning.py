"""The tab that captions a photo of the user's, or a region of it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import gradio as gr
from PIL.Image import Image

from stylecap.captioner.captioner import Captioner
from stylecap.captioner.photos import open_frames
from stylecap.errors import StylecapError
from stylecap.memcap.voice.pairs import bundled_names
from stylecap.packing import read_writing
from stylecap.store.manifest import FACTUAL
from stylecap.store.media import middle, open_media
from stylecap.store.models import read_config
from stylecap.ui.app.context import APP_TEMPLATES, AppContext, labelled, panel, script
from stylecap.ui.report.drawing import as_uri

SHOWN_SIDE, USUAL_STYLES = 900, 3
VOICE_HINT = (
    f"Paste example lines, one a line, or name one of: {', '.join(bundled_names())}. "
    "The first use downloads about 5 GB."
)

Corners = Sequence[Sequence[float]]  # as shares of the photo's width and height


def usual_styles(styles: Sequence[str]) -> list[str]:
    return [style for style in styles if style != FACTUAL][:USUAL_STYLES] or list(styles)


def captioning_tab(context: AppContext) -> None:
    voices: dict[str, Captioner] = {}  # only the latest, since each holds some gigabytes

    def in_voice(pasted: str) -> Captioner:
        if pasted not in voices:
            voices.clear()
            named = pasted.lower() in bundled_names()
            voices[pasted] = Captioner.from_voice(pasted if named else pasted.splitlines())
        return voices[pasted]

    def choices(name: str | None, before: Sequence[str]) -> tuple[Any, float, str]:
        """Returns the model's styles, its strength, and a note on chosen styles that it lacks."""
        known = read_config(context.models[name])["styles"] if name else []
        chosen = [style for style in before if style in known] or usual_styles(known)
        lost = ", ".join(style for style in before if style not in known)
        return (
            gr.Dropdown(labelled(known), value=chosen, multiselect=True, label="Styles"),
            read_writing(context.models[name])[0].strength if name else 0.0,
            panel("hint", f"{name} does not write in: {lost}.") if lost else "",
        )

    def write(
        file: str | None,
        corners: Corners,
        name: str,
        styles: list[str],
        voice: str | None,
        *knobs: float | None,
    ) -> Iterator[str]:
        voice, (count, strength, seed) = (voice or "").strip(), knobs
        if not file or not (styles or voice):
            yield panel("mistake", "Drop in a photo, and choose a style or paste a voice.")
            return
        yield panel("busy", "Writing captions. The first use of a model also loads it.")
        try:
            region = _region(file, corners) if corners else None
            captioner, asked = (
                (in_voice(voice), None) if voice else (context.captioner(name), styles)
            )
            count, seed = int(count or 1), int(seed or 0)
            (found,) = captioner.stream(
                file, asked, count=count, seed=seed, region=region, strength=strength
            )
            if found.error:
                raise found.error
        except StylecapError as error:
            yield _mistake(error, file)
            return
        writer = "the voice" if voice else name
        yield panel("written", found.captions, writer, Path(file).name, region, found.warning)

    first = next(iter(context.models), None)
    with gr.Row():
        with gr.Column():
            # A file, not an image: it then opens by the same reader as in the pipeline.
            file = gr.File(label="Photo or clip", height=130, elem_id="upload")
            unreadable = gr.HTML(elem_id="unreadable")
            # The browser keeps the corners, so that no click waits for the server.
            corners = gr.HTML(
                [],
                html_template=(APP_TEMPLATES / "region.html").read_text(encoding="utf-8"),
                js_on_load=script("region"),
                picture="",
                elem_id="shown",
            )
        with gr.Column():
            model = gr.Dropdown(labelled(context.models), value=first, label="Model")
            styles, usual, _ = choices(first, [])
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
            result = gr.HTML(elem_id="written")

    inputs = [file, corners, model, styles, voice, count, strength, seed]
    quietly = {"trigger_mode": "always_last", "show_progress": "hidden"}
    writing = go.click(write, inputs, result, **quietly)
    file.change(_preview, file, [corners, unreadable], **quietly)
    gr.on([file.change, corners.input], None, None, result, js="() => ''", cancels=[writing])
    model.change(choices, [model, styles], [styles, strength, result], **quietly)


def _preview(file: str | None) -> tuple[Any, str]:
    try:
        picture = as_uri(middle(open_frames(file)), SHOWN_SIDE) if file else ""
    except StylecapError as error:
        return gr.HTML([], picture=""), _mistake(error, str(file))
    return gr.HTML([], picture=picture), ""


def _mistake(error: StylecapError, file: str) -> str:
    """Shows an error under the file's own name, and not the path of Gradio's copy."""
    return panel("mistake", str(error).replace(file, Path(file).name))


def _region(file: str, corners: Corners) -> tuple[int, int, int, int]:
    if len(corners) != 2:
        raise StylecapError('Click the opposite corner of the region, or press "Whole photo".')
    xs, ys = (
        [round(share * side) for share in own]
        for own, side in zip(zip(*corners, strict=True), _size(file), strict=True)
    )
    return min(xs), min(ys), max(xs), max(ys)


def _size(file: str) -> tuple[int, int]:
    """Returns the size before a clip's frames are shrunk, since a region is cut before that."""
    sizes = []

    def measured(frame: Image) -> Image:
        sizes.append(frame.size)
        return frame

    open_media(Path(file), measured)
    return sizes[0]
