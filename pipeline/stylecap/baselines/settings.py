"""The settings of the baselines."""

from typing import Literal

from stylecap.settings import Settings
from stylecap.updown.settings import LstmSettings

Kind = Literal["showtell", "showatttell", "updown"]


class BaselineSettings(Settings):
    network: LstmSettings
