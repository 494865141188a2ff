"""Finishes MemCap: the trained network, with how it is to write."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.packing import pack_model
from stylecap.store.manifest import read_captions, read_photos
from stylecap.store.models import VOICE, read_config


def main(params: Params) -> None:
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    trained, out = Path("models/memcap_finetune"), Path("models/memcap")
    photos = read_photos(Path("data/prepared/images.jsonl"))
    classifiers = Path("models/classifiers")
    settings = params.generate.memcap
    made_with = {"data": params.data, "describe": params.describe, "decompose": params.decompose}
    made_with |= {"memcap": params.memcap}
    if read_config(trained)["method"] == VOICE:  # which chooses among its own `drafts`
        settings = settings.model_copy(update={"ranking": None, "selection": None})
    else:
        made_with |= {"parse": params.parse, "image_graphs": params.image_graphs}
    pack_model(trained, out, settings, captions, classifiers, photos=photos, made_with=made_with)


if __name__ == "__main__":
    run_stage(main)
