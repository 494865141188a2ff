import pytest
import torch
from transformers import BertTokenizer, SiglipTextConfig, SiglipTextModel

from stylecap.compat.word_vectors import word_vectors
from tests.vision.samples import feature_settings

CPU = torch.device("cpu")
WORDS = [f"w{n}" for n in range(20)]


def tower(folder):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained(folder)
    shape = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 6}
    layers = {"num_hidden_layers": 1, "num_attention_heads": 2}
    network = SiglipTextModel(SiglipTextConfig(vocab_size=len(tokens), **shape, **layers)).eval()
    network.save_pretrained(folder)
    return network


@pytest.mark.usefixtures("cache")
def test_vectors_are_the_towers_on_padded_words_and_belong_to_its_weights(tmp_path, monkeypatch):
    settings = feature_settings(backend="siglip", backbone=str(tmp_path))
    padded = torch.tensor([[2, 5 + n, 3, 0, 0, 0] for n in range(20)])
    for _ in range(2):
        expected = tower(tmp_path)(padded).pooler_output.detach()
        torch.testing.assert_close(word_vectors(settings, CPU, WORDS), expected)
    torch.testing.assert_close(word_vectors(settings, CPU, WORDS[3:5]), expected[3:5])
    torch.testing.assert_close(word_vectors(settings, CPU, WORDS[::-1]), expected.flip(0))
    monkeypatch.setattr(SiglipTextModel, "forward", None)
    torch.testing.assert_close(word_vectors(settings, CPU, WORDS), expected)
