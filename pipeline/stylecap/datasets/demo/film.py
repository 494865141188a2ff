"""A drawn photo as a clip: the camera moves slowly across it."""

from pathlib import Path
from random import Random

import av
from PIL import Image

RATE, FRAMES = 8, 16
ROOM = 16  # pixels of the photo's side that a frame leaves out


def write_clip(photo: Image.Image, path: Path, rng: Random) -> None:
    side, top = photo.width - ROOM, rng.randint(0, ROOM)
    lefts = [round(ROOM * n / (FRAMES - 1)) for n in range(FRAMES)][:: rng.choice([1, -1])]
    with av.open(str(path), "w", format="mp4") as container:
        stream = container.add_stream("mpeg4", RATE)
        stream.width = stream.height = side
        stream.bit_rate, stream.thread_count = (
            400_000,
            1,
        )  # one thread gives the same bytes anywhere
        for left in lefts:
            view = photo.crop((left, top, left + side, top + side))
            container.mux(stream.encode(av.VideoFrame.from_image(view)))
        container.mux(stream.encode(None))
