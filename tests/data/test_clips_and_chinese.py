from collections import Counter

import pytest

from stylecap.config import DemoSettings
from stylecap.data.demo.generate import draw_demo
from stylecap.data.prepare import prepare_data
from stylecap.data.text_files import decode_text
from stylecap.errors import InputError
from tests.clips import write_clip, write_sound
from tests.data.folders import add_photos, read, settings, splits, triples, write

pytestmark = pytest.mark.usefixtures("cache")


def test_a_table_of_clips_skips_the_bad_ones_and_says_why(tmp_path):
    write_clip(tmp_path / "good.mp4")
    write_clip(tmp_path / "long.mp4", frames=700, rate=1)
    write_sound(tmp_path / "song.mp4")
    whole = write_clip(tmp_path / "cut.avi").read_bytes()
    (tmp_path / "cut.avi").write_bytes(whole[: len(whole) // 2])
    names = ["good", "long.mp4", "song.mp4", "cut.avi", "gone.mp4"]
    write(tmp_path / "t.csv", "\n".join(["video,caption", *(f"{n},一只狗" for n in names)]))
    data = read(tmp_path, media="clips")
    assert triples(data) == [("good.mp4", "factual", "一只狗")]
    assert {item.file: item.reason.partition(" (")[0] for item in data.skipped} == {
        "long.mp4": "the clip is longer than 10 minutes: cut it",
        "song.mp4": "the clip has no video stream",
        "cut.avi": "the clip is truncated or damaged",
        "gone.mp4": "the clip is missing",
    }
    assert "`data.media` is photos" in read(tmp_path).skipped_photos[1].reason


@pytest.mark.parametrize(
    ("media", "expected"),
    [("photos", ["a.jpg"]), ("clips", ["a.mov", "b.mp4"]), ("both", ["a.jpg", "b.mp4"])],
)
def test_media_says_which_of_a_folders_files_count(tmp_path, media, expected):
    add_photos(tmp_path, "a.jpg")
    write_clip(tmp_path / "a.mov", frames=3)
    write_clip(tmp_path / "b.mp4", frames=4)
    write(tmp_path / "styles/浪漫.txt", "月光下的约会\n", "gbk")
    data = read(tmp_path, media=media)
    assert ([photo.id for photo in data.photos], data.media) == (expected, media)
    assert triples(data) == [("", "浪漫", "月光下的约会")]


def test_the_demo_draws_the_same_scenes_in_any_language_and_medium(tmp_path):
    for name, form in {"plain": (), "other": ("zh", "both"), "again": ("zh", "both")}.items():
        draw_demo(DemoSettings(photos=18, seed=0), tmp_path / name, *form)
    plain, other, again = (
        {file.name: file.read_bytes() for file in (tmp_path / name / "images").iterdir()}
        for name in ("plain", "other", "again")
    )
    assert other == again
    assert sum(plain.get(name) == content for name, content in other.items()) == 12
    data = read(tmp_path / "other", "demo", media="both")
    assert (data.language, data.media, len(data.photos)) == ("zh", "both", 18)
    assert set(data.stated) == {"factual", "诗意", "俏皮", "忧伤"}
    with pytest.raises(InputError, match=r"are in Chinese.*`stylecap use chinese`"):
        prepare_data(settings(tmp_path / "other", "demo", media="both"), tmp_path / "out")


def test_msvd_joins_clips_to_captions_through_its_mapping(tmp_path):
    write(tmp_path / "youtube_mapping.txt", "-ab_1_2 vid1\ncd_3_4 vid1201\nef_5_6 vid1301\n")
    rows = [f"{n},vid{n}.mp4,第{n}段" for n in (1, 1201, 1301)]
    write(
        tmp_path / "msvd_cn_captions_release_utf8.csv", "\n".join(["id,video_id,sentence", *rows])
    )
    for frames, name in enumerate(("-ab_1_2.avi", "cd_3_4.avi", "vid1301.mp4"), start=1):
        write_clip(tmp_path / name, frames)
    data = read(tmp_path, "msvd_cn", media="clips")
    assert {c.image: (c.text, c.split) for c in data.captions} == {
        "-ab_1_2.avi": ("第1段", "train"),
        "cd_3_4.avi": ("第1201段", "val"),
        "vid1301.mp4": ("第1301段", "test"),
    }


def test_the_real_msvd_cn(real_data):
    data = read(real_data / "msvd_cn", "msvd_cn", media="clips")
    assert (len(data.photos), len(data.skipped_photos)) == (5, 1965)
    assert data.stated == {"factual": 11_758}


@pytest.mark.slow
def test_the_real_flickr8k_cn_has_flickrstyles_split_and_reads_as_gbk(real_data):
    data = read(real_data, "flickr8k_cn")
    assert splits(data) == splits(read(real_data, "flickrstyle"))
    assert Counter(c.split for c in data.captions) == {"train": 27_500, "val": 2500, "test": 5000}
    for start in range(0, 35_000, 5):
        text = "\n".join(caption.text for caption in data.captions[start : start + 5])
        assert decode_text(text.encode("gb18030"), "five captions") == text
