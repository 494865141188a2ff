import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from stylecap.lm.pretrained import Base
from stylecap.lm.tokenizer import SubwordVocabulary
from stylecap.store.manifest import Caption
from stylecap.text.words import as_written
from tests.lm import tiny

VOICE = "Arr! A dog in Paris, 2 of them. \U0001f43e #TrailDog"
BYTES = SubwordVocabulary(tiny.tokenizer().backend_tokenizer, 0, 1)


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("distilbert/distilgpt2", "<|endoftext|>", "<|endoftext|>"),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "<|im_start|>", "<|im_end|>"),
        ("HuggingFaceTB/SmolVLM-256M-Instruct", ":", "<end_of_utterance>"),
    ],
)
def test_a_published_tokenizer_can_write_a_voice_and_no_special_token(name, start, end):
    vocabulary, _ = Base.pinned(name).tokens()
    assert [vocabulary.tokens[i] for i in (vocabulary.start, vocabulary.end)] == [start, end]
    tokens = vocabulary.encode(VOICE)
    assert vocabulary.decode(tokens) == VOICE
    assert not set(tokens) & set(vocabulary.unwritable)
    assert sum(token in vocabulary.word_starts for token in tokens) == len(VOICE.split())
    writable = set(range(len(vocabulary))) - {vocabulary.end, *vocabulary.unwritable}
    pieces = [vocabulary.tokens[i] for i in writable]
    assert [piece for piece in pieces if piece[0] == "<" and piece[-1] == ">" and piece[3:]] == []


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\ufffd"), max_size=20))
def test_any_text_comes_back_but_for_its_spacing(text):
    assert BYTES.decode(BYTES.encode(text)) == " ".join(text.split())


def test_a_special_token_that_is_spelt_out_is_text_and_a_real_one_is_not():
    tokens = BYTES.encode("a </s> <image> dog")
    assert [token for token in tokens if token < len(tiny.SPECIAL)] == [BYTES.end]
    assert BYTES.decode([0, 3, *tokens]) == "a </s> <image> dog"
    assert BYTES.decode(BYTES.encode("a \U0001f43e")[:-2]) == "a"  # three bytes of four


def test_sentencepieces_own_first_space_is_not_doubled():
    pieces = Tokenizer(models.BPE())
    pieces.pre_tokenizer, pieces.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    trainer = trainers.BpeTrainer(special_tokens=["<s>", "</s>"], show_progress=False)
    pieces.train_from_iterator(["A dog ran a mile"], trainer)
    vocabulary = SubwordVocabulary(pieces, 0, 1)
    *tokens, _ = vocabulary.encode("A dog ran")
    assert [vocabulary.tokens[i] for i in tokens] == ["\u2581A", "\u2581dog", "\u2581ran"]
    assert set(tokens) <= set(vocabulary.word_starts)


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("flickrstyle", "a cat 's nap , which is n't long ..", "A cat's nap, which isn't long."),
        ("flickr8k", 'a sign ( red ) says " go "', 'A sign (red) says "go".'),
        ("flickrstyle", "what a leap !", "What a leap!"),
        ("own", "lower case , on purpose", "lower case , on purpose"),
    ],
)
def test_only_text_that_was_published_as_tokens_is_rewritten(source, text, expected):
    assert as_written(Caption("c", "1.jpg", "sad", text, "train", source)) == expected
