"""Draws the demo data set."""

from stages import run_stage
from stylecap import paths
from stylecap.config import Params
from stylecap.data.demo.generate import draw_demo


def main(params: Params) -> None:
    draw_demo(params.demo, paths.DEMO, params.data.language, params.data.media)


if __name__ == "__main__":
    run_stage(main)
