"""The tab of the human evaluation. Which model wrote which caption never leaves the server.

The server keeps nothing of a rater but the file of votes. A page sends back a hash of the ballot
that it shows, so a vote outlives a restart, and is never stored for another rater or ballot.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import gradio as gr

from stylecap.errors import StylecapError
from stylecap.store.cache import key_of
from stylecap.text.words import join_words, split_words
from stylecap.ui.app.context import AppContext, labelled, panel, queued, script, showing_errors
from stylecap.ui.inspection.artifacts import UNSTYLED
from stylecap.ui.inspection.votes import (
    CRITERIA,
    QUESTIONS,
    REFERENCES,
    Ballot,
    CaptionsByPhoto,
    Rating,
    RatingItem,
    Vote,
    ballots,
    cast,
    rater_key,
    rating_items,
    read_votes,
    summed,
)

PAIR, SINGLE = KINDS = "Two captions side by side", "One caption at a time"
SIDES, (YES, NO) = ("A", "B", "Cannot tell"), ("Yes", "No")
UNANSWERED = "Answer all three questions."
OUTDATED = "That vote was not stored, since the name, the models or the captions had changed."


def voting_tab(context: AppContext, tab: gr.Tab, page: gr.Blocks) -> None:
    names = [name for name in context.artifacts.written if name != UNSTYLED]
    if not names:
        gr.HTML(panel("mistake", "There are no captions to vote on: run `dvc repro`."))
        return
    names.append(REFERENCES)
    writers = cache(partial(_writers, context))

    def all_ballots(kind: str, rater: str, chosen: Sequence[str]) -> Sequence[Ballot | RatingItem]:
        written = {name: writers()[name] for name in chosen}
        if not rater_key(rater):
            raise StylecapError("Give your name to begin, or to carry on.")
        if kind == PAIR and len(written) != 2:
            raise StylecapError("Choose exactly two to compare.")
        if kind == SINGLE and not written.keys() - {REFERENCES}:
            raise StylecapError("Choose at least one model. The references are always mixed in.")
        if kind == PAIR:
            return ballots(written, rater)
        written.pop(REFERENCES, None)
        return rating_items(written, writers()[REFERENCES], rater)

    def next_ballot(
        kind: str, rater: str, chosen: list[str], shown: str, note: str = ""
    ) -> list[Any]:
        """Shows the rater's next ballot, and clears the answers unless it is already shown."""
        try:
            own = all_ballots(kind, rater, chosen)
            theirs = (
                v for v in read_votes(context.votes) if rater_key(v.rater) == rater_key(rater)
            )
            done = {vote.ballot.subject() for vote in theirs}
            if not (left := [ballot for ballot in own if ballot.subject() not in done]):
                ended = f"{rater.strip()} has voted on all {len(own)}. Thank you."
                raise StylecapError(ended if own else "These have no stylized captions to compare.")
            place = len(own) - len(left) + 1, len(own)
            mixed = {ballot.model for ballot in own if isinstance(ballot, RatingItem)}
            view = _ballot_panel(context, left[0], rater, sorted(mixed or chosen), place)
            token = _token(rater, left[0])
        except StylecapError as error:
            view, token = panel("hint", str(error)), ""
        forms = [gr.update(visible=bool(token) and kind == each) for each in KINDS]
        blank = [gr.skip() if token == shown else None] * (len(QUESTIONS) + len(CRITERIA))
        return [view, token, panel("mistake", note) if note else "", *forms, *blank]

    def vote(kind: str, rater: str, chosen: list[str], shown: str, *given: str | None) -> list[Any]:
        try:
            ballot = {_token(rater, b): b for b in all_ballots(kind, rater, chosen)}[shown]
        except (StylecapError, KeyError):
            return next_ballot(kind, rater, chosen, shown, OUTDATED)
        answers = given[: len(QUESTIONS)] if kind == PAIR else given[len(QUESTIONS) :]
        if None in answers:
            return next_ballot(kind, rater, chosen, shown, UNANSWERED)
        try:
            cast(context.votes, _vote(rater.strip(), ballot, answers))
        except OSError as error:
            lost = f"That vote was not stored. {context.votes}: {error.strerror}."
            return next_ballot(kind, rater, chosen, shown, lost)
        return next_ballot(kind, rater, chosen, shown)

    with gr.Row():
        rater = gr.Textbox("", label="Your name", max_lines=1)
        kind = gr.Radio(KINDS, value=PAIR, label="Ballot")
        chosen = gr.CheckboxGroup(labelled(names), value=names[:2], label="Whose captions")
    shown = gr.Textbox("", visible="hidden")
    with gr.Row():
        view = gr.HTML(elem_id="ballot", js_on_load=None)
        with gr.Column():
            with gr.Column(visible=False) as of_pair:
                answers = [gr.Radio(SIDES, label=text) for text in QUESTIONS.values()]
                send = [gr.Button("Cast vote", variant="primary").click]
            with gr.Column(visible=False) as of_single:
                answers += [gr.Radio([YES, NO], label=q, info=how) for q, how in CRITERIA.values()]
                send += [gr.Button("Cast vote", variant="primary").click]
            note = gr.HTML(elem_id="note")
    count = gr.Button("Sum up the votes", size="sm")
    results = gr.HTML(elem_id="votes")

    who, outputs = [kind, rater, chosen], [view, shown, note, of_pair, of_single, *answers]
    changes, queue = [each.change for each in who], queued("vote")
    restore = f"() => ({script('rater')})({json.dumps([PAIR, names])})"
    page.load(None, None, who, js=restore)
    gr.on([tab.select, *changes], next_ballot, [*who, shown], outputs, **queue)
    gr.on(changes, None, who, js="(...who) => { localStorage.rater = JSON.stringify(who); }")
    voted = gr.on(send, vote, [*who, shown, *answers], outputs, **queue | {"trigger_mode": "once"})
    voted.then(
        None, js="() => document.getElementById('ballot').scrollIntoView({block: 'nearest'})"
    )
    count.click(
        showing_errors(lambda: panel("votes", summed(read_votes(context.votes)))), None, results
    )


