"""CIDEr-D (Vedantam et al. 2015) with fixed document frequencies, fast enough to be a reward.

The scores are pycocoevalcap's. That library counts document frequencies in the batch that it is
handed; here they are counted once. An n-gram is a 64-bit hash of its words, so a whole batch is
scored by a few sorts and searches.
"""

import hashlib
import math
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ORDERS = 4
SIGMA = 6.0  # the width of the length penalty, in words
AT_ONCE = 4096  # documents or candidates, which bounds the memory
MIXER = np.uint64(0x9E3779B97F4A7C15)

Tokens = Sequence[str]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int64]


class _WordHashes(dict[str, bytes]):
    def __missing__(self, word: str) -> bytes:
        self[word] = hashlib.blake2b(word.encode(errors="surrogatepass"), digest_size=8).digest()
        return self[word]


_word_hashes = _WordHashes()


class _Vectors(NamedTuple):
    """Sentences as tf-idf vectors: an entry for each distinct n-gram of each, sorted by n-gram."""

    gram: Ints  # numbered afresh for each batch
    sentence: Ints
    order: Ints
    weight: NDArray[np.float64]
    norms: NDArray[np.float64]  # [sentences, ORDERS]
    hashes: Hashes  # of the n-grams, by their number
    idf: NDArray[np.float64]  # of the n-grams, by their number


class CiderD:
    """Each item of `reference_sets` is one document: the tokenised references of one photo."""

    def __init__(self, reference_sets: Iterable[Sequence[Tokens]] = ()) -> None:
        self.documents, found, remaining = 0, [np.zeros(0, np.uint64)], iter(reference_sets)
        while chunk := list(islice(remaining, AT_ONCE)):
            self.documents += len(chunk)
            grams, sentence, _ = _grams(list(chain(*chunk)))
            document = np.repeat(range(len(chunk)), [len(each) for each in chunk])[sentence]
            found.append(grams[np.unique(grams + document.astype(np.uint64), return_index=True)[1]])
        grams, counts = np.unique(np.concatenate(found), return_counts=True)
        # An n-gram of one document weighs the same as an unseen one, and most are such.
        self.grams, self.counts = grams[counts > 1], counts[counts > 1]

    def scores(
        self, candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]
    ) -> NDArray[np.float64]:
        """Each candidate against its own references, from 0 to 10. With no reference it gets 0.

        Candidates that are given the very same list of references share the work on it.
        """
        if len(candidates) != len(references):
            raise ValueError(f"{len(candidates)} candidates for {len(references)} references")
        parts = (np.s_[start : start + AT_ONCE] for start in range(0, len(candidates), AT_ONCE))
        return np.concatenate([[], *(self._scores(candidates[p], references[p]) for p in parts)])

    def unit_vectors(self, sentences: Sequence[Tokens]) -> tuple[Hashes, Ints, NDArray[np.float64]]:
        """Each sentence's different n-grams: their hashes, their sentences and their weights.

        The dot product of two such vectors is the sentences' score before its length penalty,
        except that an n-gram gains nothing by being repeated.
        """
        found = self._vectors(sentences)
        norms = found.norms[found.sentence, found.order].clip(min=1e-300)
        weights = math.sqrt(10 / ORDERS) * found.idf[found.gram] / norms
        return found.hashes[found.gram], found.sentence, weights

    def frequency(self, phrases: Sequence[Tokens]) -> Ints:
        """How many documents hold each phrase's last four words, or fewer; at least 1."""
        grams, sentence, _ = _grams(phrases)
        last = np.zeros(len(phrases), np.uint64)
        last[sentence] = grams  # the longest and latest of each comes last
        return self._frequency(last)

    def _frequency(self, grams: Hashes) -> Ints:
        if len(self.grams) == 0:
            return np.ones(len(grams), np.int64)
        places = self.grams.searchsorted(grams).clip(max=len(self.grams) - 1)
        return np.where(self.grams[places] == grams, self.counts[places], 1)

    def _scores(
        self, candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]
    ) -> NDArray[np.float64]:
        sets = {id(each): each for each in references}
        numbers = {key: number for number, key in enumerate(sets)}
        sizes, count = np.array([len(each) for each in sets.values()]), len(candidates)
        own = np.array([numbers[id(each)] for each in references])
        group = np.concatenate([own, np.repeat(range(len(sets)), sizes)]).astype(np.int64)
        sentences = [*candidates, *chain(*sets.values())]
        gram, sentence, order, weight, norms, *_ = self._vectors(sentences)

        keys = gram * len(sets) + group[sentence]
        ours, theirs = np.flatnonzero(sentence < count), np.flatnonzero(sentence >= count)
        left, right = _equal_pairs(keys[ours], keys[theirs])
        ours, theirs = ours[left], theirs[right]  # entries with the same n-gram and references

        candidate, reference, n = sentence[ours], sentence[theirs], order[ours]
        bigrams = np.maximum(0, _lengths(sentences) - 1)  # which pycocoevalcap takes as the length
        penalty = length_penalty(bigrams[candidate] - bigrams[reference])
        overlap = np.minimum(weight[ours], weight[theirs]) * weight[theirs]
        cosine = overlap / (norms[candidate, n] * norms[reference, n]).clip(min=1e-300)
        return 10 / ORDERS * np.bincount(candidate, cosine * penalty, count) / sizes[own].clip(1)

    def _vectors(self, sentences: Sequence[Tokens]) -> _Vectors:
        hashes, sentence, order = _grams(sentences)
        distinct, gram = np.unique(hashes, return_inverse=True)
        idf = math.log(max(1, self.documents)) - np.log(self._frequency(distinct))
        entries = (gram * len(sentences) + sentence) * ORDERS + order
        entries, counts = np.unique(entries, return_counts=True)
        gram = entries // (len(sentences) * ORDERS)  # much faster than divmod
        place = entries - gram * (len(sentences) * ORDERS)
        weight = counts * idf[gram]
        norms = np.sqrt(np.bincount(place, weight**2, len(sentences) * ORDERS))
        sentence = place // ORDERS
        order = place - sentence * ORDERS
        return _Vectors(gram, sentence, order, weight, norms.reshape(-1, ORDERS), distinct, idf)


