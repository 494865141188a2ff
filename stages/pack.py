"""Finishes a model: its trained network, with the settings by which it writes."""

from stages import run_stage
from stylecap import paths
from stylecap.config import Params
from stylecap.packing import pack_model
from stylecap.store.manifest import read_captions, read_photos
from stylecap.store.models import VOICE, read_config


def saco(params: Params) -> None:
    from stylecap.saco.index import read_added, read_left_out

    pack_model(
        paths.weights("saco", "finetune"),
        paths.model("saco"),
        params.generate.saco,
        read_captions(paths.CAPTIONS) + read_added(paths.INDEX_ROWS),
        paths.CLASSIFIERS,
        grids=paths.GRIDS,
        left_out=read_left_out(paths.INDEX_ROWS),
        photos=read_photos(paths.PHOTOS),
        made_with={"data": params.data, "objects": params.objects, "index": params.index},
    )


def memcap(params: Params) -> None:
    trained, settings = paths.weights("memcap", "finetune"), params.generate.memcap
    made_with = {"data": params.data, "describe": params.describe, "decompose": params.decompose}
    made_with |= {"memcap": params.memcap}
    if read_config(trained)["method"] == VOICE:  # a pretrained writer chooses among its `drafts`
        settings = settings.model_copy(update={"ranking": None, "selection": None})
    else:
        made_with |= {"parse": params.parse, "image_graphs": params.image_graphs}
    pack_model(
        trained,
        paths.model("memcap"),
        settings,
        read_captions(paths.CAPTIONS),
        paths.CLASSIFIERS,
        photos=read_photos(paths.PHOTOS),
        made_with=made_with,
    )


def baseline(params: Params, method: str) -> None:
    pack_model(
        paths.weights(method, "finetune"),
        paths.model(method),
        params.generate.baseline,
        read_captions(paths.CAPTIONS),
        paths.CLASSIFIERS,
        photos=read_photos(paths.PHOTOS),
        made_with={"data": params.data},
    )


if __name__ == "__main__":
    run_stage(saco, memcap, baseline)
