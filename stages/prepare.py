"""Reads the data sets into one manifest."""

from stages import run_stage
from stylecap import paths
from stylecap.config import Params
from stylecap.data.prepare import prepare_data


def main(params: Params) -> None:
    prepare_data(params.data, paths.PREPARED)


if __name__ == "__main__":
    run_stage(main)
