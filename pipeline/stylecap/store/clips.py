"""Decodes a few evenly spaced frames of a clip, upright, with one in memory at a time.

A clip counts as truncated if its last packet is incomplete, or its picture ends before the header
says. MPEG streams, Ogg and WMV state no length that can be trusted, so a truncated one may pass as
a shorter clip.
"""

import re
import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any, NamedTuple

import av
from PIL.Image import Image, Transpose

from stylecap.errors import InputError

FRAMES = 8
MAX_SECONDS = 600
MAX_FRAMES = 240 * MAX_SECONDS
MAX_PIXELS = 8192 * 4320
# By their demuxers. Playlists are not among them, since those would open other files and addresses.
CONTAINERS = "mov,matroska,avi,mpeg,mpegts,flv,asf,ogg"
DAMAGED = "the clip is truncated or damaged"
_UNCONVERTED_COLOURS, _UNSPECIFIED_COLOURS = (3, 8, 10), 2  # rare matrices that swscale refuses


class _Frame(NamedTuple):
    """What a packet tells without being decoded."""

    time: float
    group: int  # how many key frames have come, its own included


def read_frames(file: IO[bytes], path: Path) -> Iterator[Image]:
    """The frames that are on show in the middle of `FRAMES` equal spans. `path` is for errors.

    One pass lists the packets. A second decodes only from the key frame before each wanted one.
    """
    with _opened(file, path) as stream:
        frames = _listed(stream, path)
    wanted, size = _evenly_spaced(frames), None
    with _opened(file, path) as stream:
        for group, numbered in groupby(_grouped(stream), lambda pair: pair[0]):
            if group in wanted:
                packets = (packet for _, packet in numbered)
                for frame in _decoded(stream, packets, wanted.pop(group), path):
                    size = size or _shown_size(frame, stream)  # a stream may change its own
                    yield _as_viewed(frame, size)
            if not wanted:
                return


@contextmanager
def _opened(file: IO[bytes], path: Path) -> Iterator[Any]:
    """Yields the file's first video stream. A song's cover art does not count as one."""
    file.seek(0)
    options = {"format_whitelist": CONTAINERS}
    try:
        with av.open(file, "r", container_options=options, metadata_errors="ignore") as container:
            cover = av.stream.Disposition.attached_pic
            videos = [
                stream for stream in container.streams.video if cover not in stream.disposition
            ]
            if not videos:
                raise InputError(path, "the clip has no video stream")
            if videos[0].codec_context is None:
                raise InputError(path, "the clip's codec is not one that FFmpeg decodes")
            if videos[0].width * videos[0].height > MAX_PIXELS:
                raise InputError(path, f"the clip's frames have over {MAX_PIXELS:,} pixels")
            yield videos[0]
    except (av.FFmpegError, OSError) as error:
        raise InputError(path, f"{DAMAGED}, or in no known format ({error.strerror})") from error


def _grouped(stream: Any) -> Iterator[tuple[int, Any]]:
    group = 0
    for packet in stream.container.demux(stream):
        if packet.size:
            group += packet.is_keyframe
            yield group, packet


def _listed(stream: Any, path: Path) -> list[_Frame]:
    """Lists the frames. A long clip is refused by its header, or else by its packets."""
    too_long = f"the clip is longer than {MAX_SECONDS // 60} minutes: cut it"
    stated = _stated_seconds(stream)  # some formats count it from 0, however late they start
    if stated - float((stream.start_time or 0) * stream.time_base) > MAX_SECONDS:
        raise InputError(path, too_long)
    frames: list[_Frame] = []
    end, played, step, broken = 0.0, 0.0, 1 / float(stream.guessed_rate or 25), False
    for group, packet in _grouped(stream):
        stamp = packet.dts if packet.pts is None else packet.pts
        time = end if stamp is None else float(stamp * stream.time_base)
        lasts = float((packet.duration or 0) * stream.time_base) or step
        end, broken = max(end, time + lasts), packet.is_corrupt
        if group and not packet.is_discard:
            frames.append(_Frame(time, group))
            played += lasts
        if played > MAX_SECONDS + 1 or len(frames) > MAX_FRAMES:
            raise InputError(path, too_long)
    if broken or not frames:
        cause = "its last packet is incomplete" if broken else "it holds no frame"
        raise InputError(path, f"{DAMAGED} ({cause})")
    if end < stated - max(0.25, 3 * step):
        raise InputError(path, f"{DAMAGED} (it ends after {end:.1f} of {stated:.1f} seconds)")
    return frames


def _stated_seconds(stream: Any) -> float:
    """How long the header says that the picture runs; 0 if it does not. Sound may run on."""
    container = stream.container
    if container.format.name == "avi":  # whose duration FFmpeg shortens to fit a truncated file
        return float(stream.frames * stream.time_base)
    if container.format.name in ("mpeg", "mpegts"):  # where FFmpeg guesses it from the time stamps
        return 0
    if container.format.name == "asf" and len(container.streams) > 1:  # all get the longest's
        return 0
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if tagged := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        return 3600 * int(tagged[1]) + 60 * int(tagged[2]) + float(tagged[3])
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0


def _evenly_spaced(frames: list[_Frame]) -> dict[int, list[int]]:
    """For each group, the places among its frames of those that are wanted."""
    shown = sorted(frames)
    times = [frame.time for frame in shown]
    length = (times[-1] - times[0]) * len(times) / max(1, len(times) - 1)
    wanted = defaultdict(list)
    for span in range(FRAMES):
        at = bisect_right(times, times[0] + length * (span + 0.5) / FRAMES + 1e-6) - 1
        group = shown[at].group
        wanted[group].append(sum(frame.group == group for frame in shown[:at]))
    return dict(wanted)


def _decoded(stream: Any, packets: Iterator[Any], places: list[int], path: Path) -> Iterator[Any]:
    """Decodes a group's wanted frames. If it has fewer frames than packets, its last stands in."""
    decoder, frame = stream.codec_context, None
    decoder.flush_buffers()
    for place, frame in enumerate(chain.from_iterable(map(decoder.decode, chain(packets, [None])))):
        yield from [frame] * places.count(place)
        if not (places := [later for later in places if later > place]):
            return
    if frame is None:
        raise InputError(path, f"{DAMAGED} (a frame cannot be decoded)")
    yield from [frame] * len(places)


def _shown_size(frame: Any, stream: Any) -> tuple[int, int]:
    """The frame's size once its pixels are made square."""
    stretch = min(max(float(stream.sample_aspect_ratio or 1), 0.25), 4)
    return max(1, round(frame.width * stretch)), frame.height


def _as_viewed(frame: Any, size: tuple[int, int]) -> Image:
    """The frame mirrored and turned, as a phone's clip asks to be."""
    if frame.colorspace in _UNCONVERTED_COLOURS:
        frame.colorspace = _UNSPECIFIED_COLOURS
    image: Image = frame.to_image(width=size[0], height=size[1])
    if matrix := frame.side_data.get("DISPLAYMATRIX"):
        a, b, _, c, d, *_ = struct.unpack("9i", bytes(matrix))
        image = image.transpose(Transpose.FLIP_TOP_BOTTOM) if a * d < b * c else image
    return image.rotate(frame.rotation, expand=True) if frame.rotation else image
