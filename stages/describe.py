"""Has a pretrained captioner describe each photo."""

from pathlib import Path

from stages import run_stage, skip
from stylecap import distributed, paths
from stylecap.config import Params
from stylecap.store.manifest import read_photos, write_descriptions


def main(params: Params) -> None:
    photos, out = read_photos(paths.PHOTOS), paths.DESCRIPTIONS
    if not params.describe.as_factual:
        photos = [p for p in photos if params.methods.memcap and p.split == params.generate.split]
    if not (params.describe.model and photos):
        skip("No photo needs a description, or `describe.model` is not set.", out)
        return
    from stylecap.vision.descriptions import describe_photos  # torch is slow to import

    root = Path(params.data.root)
    texts = describe_photos(photos, root, params.describe, params.device, params.data.language)
    if distributed.is_main_process():
        write_descriptions(out, photos, texts, params.describe.as_factual)


if __name__ == "__main__":
    run_stage(main, multiprocess=True)
