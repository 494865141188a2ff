import math

import pytest
import torch
from transformers import BertConfig, BertForMaskedLM

from stylecap.errors import StylecapError
from stylecap.eval.judges import Sense
from tests.lm import tiny


@torch.no_grad()
def test_it_is_the_weighted_log_probability_less_two_for_a_repeat(bases, monkeypatch):
    monkeypatch.setattr("stylecap.eval.judges.compute_dtype", lambda *_: torch.float32)
    sense = Sense(bases["llama"], "cpu")

    def literal(text, repeat):
        prompt, ids = sense.tokenizer.encode("Caption:"), sense.tokenizer.encode(text)
        logs = sense.network(torch.tensor([prompt + ids])).logits[0].log_softmax(dim=1)
        terms = [n * logs[len(prompt) + n - 2, token] for n, token in enumerate(ids, start=1)]
        return 1 / (1 + math.exp(-4 + 2 * repeat - sum(terms) / sum(range(len(ids) + 1))))

    found = sense([["a", "dog"], [], ["a", "kite", "on", "the", "hill", "kite"]])
    expected = [literal(" A dog.", 0), 0, literal(" A kite on the hill kite.", 1)]
    assert found == pytest.approx(expected, rel=1e-3)


def test_a_model_that_sees_the_next_word_is_refused(tmp_path):
    config = BertConfig(vocab_size=9, hidden_size=12, num_hidden_layers=1, intermediate_size=8)
    BertForMaskedLM(config).save_pretrained(tmp_path)
    tiny.tokenizer().save_pretrained(tmp_path)
    with pytest.raises(StylecapError, match="is a masked language model"):
        Sense(str(tmp_path), "cpu")


@pytest.mark.slow
def test_a_real_model_tells_sense_from_nonsense():
    sound, *broken = Sense("HuggingFaceTB/SmolLM2-135M-Instruct", "cpu")(
        [
            ["a", "dog", "runs", "along", "the", "beach", "to", "meet", "his", "owner"],
            ["a", "dog", "runs", "along", "the", "beach", "to", "meet", "the", "beach"],
            ["a", "dog", "runs", "along", "the", "beach", "to", "meet", "of", "a"],
            ["a", "beach", "dog", "the", "along", "runs", "owner", "meet", "his", "to"],
        ]
    )
    assert sound > 0.5 > max(broken)
