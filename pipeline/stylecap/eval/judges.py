"""The pretrained models that judge a caption without a reference.

`BertJudge` tells its style, `Relevance` whether it fits its photo, and `Sense` whether it makes
sense. This is the only file of the package that needs torch.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoProcessor,
    PreTrainedModel,
)

from stylecap.batching import in_batches
from stylecap.config import Device
from stylecap.errors import InputError, StylecapError, UnavailableError
from stylecap.hardware import autocast, compute_dtype, find_device, keep_freed_memory
from stylecap.hub import from_hub, load_tokenizer, load_whole
from stylecap.lm.decoder import teacher_forcing
from stylecap.progress import track
from stylecap.store.files import read_json, write_text
from stylecap.store.media import middle, open_media
from stylecap.store.models import VOCABULARY, load_weights, read_config, write_model
from stylecap.text.language import HAN
from stylecap.text.vocabulary import MAX_TOKENS
from stylecap.text.wording import has_repeat
from stylecap.text.words import Sentences, detokenize, join_words

METHOD, NO_JUDGE = "judge", "unavailable.txt"
CARD = "# Style judge\n\nBERT, fine-tuned by stylecap on training text to tell apart: {}.\n"
BERT_TOKENS = 64
BATCH_SIZE = 128

_OUTPUT_LAYERS = re.compile(r"^(classifier|pre_classifier|score|classification_head)\.|pooler\.")

RELEVANCE_KEY = "evaluate.relevance_model"
RELEVANCE_BATCH = 16

SENSE_KEY = "evaluate.sense_model"
SENSE_BATCH = 32
PROMPT = "Caption:"
REPEAT_PENALTY = 2.0  # a language model finds a repeated word likely, and a reader does not
EVEN_ODDS = -4.0  # the log-probability at which about half of the captions make sense


class BertJudge(nn.Module):
    """BERT with one output for each style.

    It reads bare lower-case words, so that a data set's punctuation cannot give its style away.
    """

    def __init__(self, bert: PreTrainedModel, tokenizer: Tokenizer, styles: Sequence[str]) -> None:
        super().__init__()
        self.bert, self.tokenizer, self.styles = bert, tokenizer, list(styles)

    @classmethod
    def pretrained(cls, name: str, styles: Sequence[str]) -> "BertJudge":
        """The published encoder under a fresh output layer."""

        def load(name: str, **hub: Any) -> "BertJudge":
            bert = load_whole(
                AutoModelForSequenceClassification,
                name,
                _OUTPUT_LAYERS.search,
                id2label=dict(enumerate(styles)),
                ignore_mismatched_sizes=True,
                **hub,
            )
            wrapper = load_tokenizer(name, **hub)
            if len(wrapper) <= len(wrapper.all_special_tokens):
                raise LookupError("its vocabulary is missing")  # transformers makes an empty one up
            tokenizer = wrapper.backend_tokenizer
            tokenizer.enable_truncation(BERT_TOKENS)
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
        mask = torch.tensor([row.attention_mask for row in encoded], device=self.bert.device)
        return self.bert(input_ids=tokens, attention_mask=mask).logits.float()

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
    """Writes a folder that says why there is no judge, since DVC needs the stage's output."""
    write_text(folder / NO_JUDGE, reason + "\n")