def length_penalty(gaps: Ints) -> NDArray[np.float64]:
    """The factor on a score when two sentences' lengths differ by `gaps` words."""
    return np.exp(-(gaps**2) / (2 * SIGMA**2))


def _grams(sentences: Sequence[Tokens]) -> tuple[Hashes, Ints, Ints]:
    """Every n-gram's hash, its sentence and its order, from 0; the shorter orders first."""
    lengths = _lengths(sentences)
    words = np.frombuffer(b"".join(map(_word_hashes.__getitem__, chain(*sentences))), "<u8")
    sentence = np.repeat(np.arange(len(sentences)), lengths)
    following = lengths.cumsum()[sentence] - np.arange(len(words)) - 1  # words left in its sentence
    hashes, owners, running = [words], [sentence], words
    for n in range(1, ORDERS):
        running = running[:-1] * MIXER + words[n:]
        whole = following[: len(running)] >= n
        hashes.append(running[whole])
        owners.append(sentence[: len(running)][whole])
    orders = np.repeat(np.arange(ORDERS), [len(each) for each in hashes])
    return np.concatenate(hashes), np.concatenate(owners), orders


def _lengths(sentences: Sequence[Tokens]) -> Ints:
    return np.fromiter(map(len, sentences), np.int64, len(sentences))


def _equal_pairs(keys: Ints, ascending: Ints) -> tuple[Ints, Ints]:
    """All (i, j) with `keys[i] == ascending[j]`."""
    starts = np.flatnonzero(np.diff(ascending, prepend=-1, append=-1))  # of runs, and then the end
    if len(starts) == 0:
        return starts, starts
    run = ascending[starts[:-1]].searchsorted(keys).clip(max=len(starts) - 2)
    first = starts[run]
    matches = (starts[run + 1] - first) * (ascending[first] == keys)
    left = np.repeat(np.arange(len(keys)), matches)
    return left, np.arange(len(left)) + (first - matches.cumsum() + matches)[left]
