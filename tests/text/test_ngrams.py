import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylecap.errors import InputError
from stylecap.store.manifest import Caption
from stylecap.text.ngrams import (
    END,
    START,
    TrigramModel,
    fit_trigrams,
    load_language_model,
    read_arpa,
    train_language_models,
    write_arpa,
)

CORPUS = st.lists(st.lists(st.sampled_from("abcd"), max_size=6), min_size=1, max_size=25)


def caption(text, style="factual", split="train", name="c", image=None):
    return Caption(name, image, style, text, split, "own")


def assert_sums_to_one(model):
    words = [g[0] for g in model.probabilities if len(g) == 1 and g != (START,)]
    for context in [(), ("never", "seen"), *model.backoffs]:
        total = sum(10 ** model.log_probability((*context, word)) for word in words)
        assert total == pytest.approx(1, abs=1e-9), context


def test_reproduces_srilm(real_data, tmp_path):
    lines = (real_data / "srilm/positive.txt").read_text().splitlines()
    write_arpa(tmp_path / "ours.arpa", fit_trigrams(line.split() for line in lines))
    ours, theirs = read_arpa(tmp_path / "ours.arpa"), read_arpa(real_data / "srilm/positive.arpa")
    assert ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-5)
    assert ours.backoffs == pytest.approx(theirs.backoffs, abs=1e-5)


@given(CORPUS)
def test_a_tiny_corpus_gives_distributions(sentences):
    assert_sums_to_one(fit_trigrams(sentences))


def test_estimated_discounts_follow_chen_and_goodman():
    draw = random.Random(0)
    words, weights = [f"w{i}" for i in range(40)], [1 / i for i in range(1, 41)]
    sentences = [draw.choices(words, weights, k=5) for _ in range(400)]
    model = fit_trigrams(sentences)
    assert_sums_to_one(model)

    padded = [(START, *sentence, END) for sentence in sentences]
    trigrams = [s[i : i + 3] for s in padded for i in range(5)]
    count = {g: trigrams.count(g) for g in set(trigrams)}
    n1, n2, n3, n4 = (list(count.values()).count(k) for k in (1, 2, 3, 4))
    y = n1 / (n1 + 2 * n2)
    d = {1: 1 - 2 * y * n2 / n1, 2: 2 - 3 * y * n3 / n2, 3: 3 - 4 * y * n4 / n3}
    after = [c for g, c in count.items() if g[:2] == ("w0", "w0")]
    gamma = sum(d[min(c, 3)] for c in after) / sum(after)
    expected = (count["w0", "w0", "w1"] - d[3]) / sum(after)
    expected += gamma * 10 ** model.log_probability(("w0", "w1"))
    assert 10 ** model.log_probability(("w0", "w0", "w1")) == pytest.approx(expected)


def test_perplexity_backs_off_counts_the_end_and_floors_unknown_words():
    model = TrigramModel(
        {("a",): -1, ("b",): -2, (END,): -0.5, (START, "a"): -0.25, (START, "a", "b"): -0.125},
        {("a", "b"): -0.0625, ("b",): -0.75},
    )
    assert math.log10(model.perplexity(["a", "b"])) == pytest.approx(
        (0.25 + 0.125 + (0.0625 + 0.75 + 0.5)) / 3
    )
    assert model.perplexity(["a", ",", "b"]) == model.perplexity(["a", "b"])
    assert math.log10(model.perplexity(["zebra"])) == pytest.approx((7 + 0.5) / 2)
    assert math.log10(model.perplexity([])) == pytest.approx(0.5)


def test_only_the_text_of_training_rows_matters(tmp_path):
    texts = ["A dog runs.", "A cat, asleep.", "A dog sleeps", "🐕", "", "Dog"]
    train_language_models([caption(text, "odd/one") for text in texts], tmp_path / "a")
    other = [caption(t, "odd/one", name=t, image=f"{t}.jpg") for t in reversed(texts)]
    other += [caption("a zebra", "odd/one", "val"), caption("a yak", "odd/one", "test")]
    train_language_models(other, tmp_path / "b")
    first, second = ((tmp_path / run / "odd%2Fone.arpa").read_bytes() for run in "ab")
    assert first == second
    model = load_language_model(tmp_path / "a", "odd/one")
    assert model.perplexity(["a", "dog", "runs"]) < model.perplexity(["runs", "dog", "a"])


def test_a_style_without_training_text_is_explained(tmp_path, caplog):
    train_language_models([caption("a dog", "sad"), caption("a dog", "glad", "val")], tmp_path)
    assert "`glad` has no training text" in caplog.text
    with pytest.raises(InputError, match="`glad` had no training text"):
        load_language_model(tmp_path, "glad")
    with pytest.raises(InputError, match=r"MemCap needs factual.*methods\.memcap: \[\]"):
        load_language_model(tmp_path, "factual")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a whole ARPA file"),
        (b"\\1-grams:\n-1\ta\n", "not a whole ARPA file"),
        (b"\\1-grams:\nx\ta\n", "line 2: expected a log-probability"),
        (b"\\2-grams:\n-1\ta\n", "line 2: expected a log-probability, a 2-gram"),
        (b"\\4-grams:\n", "up to trigrams"),
        (b"\xff\xfe", "not UTF-8"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, content, message):
    (tmp_path / "x.arpa").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_arpa(tmp_path / "x.arpa")
