"""A voice as a model: its memory, the pretrained models that read it, and its folder."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F
from transformers import AutoModel, AutoModelForSequenceClassification

from stylecap.batching import in_batches
from stylecap.config import WriterSettings
from stylecap.errors import StylecapError
from stylecap.hub import from_hub, load_tokenizer, load_whole
from stylecap.lm.completion import Completer
from stylecap.lm.pretrained import Base
from stylecap.memcap.voice.memory import Memory, balanced
from stylecap.memcap.voice.pairs import Pair, asked, few_shot
from stylecap.store.files import write_text
from stylecap.store.models import (
    ADAPTER,
    CARD,
    CHECKER,
    DECODER,
    EMBEDDER,
    VOICE,
    add_checksums,
    read_config,
    write_config,
)

KEY = "memcap.writer.model"
MEMORY = "memory"
HEADING = "Each plain photo caption is rewritten in the same distinctive voice, with its facts.\n\n"
BATCH, MAX_TOKENS = 32, 128  # of the two encoders

log = logging.getLogger(__name__)


class _Encoder:
    """A small pretrained text encoder, with its tokenizer."""

    def __init__(self, name: str, key: str, load: Any, device: torch.device) -> None:
        tokenizer = partial(load_tokenizer, split_special_tokens=True)
        self.tokenizer, self.device = from_hub(name, key, tokenizer), device
        self.network: Any = from_hub(name, key, load).eval().to(device)

    def save(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder)
        self.network.save_pretrained(folder)

    def _tokens(self, *texts: Sequence[str]) -> Any:
        options = {"padding": True, "truncation": True, "max_length": MAX_TOKENS}
        return self.tokenizer(*map(list, texts), return_tensors="pt", **options).to(self.device)


class Embedder(_Encoder):
    """Embeds a plain sentence as the mean of its tokens' states, at unit length."""

    def __init__(self, name: str, device: torch.device) -> None:
        load = partial(load_whole, AutoModel, fresh=lambda key: key.startswith("pooler."))
        super().__init__(name, "memcap.writer.embedder", load, device)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = []
        for batch in in_batches(texts, BATCH):
            tokens = self._tokens(batch)
            states = self.network(**tokens).last_hidden_state.float()
            vectors.append(F.normalize((states * tokens.attention_mask[..., None]).sum(dim=1)))
        return torch.cat(vectors).cpu().numpy()


class Checker(_Encoder):
    """Checks a caption against its plain sentence, by natural language inference."""

    def __init__(self, name: str, device: torch.device) -> None:
        key, load = "memcap.writer.checker", partial(load_whole, AutoModelForSequenceClassification)
        super().__init__(name, key, load, device)
        labels = {label.lower(): n for n, label in self.network.config.id2label.items()}
        if "entailment" not in labels:
            raise StylecapError(f"{key}: `{name}` has no label `entailment`: name an NLI model")
        self._entailment = labels["entailment"]

    @torch.inference_mode()
    def __call__(self, captions: Sequence[str], contents: Sequence[str]) -> list[float]:
        """The probability that each caption entails its content: keeps it, and does not deny it."""
        found: list[float] = []
        for batch in zip(in_batches(captions, BATCH), in_batches(contents, BATCH), strict=True):
            logits = self.network(**self._tokens(*batch)).logits.float()
            found += logits.softmax(dim=1)[:, self._entailment].tolist()
        return found


@dataclass
class Voice:
    """One style or several. Each pretrained model is loaded when it is first needed."""

    settings: WriterSettings
    base: Base
    memory: Memory
    device: torch.device
    adapter: Path | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)  # held while it writes

    @classmethod
    def of(cls, pairs: Sequence[Pair], settings: WriterSettings, device: torch.device) -> "Voice":
        kept = balanced(pairs, settings.max_share) if settings.max_share else sorted(pairs)
        if len(kept) < len(pairs):
            log.info("`memcap.writer.max_share` keeps %d of %d lines", len(kept), len(pairs))
        embedder = Embedder(settings.embedder, device)
        memory = Memory(kept, embedder([pair.content for pair in kept]))
        voice = cls(settings, Base.pinned(settings.model, KEY), memory, device)
        voice.embedder = embedder
        return voice

    @property
    def styles(self) -> list[str]:
        return list(self.memory.rows)

    @cached_property
    def completer(self) -> Completer:
        return Completer(self.base, self.settings.precision, self.device, self.adapter)

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.settings.embedder, self.device)

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.settings.checker, self.device)

    def recall(self, style: str, content: str, count: int) -> list[tuple[Pair, float]]:
        (query,) = self.embedder([content])
        return self.memory.nearest(style, query, count)

    def save(self, folder: Path) -> None:
        """Saves everything but the adapter, which training adds."""
        self.memory.save(folder / MEMORY)
        about = {"styles": self.styles, "writer": self.settings.model_dump()}
        write_text(folder / CARD, _card(self))
        write_config(folder, VOICE, about | {"revision": self.base.revision})
        add_checksums(folder)

    def save_pretrained(self, folder: Path) -> None:
        """Copies of the pretrained models, for an export."""
        for part, model in ((DECODER, "base"), (EMBEDDER, "embedder"), (CHECKER, "checker")):
            if not (folder / part).is_dir():
                getattr(self, model).save(folder / part)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "Voice":
        """An export's own copies of the pretrained models take the place of their names."""
        config: dict[str, Any] = read_config(folder, VOICE)
        copies = {"model": DECODER, "embedder": EMBEDDER, "checker": CHECKER}
        own = {key: str(folder / name) for key, name in copies.items() if (folder / name).is_dir()}
        settings = WriterSettings(**config["writer"] | own)
        base = Base(settings.model, None if "model" in own else config["revision"], KEY)
        adapter = folder / ADAPTER if settings.lora_rank else None
        return cls(settings, base, Memory.load(folder / MEMORY), device, adapter)


def prompt_for(style: str, examples: Sequence[Pair], content: str) -> str:
    """The examples in their order, and then the content that is to be put into their voice."""
    labels = "Plain", style.capitalize()
    shown = HEADING + few_shot(labels, [(pair.content, pair.line) for pair in examples])
    return shown + asked(labels, content)


def _card(voice: Voice) -> str:
    settings, counts = voice.settings, voice.memory.rows.items()
    lines = ", ".join(f"`{style}` ({len(rows):,} lines)" for style, rows in counts)
    card = f"""# MemCap with a pretrained writer

Made with stylecap. It writes as {lines}. A photo is described in a plain sentence, and
`{settings.model}` puts that into the voice, after reading the {settings.examples} nearest lines.

**`{MEMORY}/pairs.jsonl` holds the voice's own lines, word for word.** Whoever gets this folder can
read them.

```python
from stylecap import Captioner

Captioner.load("PATH/TO/THIS/FOLDER").caption("photo.jpg", {voice.styles[0]!r})
```
"""
    if not settings.lora_rank:
        return card
    prompt = prompt_for(voice.styles[0], [], "A dog is running on a beach.")
    return f"""{card}
The writer has a LoRA adapter, which opens without stylecap:

```python
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

base = {settings.model!r}  # an export has a copy in {DECODER}/
tokenizer = AutoTokenizer.from_pretrained(base)
model = AutoModelForCausalLM.from_pretrained(base)
model = PeftModel.from_pretrained(model, "PATH/TO/THIS/FOLDER/{ADAPTER}")
prompt = tokenizer({prompt!r}, return_tensors="pt")
written = model.generate(**prompt, max_new_tokens=40)[0, prompt.input_ids.shape[1] :]
print(tokenizer.decode(written).split("\\n")[0])
```
"""
