"""Captions the held-out photos with MemCap, from their scene graphs."""

from collections.abc import Sequence
from pathlib import Path

from stages import Params, run_stage
from stylecap.decoding.beam import write_captions
from stylecap.decoding.decoder import Decoder
from stylecap.hardware import find_device
from stylecap.memcap.network import Memcap
from stylecap.store.manifest import read_captions, read_photos
from stylecap.store.results import Request, requests_for, write_results
from stylecap.text.graphs.graph import read_graphs


def main(params: Params) -> None:
    network = Memcap.load(Path("models/memcap")).to(find_device(params.device))
    graphs = read_graphs(Path("data/graphs/images.jsonl"))
    photos = read_photos(Path("data/prepared/images.jsonl"))
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    requests = requests_for(photos, captions, network.styles, params.generate.split)

    def read(some: Sequence[Request]) -> Decoder:
        return network.read([graphs[photo] for photo, _ in some], [style for _, style in some])

    written = write_captions(read, requests, params.generate.memcap)
    write_results(Path("reports/memcap/captions"), requests, written)


if __name__ == "__main__":
    run_stage(main)
