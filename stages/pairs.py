"""Has a language model write each stylized line's plain content, for MemCap's pretrained writer."""

from functools import partial

from stages import fill_if_empty, run_stage
from stylecap import paths
from stylecap.config import Params
from stylecap.memcap.voice.pairs import write_pairs
from stylecap.store.manifest import read_captions


def main(params: Params) -> None:
    out, settings = paths.PAIRS, params.decompose
    if not settings.model:  # later stages see no pairs, and follow the paper
        write_pairs(out, [])
        fill_if_empty(out)
        return
    # These import torch, which is slow.
    from stylecap.hardware import find_device, keep_freed_memory
    from stylecap.lm.completion import Completer
    from stylecap.lm.pretrained import Base
    from stylecap.memcap.voice.decompose import KEY, decompose, lines_by_style

    keep_freed_memory()
    captions = read_captions(paths.CAPTIONS)
    lines = lines_by_style(captions, params.memcap.styles, settings.max_lines)
    base, device = Base.pinned(settings.model, KEY), find_device(params.device)
    write_pairs(out, decompose(lines, base, partial(Completer, base, "int8", device), device.type))


if __name__ == "__main__":
    run_stage(main)
