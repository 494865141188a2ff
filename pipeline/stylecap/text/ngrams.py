"""Trigram language models, one for each style, by interpolated modified Kneser-Ney smoothing.

Fitting follows Chen and Goodman (1998) and gives the numbers of SRILM's `ngram-count -order 3
-interpolate -kndiscount`: trigrams counted once are left out, and there is no `<unk>`. Where SRILM
gives up, on a corpus too small to estimate discounts from, fixed discounts stand in. The models are
stored as ARPA files, which SRILM and KenLM read and write too.
"""

import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stylecap.errors import InputError
from stylecap.progress import track
from stylecap.store.files import write_text
from stylecap.store.manifest import FACTUAL, Caption, style_stem
from stylecap.text.corpus import NEEDS_FACTUAL_TEXT, sentences_by_style

log = logging.getLogger(__name__)

START, END = "<s>", "</s>"
NEVER = -99.0  # how ARPA files write log10(0)
FLOOR = -7.0  # log10 of the probability that perplexity gives an unknown word
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
MIN_COUNT = {1: 1, 2: 1, 3: 2}  # for each order
_SECTION = re.compile(r"\\(\d{1,3})-grams:")  # of an ARPA file

Ngram = tuple[str, ...]


@dataclass(frozen=True)
class TrigramModel:
    """Both tables hold log10 values, as an ARPA file does."""

    probabilities: dict[Ngram, float]  # of an n-gram's last word after the others
    backoffs: dict[Ngram, float]  # of a context

    def log_probability(self, ngram: Ngram) -> float:
        """log10 of the last word's probability after the others; -inf if that word is unknown."""
        penalty = 0.0
        while ngram:
            if (found := self.probabilities.get(ngram)) is not None:
                return penalty + found
            penalty += self.backoffs.get(ngram[:-1], 0.0)
            ngram = ngram[1:]
        return -math.inf

    def perplexity(self, words: Sequence[str]) -> float:
        """Per word, counting the end and ignoring commas. No word scores below an unknown one."""
        tokens = (START, *(word for word in words if word != ","), END)
        total = sum(
            max(FLOOR, self.log_probability(tokens[max(0, i - 2) : i + 1]))
            for i in range(1, len(tokens))
        )
        return 10 ** (-total / (len(tokens) - 1))


def train_language_models(captions: Sequence[Caption], folder: Path) -> None:
    """Writes `<style>.arpa` for every style that has training text, the factual one included."""
    folder.mkdir(parents=True, exist_ok=True)
    training = sentences_by_style(captions, "train")
    for style in sorted({caption.style for caption in captions} - training.keys()):
        log.warning("The style `%s` has no training text, so it gets no language model", style)
    for style, sentences in track(training.items(), "language models", "styles"):
        write_arpa(_path(folder, style), fit_trigrams(sentences))


def load_language_model(folder: Path, style: str) -> TrigramModel:
    path = _path(folder, style)
    if folder.is_dir() and not path.exists():
        cause = f"the style `{style}` had no training text, so it has no language model"
        raise InputError(path, NEEDS_FACTUAL_TEXT if style == FACTUAL else cause)
    return read_arpa(path)


def fit_trigrams(sentences: Iterable[Sequence[str]]) -> TrigramModel:
    """The model of at least one sentence. The sentences' order makes no difference."""
    model = TrigramModel({(START,): NEVER}, {})
    for order, counts in enumerate(_kneser_ney_counts(sentences), start=1):
        discounts = _discounts(counts.values())
        followers: dict[Ngram, dict[Ngram, int]] = defaultdict(dict)
        for ngram, count in counts.items():
            followers[ngram[:-1]][ngram] = count

        for context, counted in followers.items():
            total = sum(counted.values())
            taken = {ngram: discounts[min(count, 3) - 1] for ngram, count in counted.items()}
            spare = math.fsum(taken.values()) / total
            lower = {
                ngram: 10 ** model.log_probability(ngram[1:]) if context else 1 / len(counted)
                for ngram, count in counted.items()
                if count >= MIN_COUNT[order]
            }
            kept = {g: (counted[g] - taken[g]) / total + spare * p for g, p in lower.items()}
            model.probabilities.update((ngram, math.log10(p)) for ngram, p in kept.items())
            if context and kept:
                model.backoffs[context] = _backoff(kept.values(), lower.values())
    return model


