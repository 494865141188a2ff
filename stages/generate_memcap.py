"""Captions the held-out photos with MemCap, from their scene graphs or their descriptions."""

from functools import partial
from pathlib import Path

from stages import Params, fill_if_empty, run_stage
from stylecap import distributed
from stylecap.decode.writer import Writer
from stylecap.hardware import find_device
from stylecap.memcap.model import Memcap
from stylecap.memcap.voice.pairs import write_recalled
from stylecap.packing import read_writing
from stylecap.store.manifest import (
    FACTUAL,
    Request,
    read_captions,
    read_photos,
    read_results,
    requests_for,
    write_results,
)
from stylecap.store.models import VOICE, read_config
from stylecap.text.scene_graph import read_graphs


def main(params: Params) -> None:
    model, device = Path("models/memcap"), find_device(params.device)
    config, recalled = read_config(model), []
    plain = {p: own[FACTUAL] for p, own in read_results(Path("reports/unstyled/captions")).items()}
    photos = read_photos(Path("data/prepared/images.jsonl"))
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    if photos:
        requests = requests_for(photos, captions, config["styles"], params.generate.split)
    else:  # the descriptions are held-out sentences
        requests = [Request(name, style) for name in plain for style in config["styles"]]
    if config["method"] == VOICE:
        from stylecap.memcap.voice.model import Voice  # only now: it brings in transformers
        from stylecap.memcap.voice.writer import VoiceWriter

        writer = VoiceWriter(read_writing(model)[0], Voice.load(model, device))
        written, recalled = writer.write_all(plain, requests), writer.recalled(plain, requests)
    else:
        graphs = read_graphs(Path("data/graphs/images.jsonl"))
        read = partial(Memcap.load(model).to(device).read_photos, graphs=graphs)
        lstms = Writer(*read_writing(model), writes_plainly=True)
        written = lstms.write_all(read, requests, "generate.memcap")
    distributed.shutdown()
    if not distributed.is_main_process():
        return
    write_results(Path("reports/memcap/captions"), requests, written)
    write_recalled(out := Path("reports/memcap/recalled.jsonl"), recalled)
    fill_if_empty(out)


if __name__ == "__main__":
    run_stage(main, shared=True)
