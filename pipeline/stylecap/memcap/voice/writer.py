"""From a description to its caption: recall, draw a few drafts, check them, and choose."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stylecap.decoding.beam import in_shared_batches
from stylecap.decoding.constraints import UNCONSTRAINED, Constraints
from stylecap.decoding.settings import DraftSettings, WritingSettings
from stylecap.decoding.writer import alike
from stylecap.hardware import keep_freed_memory, within_memory
from stylecap.lm.completion import Branch, Line
from stylecap.memcap.voice.model import Voice, prompt_for
from stylecap.memcap.voice.pairs import Pair
from stylecap.memcap.voice.recalled import Recalled
from stylecap.store.cache import key_of
from stylecap.store.results import Request
from stylecap.text.words import scored_words
from stylecap.training.task import in_batches

TOKENS_PER_WORD = 2  # the room that a draft gets
HOTTER = 0.2  # what each round adds to the temperature
STRICT_ROUNDS = 6  # further ones, while no draft at all meets the constraints
ROWS = 48  # the most drafts that are written at once
SHORTLIST = 8  # times as many pairs are recalled, where short ones are wanted
_SENTENCE_END = re.compile(r"(?<=\w\w\w[.!?]) (?=[A-Z#])")

log = logging.getLogger(__name__)


@dataclass(frozen=True, order=True)
class Draft:
    faithful: bool  # to the description, and more than a copy of it
    score: float
    text: str


@dataclass
class _Job:
    style: str
    content: str
    prompt: list[int]
    drafts: list[Draft] = field(default_factory=list)  # the best first
    chosen: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class VoiceWriter:
    settings: WritingSettings
    voice: Voice

    @property
    def drafting(self) -> DraftSettings:
        assert self.settings.drafts
        return self.settings.drafts

    def write_all(self, described: Mapping[str, str], requests: Sequence[Request]) -> list[str]:
        """A caption for each request: its description, in the rare case that no draft is whole."""

        def write(batch: Sequence[Request]) -> list[str]:
            written = zip(batch, self.write(described, batch), strict=True)
            return [own[0] if own else _unstyled(described[photo]) for (photo, _), own in written]

        keep_freed_memory()
        with within_memory("name a smaller `memcap.writer.model`"):
            return in_shared_batches(write, requests, self.settings.batch_size)

    def recalled(self, described: Mapping[str, str], requests: Sequence[Request]) -> list[Recalled]:
        rows = []
        for photo, style in requests:
            pairs = self._examples(style, described[photo], UNCONSTRAINED)
            rows.append(Recalled(photo, style, described[photo], [pair.line for pair in pairs]))
        return rows

    def write(
        self,
        described: Mapping[str, str],
        requests: Sequence[Request],
        count: int = 1,
        seed: int = 0,
        constraints: Constraints = UNCONSTRAINED,
    ) -> list[list[str]]:
        """For each request its best caption and then others; none if none meets `constraints`."""
        if self.settings.strength == -1:
            plain = (described[photo] for photo, _ in requests)
            return [[text] * constraints.allows(text) for text in plain]
        with self.voice.lock:
            jobs = [self._job(style, described[photo], constraints) for photo, style in requests]
            self._choose_first(jobs, constraints)
            for attempt in range(count - 1):
                if lacking := [job for job in jobs if 0 < len(job.chosen) < count]:
                    self._draw(lacking, attempt + 1, seed, constraints)
                for job in lacking:
                    for draft in (draft for draft in job.drafts if draft.faithful):
                        fresh = not any(alike(draft.text, text) for text in job.chosen)
                        job.chosen += [draft.text] * (fresh and len(job.chosen) < count)
        return [job.chosen for job in jobs]

    def _job(self, style: str, content: str, constraints: Constraints) -> _Job:
        """The nearest pair stands last in the prompt, where a model heeds it most."""
        prompt = prompt_for(style, self._examples(style, content, constraints)[::-1], content)
        return _Job(style, content, self.voice.completer.vocabulary.encode_as_is(prompt))

    def _examples(self, style: str, content: str, constraints: Constraints) -> list[Pair]:
        """The nearest pairs, of which those that meet the constraints are taken first."""
        wanted = self.voice.settings.examples
        recalled = [pair for pair, _ in self.voice.recall(style, content, SHORTLIST * wanted)]
        return sorted(recalled, key=lambda pair: not constraints.allows(pair.line))[:wanted]

    def _choose_first(self, jobs: Sequence[_Job], constraints: Constraints) -> None:
        rounds = self.drafting.rounds
        for attempt in range(rounds + STRICT_ROUNDS):
            unsure = [job for job in jobs if not (job.drafts and job.drafts[0].faithful)]
            if lacking := [job for job in unsure if attempt < rounds or not job.drafts]:
                self._draw(lacking, attempt, None, constraints)
        for job in (job for job in jobs if job.drafts):
            job.chosen.append(job.drafts[0].text)
            if not job.drafts[0].faithful:
                log.info("no `%s` draft kept all of: %s", job.style, job.content)

    def _draw(
        self, jobs: Sequence[_Job], attempt: int, seed: int | None, constraints: Constraints
    ) -> None:
        """Adds a round of drafts to each job. They depend on its prompt, and not on its place."""
        model, samples = self.voice.completer, self.drafting.samples
        temperature = self.drafting.temperature + HOTTER * min(attempt, 3)
        max_tokens = TOKENS_PER_WORD * (constraints.max_words or self.settings.max_words) + 8
        banned = constraints.banned(model.vocabulary.openings)
        for batch in in_batches(jobs, max(1, ROWS // samples)):
            branches = [
                Branch(number, job.prompt[-1:], key_of(job.prompt, attempt, seed, sample))
                for number, job in enumerate(batch)
                for sample in range(samples)
            ]
            prompts = [job.prompt[:-1] for job in batch]
            lines = model.complete(prompts, branches, max_tokens, temperature, banned)
            for job, own in zip(batch, in_batches(lines, samples), strict=True):
                job.drafts = sorted(job.drafts + self._judged(job, own, constraints), reverse=True)

    def _judged(self, job: _Job, lines: Sequence[Line], constraints: Constraints) -> list[Draft]:
        voice, settings = self.voice, self.settings
        limit = Constraints(constraints.max_words or settings.max_words)
        fluency = {
            text: line.log_probability / line.tokens**settings.length_penalty
            for line in lines
            if (text := _whole_sentences(line, limit)) and not constraints.blocked_in(text)
            if (words := tuple(scored_words(text))) and words not in voice.memory.lines
        }
        if not (texts := list(fluency)):
            return []
        entailed = voice.checker(texts, [job.content] * len(texts))
        lead = voice.classifier.log_lead(list(map(scored_words, texts)), job.style)
        weight, plain = (
            self.drafting.style * (1 + settings.strength),
            set(scored_words(job.content)),
        )
        drafts = []
        for text, kept, styled in zip(texts, entailed, lead.tolist(), strict=True):
            adds = bool(set(scored_words(text)) - plain) or "#" in text or not text.isascii()
            if kept >= self.drafting.entailment and adds:
                drafts.append(Draft(True, fluency[text] + weight * styled, text))
            else:
                drafts.append(Draft(False, kept * adds, text))
        return drafts


def _unstyled(description: str) -> str:
    log.warning("the writer finished no draft, so this stays plain: %s", description)
    return description


def _whole_sentences(line: Line, limit: Constraints) -> str:
    """The line if it is whole and fits, or else as many of its first sentences as are and do."""
    sentences = _SENTENCE_END.split(line.text)
    most = len(sentences) - (not line.whole)
    starts = (" ".join(sentences[:count]) for count in range(most, 0, -1))
    return next(filter(limit.fits, starts), "")
