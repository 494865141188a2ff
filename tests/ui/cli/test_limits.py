"""Hostile sizes, in a process whose memory and processor time the kernel caps."""

import json
import os
import subprocess
import sys

import openpyxl
import pytest
from PIL import Image

from stylecap.captioner.photos import each_photo, open_frames
from tests.data.folders import add_photos, write

pytestmark = [
    pytest.mark.usefixtures("cache"),
    pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's"),
]

CAPS = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (800 * 10**6,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
"""
COMMAND = "from stylecap.ui.cli.main import main; main()"
OPEN_ALL = """
from stylecap.captioner.photos import each_photo, open_frames
from stylecap.errors import InputError
batch = []
for path in each_photo("."):
    try:
        batch += open_frames(path)
    except InputError as error:
        print(error)
print([photo.size for photo in batch])
"""


def capped(folder, *arguments, code=COMMAND):
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", CAPS + code, *arguments]
    ran = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=600)
    assert "Traceback" not in ran.stderr
    return ran.stdout + ran.stderr


@pytest.mark.slow
def test_huge_photos_are_shrunk_and_bad_files_cost_the_others_nothing(tmp_path):
    Image.new("RGB", (12_000, 9000), "teal").save(tmp_path / "0.jpg")
    for number in range(1, 8):
        os.link(tmp_path / "0.jpg", tmp_path / f"{number}.jpg")
    with (tmp_path / "big.jpg").open("wb") as file:
        file.truncate(5 * 10**9)
    os.mkfifo(tmp_path / "pipe.jpg")
    os.mkfifo(tmp_path / "pipe.mp4")
    assert capped(tmp_path, code=OPEN_ALL).splitlines() == [
        "big.jpg: the file is over 500 MB",
        "pipe.jpg: this is a pipe, and nothing writes to it",
        "pipe.mp4: this is a pipe, and a clip must be a file",
        str([(3000, 2250)] * 8),
    ]


def test_a_pipe_that_is_written_to_is_read(tmp_path):
    add_photos(tmp_path, "a.png")
    out, into = os.pipe()
    os.write(into, (tmp_path / "a.png").read_bytes())
    os.close(into)
    assert open_frames(f"/dev/fd/{out}")[0].size == (4, 4)
    os.close(out)


def test_a_folders_other_files_are_counted(tmp_path, caplog):
    add_photos(tmp_path, "a.avif", "trip/b.jpg", "@eaDir/a.avif/THUMB.jpg")
    for name in ("a.xmp", "trip/b.xmp", "trip/c.NEF"):
        write(tmp_path / name, "x")
    assert list(each_photo(tmp_path)) == [tmp_path / "a.avif", tmp_path / "trip/b.jpg"]
    assert "4 files: 2 .xmp (a.xmp, ...), 1 hidden (@eaDir), 1 .nef (trip/c.NEF)" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(("far", "merged"), [(" ", False), ("x", True)])
def test_a_workbooks_farthest_cell_costs_nothing(tmp_path, far, merged):
    add_photos(tmp_path / "data", "a.png")
    book = openpyxl.Workbook()
    for row in [("image", "caption"), ("a.png", "A dog runs.")]:
        book.active.append(row)
    book.active["XFD1048576"] = far
    if merged:
        book.active.merged_cells.add("D4:XFC1048575")
    book.save(tmp_path / "data/t.xlsx")
    assert json.loads(capped(tmp_path, "check", "data", "--json"))["captions"] == 1


@pytest.mark.slow
def test_a_line_of_200_mb_is_refused_by_its_number(tmp_path):
    with write(tmp_path / "data/styles/a.txt", "A dog.\nA cat.\n").open("ab") as file:
        file.writelines(b"word " * 200_000 for _ in range(200))
    for arguments in (["check", "data"], ["parse", "data/styles/a.txt"]):
        assert "a.txt, line 3: the line is over 10 MB" in capped(tmp_path, *arguments)
    (tmp_path / "data/styles/a.txt").unlink()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "content", "message"),
    [
        ("parse", "A dog.\n" + "a dog and " * 200, "line 2: the sentence has over 500 words"),
        ("score", json.dumps({1: "dog " * 100_000}), "photo 1: the caption has over 10,000"),
        ("score", "[" * 100_000, "nested too deep"),
        ("score", f'[{{"image_id": {"1" * 5000}, "caption": "a"}}]', "a number too long"),
    ],
    ids=["sentence", "caption", "nesting", "id"],
)
def test_text_past_a_limit_gets_one_message(tmp_path, command, content, message):
    write(tmp_path / "t", content)
    (said,) = capped(tmp_path, command, *["t"] * (1 + (command == "score"))).splitlines()
    assert message in said
