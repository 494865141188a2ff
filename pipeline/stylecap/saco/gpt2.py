"""The generator (Eq. 6, 7): transformers' GPT-2, reading the encoder by cross-attention."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F
from transformers import GPT2Config, GPT2Model

from stylecap.lm.pretrained import Base, add_lora
from stylecap.saco.cursor import Gpt2Cursor
from stylecap.saco.settings import SacoNetworkSettings
from stylecap.saco.word_prior import WordPrior
from stylecap.text.vocabulary import MAX_TOKENS, Vocabulary

GROUP_FROM = 64  # rows; with fewer, a second call costs more than the padding that it saves


def new_gpt2(settings: SacoNetworkSettings, vocabulary: Vocabulary) -> GPT2Model:
    config = GPT2Config(
        vocab_size=len(vocabulary),
        n_positions=MAX_TOKENS,
        n_embd=settings.width,
        n_layer=settings.decoder_layers,
        n_head=settings.heads,
        n_inner=settings.feed_forward,
        activation_function="gelu_pytorch_tanh",  # GPT-2's own function, as one operation
        initializer_range=settings.width**-0.5,  # at GPT-2's 0.02, a narrow one is slow to look
        resid_pdrop=settings.dropout,
        embd_pdrop=settings.dropout,
        attn_pdrop=0.0,
        add_cross_attention=True,
        bos_token_id=vocabulary.start,
        eos_token_id=vocabulary.end,
    )
    return GPT2Model(config)


def shaped_as(base: Base, settings: SacoNetworkSettings) -> SacoNetworkSettings:
    """The settings with a published GPT-2's size, which the encoder must share."""
    config = base.config
    shape = {"width": config.n_embd, "heads": config.n_head, "decoder_layers": config.n_layer}
    return settings.model_copy(update=shape | {"feed_forward": config.n_inner or 4 * config.n_embd})


def load_pretrained(gpt2: GPT2Model, base: Base, lora_rank: int | None = None) -> None:
    """Copies a published GPT-2 in. The cross-attention starts silent, so it writes as it did."""
    weights = base.network().transformer.state_dict()
    weights["wpe.weight"] = weights["wpe.weight"][:MAX_TOKENS]
    weights["wte.weight"] = weights["wte.weight"][: gpt2.config.vocab_size]
    gpt2.load_state_dict(gpt2.state_dict() | weights)
    if lora_rank:
        add_lora(gpt2, lora_rank, r"h\.\d+\.(attn|mlp)\.c_\w+", fan_in_fan_out=True)
    for block in gpt2.h:
        torch.nn.init.zeros_(block.crossattention.c_proj.weight)
        block.crossattention.requires_grad_()
        block.ln_cross_attn.requires_grad_()


class Gpt2Decoder:
    """GPT-2 with a batch of encoded photos to attend to."""

    def __init__(
        self,
        gpt2: GPT2Model,
        vocabulary: Vocabulary,
        memory: Tensor,
        exact_head: bool = False,
        prior: WordPrior | None = None,
        matches: Tensor | None = None,
    ) -> None:
        """A published GPT-2 needs `exact_head`: its logits lie where bfloat16 is too coarse."""
        self.gpt2, self.vocabulary, self.memory = gpt2, vocabulary, memory  # [inputs, 50, width]
        self.device, self.exact_head = memory.device, exact_head
        self.prior, self.matches = prior, matches  # [inputs, vocabulary]
        self.photos: Callable[[], NDArray[np.float32]] | None = None  # see `Seeing`

    def __len__(self) -> int:
        return len(self.memory)

    def states(self, inputs: Tensor, tokens: Tensor, real: Tensor) -> Tensor:
        """Eq. 6: [rows, T, width]. Padding comes last, where the causal mask hides it."""
        # As in the encoder, fused attention is the faster way only on a GPU.
        self.gpt2.config._attn_implementation = "sdpa" if tokens.is_cuda else "eager"
        lengths = real.sum(dim=1)
        groups, parts = _by_length(lengths), []
        for rows in groups:
            longest, memory = int(lengths[rows].max()), self.memory.index_select(0, inputs[rows])
            out = self.gpt2(tokens[rows, :longest], encoder_hidden_states=memory, use_cache=False)
            parts.append(F.pad(out.last_hidden_state, (0, 0, 0, tokens.shape[1] - longest)))
        return torch.cat(parts).index_select(0, torch.cat(groups).argsort())

    def head(self, states: Tensor, inputs: Tensor) -> Tensor:
        """Eq. 7, before the softmax, of `states` [rows, width] about `inputs` [rows].

        The head shares the embedding's weights.
        """
        if self.exact_head:
            with torch.autocast(self.device.type, enabled=False):
                return F.linear(states.float(), self.gpt2.wte.weight)
        logits = F.linear(states, self.gpt2.wte.weight)
        if self.prior is None or self.matches is None:
            return logits
        return self.prior(logits, states, self.matches.to(logits).index_select(0, inputs))

    def logits_of(self, states: Tensor, inputs: Tensor, real: Tensor) -> Tensor:
        """Of whole captions' `states` [rows, T, width], wherever `real` holds."""
        return self.head(states[real], inputs[:, None].expand_as(real)[real])

    def logits(self, inputs: Tensor, tokens: Tensor, real: Tensor) -> Tensor:
        return self.logits_of(self.states(inputs, tokens, real), inputs, real)

    def cursor(self) -> Gpt2Cursor:
        return Gpt2Cursor(self.gpt2, self.memory, self.head)


def _by_length(lengths: Tensor) -> tuple[Tensor, ...]:
    """The rows of the short half, the longest tenth and the rest, so that few are padded far."""
    count, order = len(lengths), lengths.argsort(stable=True)
    return order.tensor_split([count // 2, count * 9 // 10] if count >= GROUP_FROM else 1)