def _kneser_ney_counts(sentences: Iterable[Sequence[str]]) -> list[Mapping[Ngram, int]]:
    """Trigrams count their occurrences, and shorter n-grams the different words before them.

    Nothing comes before the start of a sentence, so bigrams there count their occurrences too.
    """
    trigrams: Counter[Ngram] = Counter()
    bigrams: Counter[Ngram] = Counter()
    for words in sentences:
        tokens = (START, *words, END)
        trigrams.update(zip(tokens, tokens[1:], tokens[2:], strict=False))
        bigrams[tokens[:2]] += 1
    bigrams.update(trigram[1:] for trigram in trigrams)
    return [Counter(bigram[1:] for bigram in bigrams), bigrams, trigrams]


def _discounts(counts: Iterable[int]) -> tuple[float, ...]:
    """What is taken from a count of one, of two, and of more."""
    n = Counter(counts)
    if not all(n[k] for k in (1, 2, 3, 4)):
        return FALLBACK_DISCOUNTS
    y = n[1] / (n[1] + 2 * n[2])
    discounts = tuple(k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3))
    return discounts if min(discounts) > 0 else FALLBACK_DISCOUNTS


def _backoff(listed: Iterable[float], lower: Iterable[float]) -> float:
    """The weight that spreads a context's unused probability over the words not listed for it."""
    unused, unused_below = 1 - math.fsum(listed), 1 - math.fsum(lower)
    return math.log10(unused / unused_below) if unused_below > 1e-12 else 0.0


def write_arpa(path: Path, model: TrigramModel) -> None:
    orders = {n: sorted(g for g in model.probabilities if len(g) == n) for n in (1, 2, 3)}
    lines = ["", "\\data\\", *(f"ngram {n}={len(ngrams)}" for n, ngrams in orders.items())]
    for n, ngrams in orders.items():
        lines += ["", f"\\{n}-grams:"]
        for ngram in ngrams:
            backoff = f"\t{model.backoffs[ngram]:.7g}" if ngram in model.backoffs else ""
            lines.append(f"{model.probabilities[ngram]:.7g}\t{' '.join(ngram)}{backoff}")
    write_text(path, "\n".join([*lines, "", "\\end\\", ""]))


def read_arpa(path: Path) -> TrigramModel:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except UnicodeDecodeError as error:
        raise InputError(path, "not UTF-8 text") from error

    model, order = TrigramModel({}, {}), 0
    for number, line in enumerate(map(str.strip, lines), start=1):
        if line == "\\end\\" and model.probabilities:
            return model
        if section := _SECTION.fullmatch(line):
            order = int(section[1])
            if order > 3:
                raise InputError(
                    path, "only models up to trigrams are read", place=f"line {number}"
                )
        elif order and line:
            try:
                _add(model, order, line.split())
            except ValueError as error:
                cause = f"expected a log-probability, a {order}-gram and perhaps a back-off weight"
                raise InputError(path, cause, place=f"line {number}") from error
    raise InputError(path, "not a whole ARPA file: expected n-grams, then `\\end\\`")


def _add(model: TrigramModel, order: int, fields: list[str]) -> None:
    if len(fields) - order not in (1, 2):
        raise ValueError(fields)
    ngram = tuple(fields[1 : 1 + order])
    numbers = [float(field) for field in (fields[0], *fields[1 + order :])]
    if not all(number < math.inf for number in numbers):  # this refuses NaN too
        raise ValueError(fields)
    model.probabilities[ngram] = numbers[0]
    if len(numbers) == 2:
        model.backoffs[ngram] = numbers[1]


def _path(folder: Path, style: str) -> Path:
    return folder / f"{style_stem(style)}.arpa"
