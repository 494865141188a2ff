"""Writes one HTML page about every method that is switched on."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.report.page import write_report
from stylecap.report.parts import read_parts
from stylecap.store.manifest import read_captions, read_photos


def main(params: Params) -> None:
    methods = params.methods
    parts = read_parts(Path("reports/parts"), [*methods.saco, *methods.memcap, *methods.baselines])
    photos = read_photos(Path("data/prepared/images.jsonl"))
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    write_report(Path("reports/index.html"), parts, photos, captions, Path(params.data.root))


if __name__ == "__main__":
    run_stage(main)
