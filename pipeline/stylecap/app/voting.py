"""The tab of the human evaluation. Which model wrote which caption never leaves the server."""

from collections.abc import Mapping
from typing import Any

import gradio as gr

from stylecap.app.site import Site, panel
from stylecap.inspection.votes import (
    QUESTIONS,
    Ballot,
    Vote,
    Written,
    ballots,
    cast,
    read_votes,
    summed,
)
from stylecap.text.words import join_words, split_words

ANSWERS = ("A", "B", "Cannot tell")
REFERENCES = "references"

Turn = tuple[str, Ballot]  # a rater, and what they are looking at


def voting_tab(site: Site) -> None:
    writers = _writers(site)
    if len(writers) < 2:
        gr.HTML(panel("mistake", "There are no captions to vote on: run `dvc repro`."))
        return

    def next_turn(rater: str, pair: list[str]) -> tuple[Any, ...]:
        rater, blank = rater.strip(), [None] * len(QUESTIONS)
        if not rater or len(pair) != 2:
            return None, panel("mistake", "Give your name, and choose two."), _shown(False), *blank
        all_of_them = ballots({name: writers[name] for name in pair}, rater)
        done = {vote.ballot for vote in read_votes(site.votes) if vote.rater == rater}
        left = [ballot for ballot in all_of_them if ballot not in done]
        if not left:
            return None, panel("hint", "No pair is left to vote on."), _shown(False), *blank
        ballot, number = left[0], len(all_of_them) - len(left) + 1
        view = panel(
            "ballot",
            site.uri(ballot.photo),
            ballot.style,
            ballot.captions,
            number,
            len(all_of_them),
        )
        return (rater, ballot), view, _shown(True), *blank

    def vote(turn: Turn | None, *answers: str | None) -> tuple[Any, ...]:
        if turn is None or None in answers:
            gr.Info("Answer all three questions.")
            return (gr.skip(),) * (3 + len(QUESTIONS))
        rater, ballot = turn
        sides = dict(zip(ANSWERS, [*ballot.models, None], strict=True))
        winners = {name: sides[str(a)] for name, a in zip(QUESTIONS, answers, strict=True)}
        cast(site.votes, Vote(rater, ballot, winners))
        return next_turn(rater, list(ballot.models))

    turn = gr.State(None)
    with gr.Row():
        rater = gr.Textbox(label="Your name")
        names = list(writers)
        pair = gr.Dropdown(names, value=names[:2], multiselect=True, max_choices=2, label="Compare")
    start = gr.Button("Start, or carry on")
    view = gr.HTML(elem_id="ballot", padding=False)
    with gr.Column(visible=False) as form:
        with gr.Row():
            answers = [gr.Radio(list(ANSWERS), label=text) for text in QUESTIONS.values()]
        send = gr.Button("Cast vote", variant="primary")
    count = gr.Button("Sum up the votes", size="sm")
    results = gr.HTML(elem_id="votes", padding=False)

    outputs = [turn, view, form, *answers]
    gr.on([start.click, rater.submit], next_turn, [rater, pair], outputs)
    send.click(vote, [turn, *answers], outputs)
    count.click(lambda: panel("votes", summed(read_votes(site.votes))), None, results)


def _writers(site: Site) -> Mapping[str, Written]:
    """All are spelt alike, or capitals would give a writer away."""
    writers = {name: own for name, own in site.artifacts.written.items() if name != "unstyled"}
    photos = {photo for written in writers.values() for photo in written}
    references = site.artifacts.references if photos else {}
    human = {photo: {c.style: c.text for c in references.get(photo, [])} for photo in photos}
    return {
        name: {
            photo: {style: join_words(split_words(text)) for style, text in own.items()}
            for photo, own in written.items()
        }
        for name, written in (writers | {REFERENCES: human}).items()
    }


def _shown(visible: bool) -> Any:
    return gr.update(visible=visible)