def _token(rater: str, ballot: Ballot | RatingItem) -> str:
    return key_of(rater_key(rater), vars(ballot))


def _vote(rater: str, ballot: Ballot | RatingItem, answers: Sequence[str | None]) -> Vote | Rating:
    if isinstance(ballot, RatingItem):
        return Rating(rater, ballot, {c: a == YES for c, a in zip(CRITERIA, answers, strict=True)})
    sides = dict(zip(SIDES, [*ballot.models, None], strict=True))
    return Vote(rater, ballot, {q: sides[str(a)] for q, a in zip(QUESTIONS, answers, strict=True)})


def _ballot_panel(
    context: AppContext,
    ballot: Ballot | RatingItem,
    rater: str,
    names: list[str],
    place: tuple[int, int],
) -> str:
    """Draws a ballot. Where the data have no photos, it shows the plain sentence instead."""
    captions = ballot.captions if isinstance(ballot, Ballot) else [ballot.caption]
    uri = context.uri(ballot.photo) if ballot.photo in context.artifacts.photos else None
    plain = None if uri else context.artifacts.descriptions.get(ballot.photo)
    return panel("ballot", uri, plain, ballot.style, captions, rater.strip(), names, place)


def _writers(context: AppContext) -> Mapping[str, CaptionsByPhoto]:
    """Returns each model's captions and the references, normalised so that no case betrays one."""
    writers = {name: own for name, own in context.artifacts.written.items() if name != UNSTYLED}
    photos = {photo for written in writers.values() for photo in written}
    references = context.artifacts.references
    human = {photo: {c.style: c.text for c in references.get(photo, [])} for photo in photos}
    return {
        name: {
            photo: {style: join_words(split_words(text)) for style, text in own.items()}
            for photo, own in written.items()
        }
        for name, written in (writers | {REFERENCES: human}).items()
    }
