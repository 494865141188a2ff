"""Turns a photo's description into a caption in a voice.

The writer recalls the nearest example pairs, samples a few drafts after them, and chooses the best
draft that still entails the description.
"""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from stylecap.batching import in_batches
from stylecap.config import DraftSettings, WritingSettings
from stylecap.decode.constraints import UNCONSTRAINED, Constraints
from stylecap.decode.search import in_shared_batches
from stylecap.decode.writer import alike
from stylecap.hardware import keep_freed_memory, within_memory
from stylecap.lm.completion import Branch, Line
from stylecap.memcap.voice.model import Voice, prompt_for
from stylecap.memcap.voice.pairs import Pair, Recalled
from stylecap.store.cache import key_of
from stylecap.store.manifest import Request
from stylecap.text.wording import content_stems, has_repeat
from stylecap.text.words import scored_words

TOKENS_PER_WORD = 2  # sets the most tokens that a draft may have
TEMPERATURE_STEP = 0.1  # each of the first rounds adds this to the temperature
EXTRA_ROUNDS = 3  # these are sampled only while no draft keeps the description
SHORTLIST = 8  # this many times the examples are recalled, since some may break the constraints
SHARED_WORDS = 2  # a caption keeps at least these of a description that breaks the constraints

# A full stop counts only after a word in lower case, so that "Mrs." and "Capt." end no sentence.
_SENTENCE_END = re.compile(r"(?:(?<=[a-z]{4}\.)|(?<=\b[a-z]{3}\.)|(?<=[!?])) (?=[A-Z#])")
_OPEN = re.compile(r'^[^"]*(?:"[^"]*"[^"]*)*"[^"]*$|\([^)]*$|\u201c[^\u201d]*$')  # quote, bracket

log = logging.getLogger(__name__)


@dataclass(frozen=True, order=True)
class Draft:
    """A candidate caption. Drafts compare field by field, and the greater is the better."""

    new_words: int  # content words that the description lacks, up to the number that is wanted
    no_repeat: bool  # of a content word, unless the description has one too
    fluency: float
    text: str
    shared_words: int  # with the description

    @classmethod
    def of(cls, text: str, fluency: float, description: str, wanted: int) -> "Draft":
        words, plain = scored_words(text), scored_words(description)
        own, given = set(content_stems(words)), set(content_stems(plain))
        no_repeat = has_repeat(plain) or not has_repeat(words)
        return cls(min(len(own - given), wanted), no_repeat, fluency, text, len(own & given))


def whole_sentences(line: Line, limit: Constraints) -> str:
    """The line if it is whole and fits, or else as many of its first sentences as are and do."""
    sentences = _SENTENCE_END.split(line.text)
    most = len(sentences) - (not line.whole)
    starts = (" ".join(sentences[:count]) for count in range(most, 0, -1))
    closed = (text for text in starts if text == line.text or not _OPEN.search(text))
    return next(filter(limit.fits, closed), "")


