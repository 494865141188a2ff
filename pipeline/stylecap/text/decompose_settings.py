"""The settings of the `decompose` stage."""

from pydantic import NonNegativeFloat

from stylecap.settings import Settings


class DecomposeSettings(Settings):
    margin: NonNegativeFloat  # in nats of surprise for each word that is cut
