"""Reads the data sets into one manifest."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.data.prepare import prepare_data


def main(params: Params) -> None:
    prepare_data(params.data, Path("data/prepared"))


if __name__ == "__main__":
    run_stage(main)