class Relevance:
    """How well a caption fits its photo: the cosine of SigLIP's vectors for the two."""

    def __init__(
        self, name: str, files: Mapping[str, Path], device: Device, prompt: str = ""
    ) -> None:
        """`files` says where each photo is. The `prompt` goes before each text."""
        keep_freed_memory()
        self.files, self.device, self.prompt = files, find_device(device), prompt
        self.dtype = compute_dtype("auto", self.device)
        self.processor = from_hub(name, RELEVANCE_KEY, AutoProcessor.from_pretrained)
        network = from_hub(name, RELEVANCE_KEY, partial(load_whole, AutoModel, dtype=self.dtype))
        self.network: Any = network.eval().to(self.device)

    def __call__(self, photos: Sequence[str], texts: Sequence[str]) -> np.ndarray:
        """The cosine for each photo and text. Every distinct photo and text is encoded once."""
        if not set(photos) <= self.files.keys():
            raise UnavailableError("there are no photos")
        of_photos = self._vectors(self._of_photos, photos, "photos")
        texts = [detokenize(f"{self.prompt} {text}").lower().rstrip(".") for text in texts]
        of_texts = self._vectors(self._of_texts, texts, "texts")
        return F.cosine_similarity(of_photos, of_texts, dim=1).double().numpy()

    @torch.inference_mode()
    def _vectors(self, encode: Any, names: Sequence[str], unit: str) -> Tensor:
        distinct, rows = np.unique(names, return_inverse=True)
        batches = track(
            in_batches(distinct.tolist(), RELEVANCE_BATCH), f"relevance: {unit}", "batches"
        )
        with autocast(self.device, self.dtype):
            return torch.cat([encode(batch).float().cpu() for batch in batches])[rows]

    def _of_photos(self, photos: Sequence[str]) -> Tensor:
        try:
            images = [middle(open_media(self.files[photo])) for photo in photos]
        except InputError as error:
            raise UnavailableError("the photos are not on this machine") from error
        inputs = self.processor(images=images, return_tensors="pt").to(self.device)
        return self.network.get_image_features(**inputs).pooler_output

    def _of_texts(self, texts: Sequence[str]) -> Tensor:
        """Pads the texts to the full length, since SigLIP was trained so."""
        inputs = self.processor(
            text=list(texts), padding="max_length", truncation=True, return_tensors="pt"
        )
        return self.network.get_text_features(**inputs.to(self.device)).pooler_output


class Sense:
    """How likely a caption is to make sense: the logistic function of `4 + L - 2 R`.

    `L` is its weighted mean log-probability under a language model, and `R` is 1 if it repeats a
    content word.
    """

    def __init__(self, name: str, device: Device) -> None:
        keep_freed_memory()
        self.device = find_device(device)
        load = partial(load_whole, AutoModelForCausalLM, dtype=compute_dtype("auto", self.device))
        self.tokenizer = from_hub(name, SENSE_KEY, load_tokenizer)
        self.network: Any = from_hub(name, SENSE_KEY, load).eval().to(self.device)
        if any(kind.endswith("ForMaskedLM") for kind in self.network.config.architectures or ()):
            raise StylecapError(
                f"{SENSE_KEY}: `{name}` is a masked language model. Name a causal one."
            )

    def __call__(self, sentences: Sentences) -> np.ndarray:
        """Scores from 0 to 1. Only bare words are read, so no system gains by its punctuation."""
        texts = [f" {join_words(words).capitalize()}." for words in sentences]
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        found: dict[str, float] = {}
        for batch in track(in_batches(distinct, SENSE_BATCH), "sense", "batches"):
            found.update(zip(batch, self._log_probability(batch), strict=True))
        repeats = np.array(list(map(has_repeat, sentences)))
        log_odds = np.array([found[text] for text in texts]) - REPEAT_PENALTY * repeats - EVEN_ODDS
        return np.array(list(map(bool, sentences))) / (1 + np.exp(-log_odds))

    @torch.inference_mode()
    def _log_probability(self, texts: Sequence[str]) -> list[float]:
        """The mean over each text's tokens, where the n-th counts n times.

        An opening is unlikely whatever it says. Nonsense shows in what follows from it.
        """
        *prompt, start = self.tokenizer.encode(PROMPT)
        ids = self.tokenizer(list(texts), add_special_tokens=False).input_ids
        tokens, targets, mask = teacher_forcing(
            [own[:MAX_TOKENS] for own in ids], start, self.device
        )
        read = torch.cat([tokens.new_tensor(prompt).expand(len(tokens), -1), tokens], dim=1)
        logits = self.network(read, use_cache=False).logits[:, len(prompt) :]
        losses = F.cross_entropy(logits.flatten(0, 1).float(), targets.flatten(), reduction="none")
        weights = mask.cumsum(dim=1) * mask
        return (-(losses.view_as(mask) * weights).sum(dim=1) / weights.sum(dim=1)).tolist()
