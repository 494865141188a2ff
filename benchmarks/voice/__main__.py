"""Learns SentiCap's voices as a user would, scores them, and writes results/senticap-voice/.

    python -m benchmarks.voice DATA SCRATCH

DATA holds senticap/, coco_sample/ and flickr30k/sample/. SCRATCH gets a workspace for each amount
of text; what is finished there is not run again.
"""

import argparse
import resource
import subprocess
from pathlib import Path

from benchmarks import results_page
from benchmarks.speed import RESULTS, hardware
from benchmarks.voice.folder import VOICES, lay_out
from benchmarks.voice.prompting import ASKED, PROMPTS, prompted
from benchmarks.voice.scoring import Scorer, Written
from stylecap import paths
from stylecap.store.files import read_json, write_json, write_text
from stylecap.store.manifest import FACTUAL, read_photos, read_results
from stylecap.store.params import load_params
from stylecap.ui.cli.overlay import ParamsFile

ROW = RESULTS.with_name("senticap-voice")
AMOUNTS = {"ours": None, "ours, 1,000 sentences": 1000, "ours, 200 sentences": 200}


def train(data: Path, scratch: Path, sentences: int | None) -> Path:
    """Leaves the CPU minutes of `dvc repro`, the photos' descriptions aside, in the workspace."""
    folder, workspace = (scratch / f"{kind}-{sentences or 'all'}" for kind in ("text", "workspace"))
    if not workspace.exists():
        lay_out(data, folder, sentences)
        subprocess.run(["stylecap", "init", workspace], check=True)
        subprocess.run(
            ["stylecap", "use", "voice-lstm", "--data", folder], cwd=workspace, check=True
        )
    if not (workspace / "minutes.json").exists():
        subprocess.run(["dvc", "repro", "describe"], cwd=workspace, check=True)
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        targets = ["generate_memcap"] if sentences else []
        subprocess.run(["dvc", "repro", *targets], cwd=workspace, check=True)
        spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
        write_json(workspace / "minutes.json", round(spent / 60, 1))
    return workspace


def baselines(workspace: Path) -> dict[str, Written]:
    params = load_params(workspace / paths.PARAMS)
    photos = [p for p in read_photos(workspace / paths.PHOTOS) if p.split == "test"]
    plain = read_results(workspace / paths.UNSTYLED)
    found: dict[str, Written] = {
        "unstyled": {p.id: dict.fromkeys(VOICES, plain[p.id][FACTUAL]) for p in photos}
    }
    answers = prompted(photos, Path(params.data.root), params.describe)
    for number in range(len(PROMPTS)):
        found[f"prompt {number + 1}"] = {
            photo.id: dict(zip(VOICES, own[number * len(VOICES) :], strict=False))
            for photo, own in zip(photos, answers, strict=True)
        }
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    args = parser.parse_args()
    runs = {name: train(args.data, args.scratch.resolve(), n) for name, n in AMOUNTS.items()}
    systems: dict[str, Written] = {
        name: read_results(workspace / paths.generated("memcap"))
        for name, workspace in runs.items()
    }
    systems |= baselines(runs["ours"])
    scores = Scorer(runs["ours"], "test")(systems)
    best = max(
        (name for name in scores if name.startswith("prompt")), key=lambda n: scores[n]["cls"]
    )
    headline = {
        "cider": scores["ours"]["cider"],
        "cls": scores["ours"]["cls"],
        "unstyled_cider": scores["unstyled"]["cider"],
        "prompted_cls": scores[best]["cls"],
        "prompted_cider": scores[best]["cider"],
        "best_prompt": best,
        "photos": len(systems["unstyled"]),
    }
    write_json(ROW / "metrics.json", headline | {"systems": scores})
    write_json(ROW / "captions.json", systems)
    write_json(ROW / "prompts.json", ASKED)
    params = ParamsFile(runs["ours"] / paths.PARAMS)
    params.overlay({"data": {"root": "DATA"}})
    write_text(ROW / paths.PARAMS, params.text())
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROW, text=True).strip()
    minutes = read_json(runs["ours"] / "minutes.json")
    write_json(ROW / "run.json", {"commit": commit, "minutes": minutes, "hardware": hardware()})
    results_page.main()


if __name__ == "__main__":
    main()
