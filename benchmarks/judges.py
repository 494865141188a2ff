"""How well `sense` and `relevance` agree with a blind reading, as areas under the ROC curve.

    python -m benchmarks.judges LABELS PHOTOS

LABELS has a JSON object on each line, with `system`, `photo`, `caption`, and the reader's `sense`
and `true`. The rows of the system `human` are left out. The models are those of params.yaml.
"""

import argparse
import json
from pathlib import Path

from sklearn.metrics import roc_auc_score

from stylecap.console import plain_errors
from stylecap.eval.judges import Relevance, Sense
from stylecap.store.params import load_params
from stylecap.text.words import scored_words


def agreement(labels: Path, photos: Path) -> dict[str, float]:
    params = load_params()
    rows = map(json.loads, labels.read_text(encoding="utf-8").splitlines())
    written = [row for row in rows if row["system"] != "human"]
    names, captions, makes_sense, is_true = (
        [row[key] for row in written] for key in ("photo", "caption", "sense", "true")
    )
    sense = Sense(params.evaluate.sense_model, params.device)(list(map(scored_words, captions)))
    files = {name: photos / name for name in names}
    model, prompt = params.evaluate.relevance_model, params.evaluate.relevance_prompt
    relevance = Relevance(model, files, params.device, prompt)(names, captions)
    return {
        "captions": len(written),
        "sense": round(roc_auc_score(makes_sense, sense), 3),
        "relevance": round(roc_auc_score(is_true, relevance), 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("photos", type=Path, help="the folder that holds them")
    args = parser.parse_args()
    with plain_errors():
        print(json.dumps(agreement(args.labels, args.photos)))


if __name__ == "__main__":
    main()
