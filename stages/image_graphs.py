"""Parses each photo's description, Up-Down's or a pretrained captioner's, into its scene graph."""

from pathlib import Path

from stages import Params, fill_if_empty, run_stage
from stylecap import distributed
from stylecap.baselines.updown import FeatureReader, UpDown
from stylecap.config import for_language
from stylecap.hardware import find_device
from stylecap.memcap.describe import UpDownDescriber, placeholder_descriptions
from stylecap.memcap.graphs.parsing import load_parser, sentence_graphs
from stylecap.memcap.voice.pairs import read_pairs
from stylecap.store.manifest import (
    FACTUAL,
    Request,
    read_captions,
    read_descriptions,
    read_photos,
    write_results,
)
from stylecap.text.scene_graph import write_graphs


def main(params: Params) -> None:
    photos = [photo.id for photo in read_photos(Path("data/prepared/images.jsonl"))]
    if not photos:
        plain = placeholder_descriptions(read_captions(Path("data/prepared/captions.jsonl")))
    elif not (plain := read_descriptions(Path("data/descriptions"))):
        visuals = FeatureReader(Path(f"data/{params.updown.reads}"), params.updown.reads)
        updown = UpDown.load(Path("models/updown")).to(find_device(params.device))
        written = UpDownDescriber(updown, params.image_graphs)(photos, visuals.read)
        plain = dict(zip(photos, written, strict=True))
    distributed.shutdown()
    if not distributed.is_main_process():
        return
    texts, requests = list(plain.values()), [Request(photo, FACTUAL) for photo in plain]
    graphs = {}
    if not read_pairs(Path("data/pairs/pairs.jsonl")):  # a pretrained writer reads the text itself
        parse = for_language(params.parse, params.data.language)
        parser = load_parser(parse, str(find_device(params.device)))
        graphs = dict(zip(plain, sentence_graphs(parser, texts), strict=True))
    write_results(Path("reports/unstyled/captions"), requests, texts)
    write_graphs(out := Path("data/graphs/images.jsonl"), graphs)
    fill_if_empty(out)


if __name__ == "__main__":
    run_stage(main, shared=True)
