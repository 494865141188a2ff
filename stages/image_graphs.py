"""Parses each photo's description, Up-Down's or a pretrained captioner's, into its scene graph."""

from stages import fill_if_empty, run_stage
from stylecap import distributed, paths
from stylecap.baselines.updown import FeatureReader, UpDown
from stylecap.config import Params, for_language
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
    photos = [photo.id for photo in read_photos(paths.PHOTOS)]
    if not photos:
        plain = placeholder_descriptions(read_captions(paths.CAPTIONS))
    elif not (plain := read_descriptions(paths.DESCRIPTIONS)):
        visuals = FeatureReader(paths.updown_input(params.updown.reads), params.updown.reads)
        updown = UpDown.load(paths.UPDOWN).to(find_device(params.device))
        written = UpDownDescriber(updown, params.image_graphs)(photos, visuals.read)
        plain = dict(zip(photos, written, strict=True))
    distributed.shutdown()
    if not distributed.is_main_process():
        return
    texts, requests = list(plain.values()), [Request(photo, FACTUAL) for photo in plain]
    graphs = {}
    if not read_pairs(paths.PAIRS):  # a pretrained writer reads the text itself
        parse = for_language(params.parse, params.data.language)
        parser = load_parser(parse, str(find_device(params.device)))
        graphs = dict(zip(plain, sentence_graphs(parser, texts), strict=True))
    write_results(paths.UNSTYLED, requests, texts)
    write_graphs(paths.IMAGE_GRAPHS, graphs)
    fill_if_empty(paths.IMAGE_GRAPHS)


if __name__ == "__main__":
    run_stage(main, multiprocess=True)