@dataclass
class _Job:
    """One request, and the drafts that have been sampled for it so far."""

    style: str
    description: str
    prompt: list[int]
    allowed: bool  # whether the description itself meets the constraints
    drafts: list[Draft] = field(default_factory=list)  # the best first
    entailment: dict[str, float] = field(default_factory=dict)  # of those that were checked
    chosen: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class VoiceWriter:
    settings: WritingSettings
    voice: Voice

    @property
    def drafting(self) -> DraftSettings:
        assert self.settings.drafts
        return self.settings.drafts

    @property
    def new_words(self) -> int:
        return round(self.drafting.new_words * (1 + self.settings.strength))

    def write_all(self, described: Mapping[str, str], requests: Sequence[Request]) -> list[str]:
        """A caption for each request."""

        def write(batch: Sequence[Request]) -> list[str]:
            return [captions[0] for captions in self.write(described, batch)]

        keep_freed_memory()
        with within_memory("lower `generate.memcap.batch_size`"):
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
            for attempt in range(1, count):
                lacking = [job for job in jobs if 0 < len(job.chosen) < count]
                self._draw(lacking, attempt, seed, constraints)
                for job in lacking:
                    for draft in self._faithful(job):
                        fresh = not any(alike(draft.text, text) for text in job.chosen)
                        job.chosen += [draft.text] * (fresh and len(job.chosen) < count)
        return [job.chosen for job in jobs]

    def _job(self, style: str, description: str, constraints: Constraints) -> _Job:
        """The nearest pair stands last in the prompt, where a model heeds it most."""
        examples = self._examples(style, description, constraints)[::-1]
        prompt = self.voice.completer.vocabulary.encode_as_is(
            prompt_for(style, examples, description)
        )
        return _Job(style, description, prompt, constraints.allows(description))

    def _examples(self, style: str, description: str, constraints: Constraints) -> list[Pair]:
        """The nearest pairs, of which those that meet the constraints are taken first."""
        wanted = self.voice.settings.examples
        recalled = [pair for pair, _ in self.voice.recall(style, description, SHORTLIST * wanted)]
        return sorted(recalled, key=lambda pair: not constraints.allows(pair.line))[:wanted]

    def _choose_first(self, jobs: Sequence[_Job], constraints: Constraints) -> None:
        def is_lacking(job: _Job, attempt: int) -> bool:
            best = next(self._faithful(job), None)
            return not best or (attempt < self.drafting.rounds and best.new_words < self.new_words)

        for attempt in range(self.drafting.rounds + EXTRA_ROUNDS):
            self._draw(
                [job for job in jobs if is_lacking(job, attempt)], attempt, None, constraints
            )
        for job in jobs:
            if best := next(self._faithful(job), None):
                job.chosen.append(best.text)
            elif job.allowed:
                log.warning(
                    "no `%s` draft kept this, so it stays plain: %s", job.style, job.description
                )
                job.chosen.append(job.description)

    def _faithful(self, job: _Job) -> Iterator[Draft]:
        """Yields the drafts that keep the description, best first, and checks them lazily."""
        return (draft for draft in job.drafts if self._keeps_description(job, draft))

    def _keeps_description(self, job: _Job, draft: Draft) -> bool:
        """Entailment decides. If the description breaks the constraints, shared words do."""
        if not job.allowed:
            return draft.shared_words >= SHARED_WORDS
        if draft.text not in job.entailment:
            (job.entailment[draft.text],) = self.voice.checker([draft.text], [job.description])
        return job.entailment[draft.text] >= self.drafting.entailment

    def _draw(
        self, jobs: Sequence[_Job], attempt: int, seed: int | None, constraints: Constraints
    ) -> None:
        """Adds a round of drafts to each job.

        A draft's seed depends on its prompt alone. In 8 or 16 bits, the other prompts of its batch
        can still change the draft, because they change how attention rounds.
        """
        model, samples = self.voice.completer, self.drafting.samples
        temperature = self.drafting.temperature + TEMPERATURE_STEP * min(attempt, 3)
        limit = Constraints(constraints.max_words or self.settings.max_words)
        max_tokens = TOKENS_PER_WORD * min(limit.max_words or 0, self.settings.max_words) + 8
        # The first round bans no token, since that of a blocked word may also start harmless ones.
        banned = constraints.banned(model.vocabulary.openings) if attempt and jobs else []
        for batch in in_batches(jobs, self.settings.batch_size):
            branches = [
                Branch(number, job.prompt[-1:], key_of(job.prompt, attempt, seed, sample))
                for number, job in enumerate(batch)
                for sample in range(samples)
            ]
            prompts = [job.prompt[:-1] for job in batch]
            lines = model.complete(prompts, branches, max_tokens, temperature, banned)
            for job, own in zip(batch, in_batches(lines, samples), strict=True):
                drafts = (self._draft(line, job.description, limit) for line in own)
                job.drafts += [d for d in drafts if d and not constraints.blocked_in(d.text)]
                job.drafts.sort(reverse=True)

    def _draft(self, line: Line, description: str, limit: Constraints) -> Draft | None:
        """Returns None if the line has no whole sentence, or if it copies one of the voice's."""
        words = tuple(scored_words(text := whole_sentences(line, limit)))
        if not words or words in self.voice.memory.lines:
            return None
        fluency = line.log_probability / line.tokens**self.settings.length_penalty
        return Draft.of(text, fluency, description, self.new_words)
