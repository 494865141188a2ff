"""Git holds no trained weights, so a stored model's tensors are seeded draws of the same shapes."""

from zlib import crc32

import numpy as np
from safetensors.numpy import load_file, save_file


def weight_files(folder):
    return [*folder.rglob("model.safetensors"), *folder.rglob("classifier.safetensors")]


def drawn(name, like):
    # RandomState's stream, unlike Generator's, is the same in every NumPy.
    return np.random.RandomState(crc32(name.encode())).uniform(-1, 1, like.shape).astype(like.dtype)


def redraw(folder):
    for file in weight_files(folder):
        save_file({name: drawn(name, like) for name, like in load_file(file).items()}, file)
