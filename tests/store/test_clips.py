from fractions import Fraction

import av
import numpy as np
import pytest

from stylecap.errors import InputError
from stylecap.store import clips, media
from stylecap.store.media import decode_media, open_media
from tests.clips import HEIGHT, WIDTH, number_of, write_clip, write_sound

KINDS = [
    ("a.mp4", "libx264"),
    ("a.mov", "mpeg4"),
    ("a.avi", "mpeg4"),
    ("b.avi", "libx264"),
    ("a.mkv", "libx264"),
    ("a.webm", "libvpx"),
]
MIDDLES = [2, 7, 12, 17, 22, 27, 32, 37]  # of eight spans of five frames


@pytest.mark.parametrize(("name", "codec"), [*KINDS, ("a.mts", "libx264"), ("a.flv", "flv")])
@pytest.mark.parametrize("gop", [1, 12, 100])
def test_frames_come_from_the_middles_of_equal_spans(tmp_path, name, codec, gop):
    frames = open_media(write_clip(tmp_path / name, codec=codec, gop=gop))
    assert [number_of(frame) for frame in frames] == MIDDLES


def test_a_short_clip_repeats_its_frames(tmp_path):
    assert list(map(number_of, open_media(write_clip(tmp_path / "a.mp4", 2)))) == [0] * 4 + [1] * 4
    assert list(map(number_of, open_media(write_clip(tmp_path / "b.mp4", 1)))) == [0] * 8


def test_bytes_are_told_from_a_photos_and_large_frames_are_cut_before_they_shrink(
    tmp_path, monkeypatch
):
    path = write_clip(tmp_path / "a.mp4")
    assert list(map(number_of, decode_media(path.read_bytes(), path))) == MIDDLES
    monkeypatch.setattr(media, "LONGEST_SIDE", 16)
    assert open_media(path, lambda frame: frame.crop((0, 0, 64, 16)))[0].size == (16, 4)


@pytest.mark.parametrize("quarters", [0, 1, 2, -1])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_clip_is_turned_and_mirrored_as_its_header_asks(tmp_path, quarters, mirrored):
    plain = open_media(write_clip(tmp_path / "plain.mp4"))[0]
    turn = {"degrees": 90 * quarters, "hflip": mirrored}
    turned = open_media(write_clip(tmp_path / "turned.mp4", turn=turn))[0]
    expected = np.rot90(plain, quarters)  # both turn counterclockwise
    np.testing.assert_array_equal(turned, np.fliplr(expected) if mirrored else expected)


def test_a_late_start_and_joined_recordings_are_no_faults(tmp_path):
    late = write_clip(tmp_path / "a.mkv", codec="libx264", start=700)
    assert list(map(number_of, open_media(late))) == MIDDLES
    parts = (write_clip(tmp_path / "a.mts", 20, codec="libx264", start=s) for s in (0, 3600))
    joined = b"".join(part.read_bytes() for part in parts)
    assert len(decode_media(joined, late)) == 8


def test_pixels_are_made_square(tmp_path):
    path = write_clip(tmp_path / "a.mp4", sample_aspect_ratio=Fraction(3, 2))
    assert open_media(path)[0].size == (WIDTH * 3 // 2, HEIGHT)


@pytest.mark.parametrize(("name", "codec"), [*KINDS, ("streamed.mp4", "libx264")])
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.8])
def test_a_truncated_clip_is_refused(tmp_path, name, codec, kept):
    options = {"movflags": "faststart"} if name.startswith("streamed") else {}
    path = write_clip(tmp_path / name, codec=codec, options=options)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"{name}: the clip (is truncated|has no video)"):
        open_media(path)


def test_what_is_no_clip_is_refused_with_the_cause(tmp_path):
    write_sound(tmp_path / "sound.mp4")
    write_clip(tmp_path / "real.mp4")
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    causes = {"sound": "no video stream", "empty": "is empty", "list": "no known", "no": "missing"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            open_media(tmp_path / f"{name}.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.mkv"])
def test_a_long_clip_is_refused_by_its_header_alone(tmp_path, monkeypatch, name):
    assert len(open_media(write_clip(tmp_path / f"whole-{name}", frames=600, rate=1))) == 8
    monkeypatch.setattr(clips, "_grouped", lambda _: pytest.fail("its packets were read"))
    with pytest.raises(InputError, match="longer than 10 minutes"):
        open_media(write_clip(tmp_path / name, frames=610, rate=1))


def test_a_long_clip_that_states_no_length_is_refused_too(tmp_path):
    path = write_clip(tmp_path / "a.webm", 610, rate=1, codec="libvpx", options={"live": "1"})
    with av.open(str(path)) as container:
        assert container.duration is None
    with pytest.raises(InputError, match="longer than 10 minutes"):
        open_media(path)


def test_msvds_clips_give_the_frames_that_decoding_all_of_them_does(real_data):
    for path in sorted((real_data / "msvd_cn/videos").glob("*.avi"))[2:4]:
        with av.open(str(path)) as container:
            every = list(container.decode(video=0))
        for span, frame in enumerate(open_media(path)):
            at = int(len(every) * (span + 0.5) / 8)
            assert any(near.to_image() == frame for near in every[at - 1 : at + 2])
