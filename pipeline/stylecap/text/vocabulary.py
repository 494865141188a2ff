"""Text to token ids and back: a corpus's own words.

A model of format 1 may have GPT-2's word pieces instead, in lower case.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from stylecap.errors import InputError, StylecapError
from stylecap.store.files import write_text
from stylecap.text.words import join_words, split_words

END, START, UNKNOWN = "<eos>", "<sos>", "<unk>"
GPT2_END = "<|endoftext|>"  # GPT-2 both starts and ends a text with this
MAX_TOKENS = 96  # of a caption, its end token included; longer ones are cut for training


def read_tokenizer(path: Path) -> Tokenizer:
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # tokenizers raises nothing narrower
        raise InputError(path, f"not a vocabulary ({error})") from error


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._whole_words = isinstance(tokenizer.model, WordLevel)
        self._ids: dict[str, int] = tokenizer.get_vocab()
        self.tokens = sorted(self._ids, key=self._ids.__getitem__)
        self.start = self._ids[START if self._whole_words else GPT2_END]
        self.end = self._ids[END if self._whole_words else GPT2_END]
        self._unknown = self._ids[UNKNOWN if self._whole_words else GPT2_END]

    @classmethod
    def of_corpus(cls, texts: Iterable[str], min_count: int) -> "Vocabulary":
        return cls.of_words((word for text in texts for word in split_words(text)), min_count)

    @classmethod
    def of_words(cls, uses: Iterable[str], min_count: int) -> "Vocabulary":
        """The words that occur at least `min_count` times, the commonest first."""
        counts = Counter(uses)
        words = sorted((w for w in counts if counts[w] >= min_count), key=lambda w: (-counts[w], w))
        if not set(words) - {","}:
            raise StylecapError(
                f"no word occurs {min_count} times in the training captions: lower `min_count`"
            )
        ids = {word: i for i, word in enumerate([END, START, UNKNOWN, *words])}
        return cls(Tokenizer(WordLevel(ids, unk_token=UNKNOWN)))

    @classmethod
    def load(cls, path: Path) -> "Vocabulary":
        try:
            return cls(read_tokenizer(path))
        except KeyError as error:
            raise InputError(path, f"not a vocabulary (it lacks {error})") from error

    def save(self, path: Path) -> None:
        write_text(path, self._tokenizer.to_str(pretty=True))

    def extended(self, words: Iterable[str]) -> "Vocabulary":
        """A corpus's vocabulary with more words, which follow its own in alphabetical order."""
        if not (new := sorted(set(words) - self._ids.keys())):
            return self
        ids = {word: i for i, word in enumerate([*self.tokens, *new])}
        return Vocabulary(Tokenizer(WordLevel(ids, unk_token=UNKNOWN)))

    def __len__(self) -> int:
        return len(self.tokens)

    def word_ids(self, words: Iterable[str]) -> list[int]:
        """One id for each word. Only a corpus's vocabulary can give that."""
        unknown = self._ids[UNKNOWN]
        return [self._ids.get(word, unknown) for word in words]

    def encode(self, text: str) -> list[int]:
        """What a decoder should write for `text`: its first 95 tokens, then the end token."""
        words = split_words(text)
        if self._whole_words:
            ids = self.word_ids(words)
        else:
            ids = self._tokenizer.encode(" " + join_words(words), add_special_tokens=False).ids
        return [*ids[: MAX_TOKENS - 1], self.end]

    def decode(self, ids: Sequence[int]) -> str:
        ids = [i for i in ids if i != self.end]
        if self._whole_words:
            return join_words(self.tokens[i] for i in ids)
        return " ".join(self._tokenizer.decode(ids).split())

    @cached_property
    def unwritable(self) -> list[int]:
        """Tokens that a caption may never hold: placeholders, and pieces with spaces inside."""
        if self._whole_words:
            return [self.start, self._unknown]
        bare = (piece.removeprefix(" ") for piece in self.pieces)
        return [i for i, piece in enumerate(bare) if piece.split() != [piece]]

    @cached_property
    def word_starts(self) -> list[int]:
        """Tokens that begin a new word, and so count towards a caption's length."""
        return [i for i, piece in enumerate(self.pieces) if piece[:1] == " " and i != self.end]

    @cached_property
    def openings(self) -> list[str]:
        """The text of each token that starts a word, and nothing for the others."""
        return [piece if piece[:1] == " " else "" for piece in self.pieces]

    @cached_property
    def word_parts(self) -> list[int]:
        """Tokens that carry a word on. A corpus's vocabulary has none."""
        return [i for i, piece in enumerate(self.pieces) if piece.isalnum()]

    @cached_property
    def pieces(self) -> list[str]:
        """What each token adds to a text, with the space before it if there is one."""
        if self._whole_words:
            return [join_words(["", word]) for word in self.tokens]
        singles = [[i] for i in range(len(self))]
        return self._tokenizer.decode_batch(singles, skip_special_tokens=False)
