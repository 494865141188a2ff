"""Has Up-Down describe every photo, and parses that into the photo's scene graph."""

from pathlib import Path

from stages import Params, run_stage
from stylecap import team
from stylecap.hardware import find_device
from stylecap.memcap.photo_reader import PhotoReader
from stylecap.store.manifest import FACTUAL, read_photos
from stylecap.store.results import Request, write_results
from stylecap.text.graphs.graph import write_graphs
from stylecap.updown.network import UpDown
from stylecap.updown.visuals import Visuals


def main(params: Params) -> None:
    photos = [photo.id for photo in read_photos(Path("data/prepared/images.jsonl"))]
    visuals = Visuals(Path(f"data/{params.updown.reads}"), params.updown.reads)
    updown = UpDown.load(Path("models/updown")).to(find_device(params.device))
    captions, graphs = PhotoReader(updown, params.parse, params.image_graphs)(photos, visuals.read)
    team.dismiss_helpers()
    write_results(Path("reports/updown/captions"), [Request(p, FACTUAL) for p in photos], captions)
    write_graphs(Path("data/graphs/images.jsonl"), dict(zip(photos, graphs, strict=True)))


if __name__ == "__main__":
    run_stage(main, shared=True)
