"""The judge, from a BERT with random weights that is made here."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from stylecap.errors import UnavailableError
from stylecap.eval.judges import BertJudge
from stylecap.store.manifest import Caption
from stylecap.text.corpus import sentences_by_style
from stylecap.text.words import scored_words
from stylecap.train.judge import JudgeTraining, train_judge
from tests import toy


@pytest.fixture(scope="module")
def bert(tmp_path_factory, toy_data):
    folder = tmp_path_factory.mktemp("bert")
    words = sorted({word for caption in toy_data.captions for word in scored_words(caption.text)})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained(folder)
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokens), intermediate_size=16, **shape)).save_pretrained(
        folder
    )
    return str(folder)


def trained(captions, folder, **changes):
    settings = toy.params(judge={"batch_size": 8, "learning_rate": 0.02} | changes).judge
    train_judge(captions, settings, toy.run(folder), folder / "judge")
    return folder / "judge"


def test_a_saved_judge_knows_held_out_styles_whatever_it_reads_beside_them(
    bert, toy_data, tmp_path
):
    judge = BertJudge.load(trained(toy_data.captions, tmp_path, model=bert, epochs=8), "cpu")
    for style, sentences in sentences_by_style(toy_data.captions, "test").items():
        assert {judge.styles[best] for best in judge.log_odds(sentences).argmax(axis=1)} == {style}
    mixed = [["dog"] * 900, ["a", "dog"], [], ["🐕"]]
    alone = np.vstack([judge.log_odds([words]) for words in mixed])
    assert judge.log_odds(mixed) == pytest.approx(alone, abs=1e-4)


def test_only_the_text_of_training_rows_is_learnt(bert, toy_data, tmp_path):
    training = [caption for caption in toy_data.captions if caption.split == "train"]
    moved = [replace(c, image=None) for c in reversed(toy_data.captions) if c.split != "val"]
    first, second = (
        {
            f.name: f.read_bytes()
            for f in trained(rows, tmp_path / n, model=bert, epochs=1).iterdir()
        }
        for n, rows in (("a", training), ("b", moved))
    )
    assert first == second


def test_an_epoch_shows_every_style_equally_often(bert):
    text = {"factual": [["a"]] * 100, "fond": [["b"]] * 2, "glum": [["c"]] * 10}
    task = JudgeTraining(BertJudge.pretrained(bert, list(text)), text, {}, batch_size=4)
    seen = [
        words[0] for batch in task.plan(0, np.random.default_rng(0)).batches for words, _ in batch
    ]
    assert "".join(sorted(seen)) == "a" * 6 + "b" * 6 + "c" * 6


def test_no_judge_says_why(bert, toy_data, tmp_path):
    with pytest.raises(UnavailableError, match=r"`judge\.model` is null"):
        BertJudge.load(trained(toy_data.captions, tmp_path / "a", model=None), "cpu")
    factual = [caption for caption in toy_data.captions if caption.style == "factual"]
    with pytest.raises(UnavailableError, match="two styles or more"):
        BertJudge.load(trained(factual, tmp_path / "b", model=bert), "cpu")


def test_an_english_bert_learns_the_characters_that_it_lacks(bert, tmp_path):
    texts = {"factual": "小狗在草地上奔跑", "浪漫": "月光下的恋人相拥"}  # equally long
    captions = [Caption(s, None, s, text, "train", "toy") for s, text in texts.items()] * 24
    judge = BertJudge.load(trained(captions, tmp_path, model=bert, epochs=6), "cpu")
    found = judge.log_odds([["小狗", "奔跑"], ["恋人", "相拥"]]).argmax(axis=1)
    assert [judge.styles[column] for column in found] == list(texts)
