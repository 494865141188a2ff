"""Draws the demo data set."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.data.demo.generate import draw_demo


def main(params: Params) -> None:
    draw_demo(params.demo, Path("data/demo"), params.data.language, params.data.media)


if __name__ == "__main__":
    run_stage(main)
