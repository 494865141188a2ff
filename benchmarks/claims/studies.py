"""studies.yaml: each study's arms, and the claims that compare two of them."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from ruamel.yaml import YAML

from stylecap.config import Settings

HERE = Path(__file__).parent
RESULTS = HERE.parent / "results/claims"


class Arm(Settings):
    title: str
    settings: dict[str, Any] = Field(default_factory=dict)  # by dotted key
    method: Literal["saco", "memcap", "updown"] = "saco"
    after: str | None = None  # the arm whose run it goes on from; None is the workspace
    keeps: list[str] = Field(default_factory=list)  # the stages that it does not run again
    averaged_memory: bool = False


class Claim(Settings):
    says: str
    arm: str
    against: str
    figure: str = "cider"
    rewarded: bool = False  # whether training optimised this figure
    paper: list[float] | None = None  # the paper's figure for `arm`, and then for `against`

    @property
    def key(self) -> str:
        return f"{self.arm} - {self.against}: {self.figure}"


class Study(Settings):
    seeds: list[int]
    settings: dict[str, Any]
    figures: list[str]  # those that its table of arms shows
    arms: dict[str, Arm]
    claims: list[Claim]


def read_studies() -> dict[str, Study]:
    studies = YAML(typ="safe", pure=True).load(HERE / "studies.yaml")
    return {name: Study(**study) for name, study in studies.items()}
