"""The style-aware visual encoder (Eq. 2-4): self-attention over a photo's cells and a style.

Beyond the paper: each photo's features are standardised, so that any backbone fits, and each layer
starts as the identity. `centred`, `cell_dropout` and `feature_dropout` are optional, and
`PrefixEncoder` serves a pretrained decoder that has no cross-attention.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.config import SacoNetworkSettings
from stylecap.lm.decoder import attention_weights


class StyleAwareEncoder(nn.Module):
    centre: Tensor | None  # the training photos' mean cell

    def __init__(self, settings: SacoNetworkSettings, feature_width: int, styles: int) -> None:
        super().__init__()
        self.style = nn.Embedding(styles, settings.width)
        self.project = mlp(feature_width, settings.width, settings.width)
        self.dropout, self.cell_dropout = nn.Dropout(settings.dropout), settings.cell_dropout
        self.feature_dropout = nn.Dropout1d(settings.feature_dropout)  # the same in every cell
        self.register_buffer("centre", torch.zeros(feature_width) if settings.centred else None)
        layers = [SelfAttention(settings) for _ in range(settings.encoder_layers)]
        self.layers = nn.Sequential(*layers, nn.LayerNorm(settings.width))

    def forward(self, grids: Tensor, photos: Tensor, styles: Tensor) -> Tensor:
        """[V^s; s^v] for pairs of a row of `grids` and a style: [pairs, cells + 1, width]."""
        if self.training and self.cell_dropout:
            grids = self.drop_cells(grids)
        return self.encode(grids, photos, styles)

    def encode(self, grids: Tensor, photos: Tensor, styles: Tensor) -> Tensor:
        visual = self.visual_features(grids)  # [photos, cells, width]
        visual = self.dropout(visual.index_select(0, photos))  # [pairs, cells, width]
        return self.attend(visual, self.style_embedding(styles))

    def style_embedding(self, styles: Tensor) -> Tensor:
        """Eq. 2: s, a linear map of the style's one-hot vector."""
        return self.style(styles)

    def visual_features(self, grids: Tensor) -> Tensor:
        """Eq. 3: V, an MLP of each cell's features."""
        grids = grids.float() if self.centre is None else grids.float() - self.centre
        # Backbones differ a hundredfold in scale, so each photo's features are standardised.
        return self.project(self.feature_dropout(F.layer_norm(grids, grids.shape[1:]).mT).mT)

    def attend(self, visual: Tensor, style: Tensor) -> Tensor:
        """Eq. 4: [V^s; s^v], by self-attention over [V; s]."""
        return self.layers(torch.cat([visual, style[:, None]], dim=1))

    def drop_cells(self, grids: Tensor) -> Tensor:
        """Leaves out a random share of each grid's cells, which saves time and regularises."""
        photos, cells, _ = grids.shape
        count = math.ceil((1 - self.cell_dropout) * cells)
        kept = torch.rand(photos, cells, device=grids.device).topk(count).indices
        return grids[torch.arange(photos, device=grids.device)[:, None], kept]


def pooled_visual(encoded: Tensor) -> Tensor:
    """Eq. 5's r, the mean of V^s: [pairs, width]."""
    return encoded[:, :-1].mean(dim=1)


def style_feature(encoded: Tensor) -> Tensor:
    """Eq. 4's s^v: [pairs, width]."""
    return encoded[:, -1]


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class SelfAttention(nn.Module):
    """A pre-norm transformer layer. It starts as the identity, which speeds early learning."""

    def __init__(self, settings: SacoNetworkSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = mlp(width, settings.feed_forward, width)
        self.dropout = nn.Dropout(settings.dropout)
        for weight in (*self.out.parameters(), *self.mlp[-1].parameters()):
            nn.init.zeros_(weight)

    def heads_of(self, x: Tensor) -> Tensor:
        """Queries, keys and values: [3, B, heads, T, d]."""
        qkv = self.qkv(self.attention_norm(x)).unflatten(2, (3, self.heads, -1))
        return qkv.permute(2, 0, 3, 1, 4)

    def forward(self, x: Tensor) -> Tensor:  # [B, T, width]
        query, key, value = self.heads_of(x)
        if x.is_cuda:
            attended = F.scaled_dot_product_attention(query, key, value)
        else:  # at 50 tokens in bfloat16, a CPU's fused kernel takes five times as long
            attended = attention_weights(query, key) @ value
        x = x + self.dropout(self.out(attended.transpose(1, 2).flatten(2)))
        return x + self.dropout(self.mlp(self.mlp_norm(x)))


class PrefixEncoder(StyleAwareEncoder):
    """Gives [V^s; s^v] as input embeddings of a language model, which reads them as a prefix.

    s^v starts as the embedding of the style's name. If the grid holds a vision-language model's
    `own_tokens`, V^s starts as those, so that the model can see the photo from the first step.
    """

    names: Tensor  # [styles, the language model's width]

    def __init__(
        self, settings: SacoNetworkSettings, feature_width: int, names: Tensor, own_tokens: bool
    ) -> None:
        super().__init__(settings, feature_width, len(names))
        self.register_buffer("names", names)
        self.out, self.own_tokens = nn.Linear(settings.width, names.shape[1]), own_tokens
        for weight in self.out.parameters() if own_tokens else ():
            nn.init.zeros_(weight)

    def drop_cells(self, grids: Tensor) -> Tensor:
        """Dropped cells become zeros, since a language model reads a prefix by its positions."""
        return grids * (torch.rand_like(grids[..., :1]) >= self.cell_dropout)

    def encode(self, grids: Tensor, photos: Tensor, styles: Tensor) -> Tensor:
        change = self.names.std() * self.out(super().encode(grids, photos, styles)).float()
        visual = (
            change[:, :-1] + grids.index_select(0, photos) if self.own_tokens else change[:, :-1]
        )
        return torch.cat([visual, change[:, -1:] + self.names[styles, None]], dim=1)
