"""Style strength: classifier-free guidance (Ho and Salimans, 2022), away from the factual style."""

from torch import Tensor

from stylecap.decoding.decoder import Cursor, Decoder


class Guided:
    """Scores a token by `styled + strength * (styled - plain)`: 0 is styled, and -1 is plain.

    Logits serve for log-probabilities, since they differ by a constant in each row.
    """

    def __init__(self, styled: Decoder, plain: Decoder, strength: float) -> None:
        self.styled, self.plain, self.strength = styled, plain, strength
        self.vocabulary, self.device = styled.vocabulary, styled.device

    def __len__(self) -> int:
        return len(self.styled)

    def cursor(self) -> "_Cursors":
        return _Cursors(self.styled.cursor(), self.plain.cursor(), self.strength)

    def logits(self, inputs: Tensor, tokens: Tensor, real: Tensor) -> Tensor:
        styled, plain = (each.logits(inputs, tokens, real) for each in (self.styled, self.plain))
        return styled.float().lerp(plain.float(), -self.strength)


class _Cursors:
    def __init__(self, styled: Cursor, plain: Cursor, strength: float) -> None:
        self.styled, self.plain, self.strength = styled, plain, strength

    def step(self, tokens: Tensor) -> Tensor:
        plain = self.plain.step(tokens).float()
        return self.styled.step(tokens).float().lerp_(plain, -self.strength)

    def keep(self, rows: Tensor) -> None:
        self.styled.keep(rows)
        self.plain.keep(rows)
