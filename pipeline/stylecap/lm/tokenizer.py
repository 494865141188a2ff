"""A pretrained model's tokenizer as a vocabulary, which keeps capitals, punctuation and emoji."""

from collections.abc import Sequence
from functools import cached_property

from tokenizers import Tokenizer

from stylecap.text.vocabulary import MAX_TOKENS, Vocabulary

HALF_A_CHARACTER = "\ufffd"  # what some of a character's bytes decode to


class SubwordVocabulary(Vocabulary):
    """Every caption starts with a space, so that its first word is spelt as any other."""

    def __init__(self, tokenizer: Tokenizer, start: int, end: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a caption that spells one out is still text
        self._tokenizer, self._whole_words, self.start, self.end = tokenizer, False, start, end
        self.tokens = [tokenizer.id_to_token(i) or "" for i in range(tokenizer.get_vocab_size())]
        added = tokenizer.get_added_tokens_decoder()
        self._special = {i for i, token in added.items() if token.special} | {end}

    def encode(self, text: str) -> list[int]:
        text = " ".join(text.split())
        ids = self._ids_of(text)
        if ids and self.pieces[ids[0]][:1] != " ":  # SentencePiece adds that space by itself
            ids = self._ids_of(f" {text}")
        return [*ids[: MAX_TOKENS - 1], self.end]

    def encode_as_is(self, text: str) -> list[int]:
        """With its line breaks, and with no end token."""
        return self._ids_of(text)

    def decode(self, ids: Sequence[int]) -> str:
        text = self._tokenizer.decode([i for i in ids if i not in self._special])
        return " ".join(text.replace(HALF_A_CHARACTER, "").split())

    @cached_property
    def unwritable(self) -> list[int]:
        """Special tokens, and pieces with a line break or with spaces inside."""
        bare = (piece.removeprefix(" ") for piece in self.pieces)
        spaced = {i for i, piece in enumerate(bare) if any(map(str.isspace, piece))}
        return sorted((spaced | self._special) - {self.end})

    @cached_property
    def line_ends(self) -> list[int]:
        """Tokens that start with a line break, and the end token."""
        return [self.end, *(i for i, piece in enumerate(self.pieces) if piece[:1] == "\n")]

    @cached_property
    def word_parts(self) -> list[int]:
        """Tokens that carry a word on, or punctuate it."""
        return [i for i, piece in enumerate(self.pieces) if piece[:1] != " "]

    @cached_property
    def pieces(self) -> list[str]:
        """Each is decoded after a letter, since some tokenizers drop a text's first space."""
        letter = self._ids_of("a")
        pairs = [[*letter, i] for i in range(len(self))]
        texts = self._tokenizer.decode_batch([letter, *pairs], skip_special_tokens=False)
        return [text.removeprefix(texts[0]) for text in texts[1:]]

    def _ids_of(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids
