"""BERT with one output for each style, and its folder."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    PreTrainedModel,
)

from stylecap.errors import UnavailableError
from stylecap.hardware import find_device
from stylecap.language import HAN
from stylecap.pretrained import from_hub, load_tokenizer, load_whole
from stylecap.progress import track
from stylecap.settings import Device
from stylecap.store.files import read_json, write_text
from stylecap.store.models import VOCABULARY, load_weights, read_config, write_model

METHOD, NO_JUDGE = "judge", "unavailable.txt"
CARD = "# Style judge\n\nBERT, fine-tuned by stylecap on training text to tell apart: {}.\n"
MAX_TOKENS = 64
BATCH_SIZE = 128

_OUTPUT_LAYERS = re.compile(r"^(classifier|pre_classifier|score|classification_head)\.|pooler\.")

Sentences = Sequence[Sequence[str]]


class BertJudge(nn.Module):
    """Reads bare lower-case words, so that a data set's punctuation cannot give its style away."""

    def __init__(self, bert: PreTrainedModel, tokenizer: Tokenizer, styles: Sequence[str]) -> None:
        super().__init__()
        self.bert, self.tokenizer, self.styles = bert, tokenizer, list(styles)

    @classmethod
    def pretrained(cls, name: str, styles: Sequence[str]) -> "BertJudge":
        """The published encoder under a fresh output layer."""

        def load(name: str) -> "BertJudge":
            bert = load_whole(
                AutoModelForSequenceClassification,
                name,
                _OUTPUT_LAYERS.search,
                id2label=dict(enumerate(styles)),
                ignore_mismatched_sizes=True,
            )
            wrapper = load_tokenizer(name)
            if len(wrapper) <= len(wrapper.all_special_tokens):
                raise LookupError("its vocabulary is missing")  # transformers makes an empty one up
            tokenizer = wrapper.backend_tokenizer
            tokenizer.enable_truncation(MAX_TOKENS)
            tokenizer.enable_padding(pad_id=wrapper.pad_token_id, pad_token=wrapper.pad_token)
            return cls(bert, tokenizer, styles)

        return from_hub(name, "judge.model", load)

    def add_characters(self, sentences: Iterable[Sequence[str]]) -> None:
        """Gives each Chinese character that it does not know an embedding, to be learnt."""
        written = set(re.findall(HAN, "".join(word for words in sentences for word in words)))
        if unknown := sorted(written - self.tokenizer.get_vocab().keys()):
            self.tokenizer.add_tokens(unknown)
            self.bert.resize_token_embeddings(self.tokenizer.get_vocab_size(), mean_resizing=False)

    def forward(self, sentences: Sentences) -> Tensor:
        """Logits, [sentences, styles]."""
        encoded = self.tokenizer.encode_batch_fast([" ".join(words) for words in sentences])
        tokens = torch.tensor([row.ids for row in encoded], device=self.bert.device)
        real = torch.tensor([row.attention_mask for row in encoded], device=self.bert.device)
        return self.bert(input_ids=tokens, attention_mask=real).logits.float()

    @torch.no_grad()
    def log_odds(self, sentences: Sentences) -> np.ndarray:
        """[sentences, styles]. Sentences of like length are read together."""
        order = np.argsort([len(words) for words in sentences], kind="stable")
        logits = np.empty((len(sentences), len(self.styles)))
        for start in track(range(0, len(order), BATCH_SIZE), "BERT", "batches"):
            rows = order[start : start + BATCH_SIZE]
            logits[rows] = self([sentences[row] for row in rows]).cpu().numpy()
        return logits

    def save(self, folder: Path) -> None:
        config = {"styles": self.styles, "bert": self.bert.config.to_diff_dict()}
        write_model(folder, METHOD, self.bert, config, CARD.format(", ".join(self.styles)))
        write_text(folder / VOCABULARY, self.tokenizer.to_str())

    @classmethod
    def load(cls, folder: Path, device: Device) -> "BertJudge":
        if (folder / NO_JUDGE).is_file():
            raise UnavailableError((folder / NO_JUDGE).read_text(encoding="utf-8").strip())
        config = read_config(folder, METHOD)
        bert = AutoModelForSequenceClassification.from_config(
            AutoConfig.for_model(**config["bert"])
        )
        load_weights(folder, bert)
        tokenizer = Tokenizer.from_str(json.dumps(read_json(folder / VOCABULARY)))
        return cls(bert, tokenizer, config["styles"]).to(find_device(device)).eval()


def save_no_judge(folder: Path, reason: str) -> None:
    """A folder that says why there is none, since DVC wants the stage's output either way."""
    write_text(folder / NO_JUDGE, reason + "\n")
