"""Clips whose every frame tells its own number."""

from fractions import Fraction

import av
import numpy as np

WIDTH, HEIGHT = 64, 48


def write_clip(path, frames=40, rate=10, codec="mpeg4", gop=12, options=None, **stream_settings):
    """Frame n is grey of level 6n, with noise along its bottom and a red top left corner."""
    rng = np.random.default_rng(0)
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, Fraction(rate))
        stream.width, stream.height, stream.gop_size = WIDTH, HEIGHT, gop
        stream.bit_rate = 200_000
        if turn := stream_settings.pop("turn", None):
            stream.set_display_rotation(**turn)
        start = stream_settings.pop("start", 0)
        for name, value in stream_settings.items():
            setattr(stream.codec_context, name, value)
        for n in range(frames):
            pixels = np.full((HEIGHT, WIDTH, 3), 6 * n % 256, np.uint8)
            pixels[:16, :16], pixels[40:] = (255, 0, 0), rng.integers(256, size=(8, WIDTH, 3))
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = start * rate + n
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def number_of(frame):
    return round(np.asarray(frame)[20:28, 24:40].mean() / 6)


def write_sound(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", 8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux([*stream.encode(silence), *stream.encode(None)])
    return path
