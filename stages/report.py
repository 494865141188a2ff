"""Writes one HTML page about every method that is switched on."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.store.manifest import read_captions, read_photos
from stylecap.ui.report.columns import tuned_against
from stylecap.ui.report.page import write_report
from stylecap.ui.report.parts import read_parts


def main(params: Params) -> None:
    methods = params.methods
    models = [*methods.saco, *methods.memcap, *methods.baselines]
    sections = {
        "features": params.features,
        "describe": params.describe,
        "updown": params.updown,
        "memcap": params.memcap,
        "saco_finetune": params.saco_finetune,
        "memcap_finetune": params.memcap_finetune,
        "baseline_finetune": params.baseline_finetune,
        "generate": params.generate,
    }
    settings = {name: section.model_dump() for name, section in sections.items()}
    parts = read_parts(Path("reports/parts"), models)
    for model, part in zip(models, parts, strict=True):
        part["tuned"] = tuned_against(model, settings)
    photos = read_photos(Path("data/prepared/images.jsonl"))
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    write_report(Path("reports/index.html"), parts, photos, captions, Path(params.data.root))


if __name__ == "__main__":
    run_stage(main)
