"""Captions the held-out photos with MemCap, from their scene graphs."""

from functools import partial
from pathlib import Path

from stages import Params, run_stage
from stylecap import team
from stylecap.decoding.packing import read_writing
from stylecap.decoding.writer import Writer
from stylecap.hardware import find_device
from stylecap.memcap.network import Memcap
from stylecap.store.manifest import read_captions, read_photos
from stylecap.store.results import Request, requests_for, write_results
from stylecap.text.graphs.graph import read_graphs


def main(params: Params) -> None:
    model = Path("models/memcap")
    network = Memcap.load(model).to(find_device(params.device))
    graphs = read_graphs(Path("data/graphs/images.jsonl"))
    photos = read_photos(Path("data/prepared/images.jsonl"))
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    if photos:
        requests = requests_for(photos, captions, network.styles, params.generate.split)
    else:  # the graphs are those of held-out sentences
        requests = [Request(name, style) for name in graphs for style in network.styles]
    writer = Writer(*read_writing(model), writes_plainly=True)
    read = partial(network.read_photos, graphs=graphs)
    written = writer.write_all(read, requests, "generate.memcap")
    team.dismiss_helpers()
    write_results(Path("reports/memcap/captions"), requests, written)


if __name__ == "__main__":
    run_stage(main, shared=True)
