"""Tiny pretrained parts for a voice, and a writer whose drafts a test dictates."""

import pytest
import torch
from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer

from stylecap.config import WriterSettings
from stylecap.lm.completion import Completer, Line
from stylecap.memcap.voice.model import Checker
from stylecap.text.words import scored_words

WORDS = "[PAD] [UNK] [CLS] [SEP] [MASK] a the dog cat boat runs sleeps sails on hill sofa sea"


@pytest.fixture(scope="session")
def parts(tmp_path_factory, bases):
    """The embedder has no layers, so contents are near where they share words."""
    folder, words = tmp_path_factory.mktemp("parts"), WORDS.split()
    torch.manual_seed(0)
    size = {"vocab_size": len(words), "hidden_size": 64, "num_attention_heads": 2}
    embedder = BertModel(BertConfig(**size, num_hidden_layers=0))
    torch.nn.init.zeros_(embedder.embeddings.position_embeddings.weight)
    labels = {"id2label": {0: "contradiction", 1: "entailment"}, "intermediate_size": 8}
    checker = BertForSequenceClassification(BertConfig(**size, **labels, num_hidden_layers=1))
    for name, network in (("embedder", embedder), ("checker", checker)):
        network.save_pretrained(folder / name)
        BertTokenizer(vocab={w: n for n, w in enumerate(words)}).save_pretrained(folder / name)
    names = {name: str(folder / name) for name in ("embedder", "checker")}
    return WriterSettings(
        model=bases["llama"], lora_rank=None, examples=2, max_share=None, precision="int8", **names
    )


class Script:
    """`rounds` holds the drafts of each call in turn, the last for ever. They fall in fluency."""

    def __init__(self):
        self.rounds, self.prompts = [["A dog runs, arr."]], []

    def complete(self, model, prompts, branches, *_):
        texts = self.rounds.pop(0) if len(self.rounds) > 1 else self.rounds[0]
        lines = []
        for number, branch in enumerate(branches):
            prompt = model.vocabulary._tokenizer.decode([*prompts[branch.prompt], *branch.given])
            self.prompts += [prompt] * (prompt not in self.prompts)
            text = texts[place := number % len(texts)]
            lines.append(Line(text.removesuffix("…"), -0.1 * place, 1, not text.endswith("…")))
        return lines


@pytest.fixture
def script(monkeypatch):
    """A draft that ends in … ran out of tokens. One entails the content whose words it has."""
    script = Script()

    def check(_, captions, contents):
        pairs = zip(captions, contents, strict=True)
        return [float(set(scored_words(c)) <= set(scored_words(text))) for text, c in pairs]

    monkeypatch.setattr(Completer, "complete", lambda *arguments: script.complete(*arguments))
    monkeypatch.setattr(Checker, "__call__", check)
    return script
