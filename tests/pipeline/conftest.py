"""A user's own photos, trained offline in a workspace that an installed wheel made.

The files that use it run in the order of their names, and build on one another.
"""

import csv
import socket
import sys

import pytest

from stylecap.config import DemoSettings
from stylecap.data.demo.generate import draw_demo
from tests.pipeline.installing import HOSTILE_CAPTION, HOSTILE_NAME, HOSTILE_STYLE, install, run
from tests.toy import ROOT
from tests.workspace import Workspace


@pytest.fixture(scope="session")
def closed_port():
    """A proxy on this machine that refuses every connection, which is what being offline is."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """Built from the source distribution, so that both are tried."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def draw_photos(folder):
    """With markup, an escape and a formula in every file's name, one style and its captions."""
    draw_demo(DemoSettings(photos=24, seed=0), folder)
    with (folder / "captions.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for photo in list(folder.glob("images/*")):
        photo.rename(photo.with_name(HOSTILE_NAME + photo.name))
    for row in rows:
        row["image"] = row["image"].replace("images/", f"images/{HOSTILE_NAME}")
        if row["style"] == "gloomy":
            row["style"], row["caption"] = HOSTILE_STYLE, f"{row['caption']} {HOSTILE_CAPTION}"
    with (folder / "captions.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)


@pytest.fixture(scope="session")
def own(tmp_path_factory, closed_port, wheel):
    folder = tmp_path_factory.mktemp("own")
    caches = {"STYLECAP_CACHE": str(folder / "cache"), "HF_HUB_CACHE": str(folder / "hub")}
    own = Workspace(folder / "clone", install(wheel, folder / "environment"), **caches)
    draw_photos(folder / "my photos")
    own.run(f"stylecap use tiny --data '{folder}/my photos/captions.csv'")
    phases = ("saco_train", "updown", "memcap_pretrain", "memcap_train", "baseline_train")
    own.set(methods={"baselines": ["showtell"]}, evaluate={"metrics": ["cider", "cls_bert"]})
    own.set(**{phase: {"epochs": 2} for phase in phases}, objects={"size": 128})
    # Nothing is left to chance, so that several processes can be held to the same result.
    own.set(saco={"negatives": "sampled", "network": {"dropout": 0.0, "cell_dropout": 0.0}})
    own.set(training={"precision": "fp32"}, generate={"saco": {"batch_size": 5}})
    source = own.folder / "pipeline/stylecap/train/run.py"
    assert "seconds: float = 60" in source.read_text()
    source.write_text(source.read_text().replace("seconds: float = 60", "seconds: float = 0.2"))

    online = own.environment
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), closed_port)
    offline = online | proxies | {k.upper(): v for k, v in proxies.items()}
    own.environment = offline = offline | {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
    refused = own.run("dvc repro features", fails=True)
    assert "features.backbone: cannot load `resnet50.a1_in1k`" in refused
    own.environment = online
    own.run("stylecap fetch models")
    own.environment = offline
    assert "\x1b[2J" not in own.run("dvc repro")
    return own
