"""`grid.h5` and `objects.h5`, and what they share."""

import fcntl
import subprocess
import sys
from collections import Counter

import h5py
import numpy as np
import pytest

from stylecap.errors import InputError
from stylecap.store.grids import Grids, write_grids
from stylecap.store.objects import Detections, Objects, write_objects

IDS = ["a.jpg", "café.jpg", "c.jpg"]


def numbered_grids(count):
    return (np.full((49, 4), number, np.float16) for number in range(count))


def detections(tags, regions=None):
    scores = np.linspace(0.9, 0.5, len(tags), dtype=np.float32)
    boxes = np.arange(4 * len(tags), dtype=np.float32).reshape(-1, 4)
    return Detections(tags, scores, boxes, regions)


@pytest.fixture
def grid_file(tmp_path):
    """The centre crops are 0, 3 and 4; the random crops 1 and 2, none, and 5 and 6."""
    path = tmp_path / "grid.h5"
    write_grids(path, IDS, [True, False, True], 2, numbered_grids(7), {"crops": 2})
    return path


def test_grids_are_plain_hdf5_and_say_what_made_them(grid_file):
    with h5py.File(grid_file) as file:
        assert (file["grid"].shape, file["grid"].dtype) == ((3, 49, 4), np.float16)
        assert not file["grid"].is_virtual
        assert file["ids"].asstr()[:].tolist() == IDS
        assert file.attrs["made_by"].startswith("stylecap ")
    assert (Grids(grid_file).settings, Grids(grid_file).width) == ({"crops": 2}, 4)


def test_grids_are_read_by_id_in_any_order(grid_file):
    grids = Grids(grid_file).read(["c.jpg", "a.jpg", "c.jpg", "café.jpg"])
    assert grids.mean(axis=(1, 2)).tolist() == [4, 0, 4, 3]


def test_training_draws_evenly_from_a_photos_own_crops(grid_file):
    grids = Grids(grid_file)
    for photo, own in zip(IDS, [{0, 1, 2}, {3}, {4, 5, 6}], strict=True):
        drawn = Counter(grids.read([photo], seed)[0, 0, 0].item() for seed in range(300))
        assert set(drawn) == own
        assert min(drawn.values()) > 70
    for seed in range(9):  # whatever else is in the batch
        np.testing.assert_array_equal(grids.read(IDS, seed)[2:], grids.read(IDS[2:], seed))


def test_without_crops_training_gets_the_centre(tmp_path):
    write_grids(tmp_path / "grid.h5", IDS, [True] * 3, 0, numbered_grids(3), {})
    grids = Grids(tmp_path / "grid.h5").read(IDS, 0)
    assert grids[:, 0, 0].tolist() == [0, 1, 2]


def test_too_few_grids_leave_no_file_with_rows_of_zeros(tmp_path):
    with pytest.raises(StopIteration):
        write_grids(tmp_path / "grid.h5", IDS, [False] * 3, 0, numbered_grids(2), {})
    assert list(tmp_path.iterdir()) == []


def test_objects_keep_their_order_and_give_sets_of_classes(tmp_path):
    found = [detections(["dog", "teddy bear", "dog"]), detections([]), detections(["cat"])]
    write_objects(tmp_path / "objects.h5", IDS, found, 3, {})
    objects = Objects(tmp_path / "objects.h5")
    assert objects.classes(IDS[::-1]) == [{"cat"}, set(), {"dog", "teddy bear"}]
    assert objects.file["counts"][:].tolist() == [3, 0, 1]
    assert objects.file["tags"].asstr()[0].tolist() == found[0].tags
    np.testing.assert_array_equal(objects.file["scores"][0], found[0].scores)
    np.testing.assert_array_equal(objects.file["boxes"][0], found[0].boxes)
    with pytest.raises(InputError, match=r"no regions: set `objects\.backend: faster_rcnn`"):
        objects.regions(IDS)


def test_regions_are_padded_with_zeros_and_counted_apart_from_the_tags(tmp_path):
    found = [detections(["cat"], np.full((count, 5), count, np.float16)) for count in (2, 0, 3)]
    write_objects(tmp_path / "objects.h5", IDS, found, 3, {})
    regions, counts = Objects(tmp_path / "objects.h5").regions(IDS[::-1])
    assert counts.tolist() == [3, 0, 2]
    assert regions[:, :, 0].tolist() == [[3, 3, 3], [0, 0, 0], [2, 2, 0]]


def test_an_unknown_photo_is_named(grid_file):
    with pytest.raises(InputError, match=r"grid\.h5: holds nothing for the photo `d\.jpg`"):
        Grids(grid_file).read(["d.jpg"])


def test_a_file_of_another_kind_or_a_later_version_is_refused(grid_file):
    with h5py.File(grid_file, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match=r"format version 99.*upgrade"):
        Grids(grid_file)
    with pytest.raises(InputError, match="not a stylecap `objects`"):
        Objects(grid_file)


def test_a_truncated_or_missing_file_is_refused(grid_file):
    grid_file.write_bytes(grid_file.read_bytes()[:-1])
    with pytest.raises(InputError, match="not a whole HDF5 file"):
        Grids(grid_file)
    grid_file.unlink()
    with pytest.raises(InputError, match="no such file"):
        Grids(grid_file)


FILLS_THE_DISK = """
import errno, resource, sys
from pathlib import Path
import numpy as np
from stylecap.store.grids import write_grids
from stylecap.store.objects import Detections, write_objects

path, ids = Path(sys.argv[2]), [str(number) for number in range(10)]
grid = np.ones((49, 256), np.float16)
found = Detections(["cat"], np.ones(1), np.ones((1, 4)), grid)

def write():
    if sys.argv[1] == "grids":
        write_grids(path, ids, [True] * 10, 1, iter([grid] * 20), {})
    else:
        write_objects(path, ids, [found] * 10, 49, {})

write()
size, (_, most) = path.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
path.unlink()
for room in [*range(0, size, size // 39), size - 1]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, most))
    try:
        write()
        print("no error with", room, "bytes")
    except OSError as error:
        print(errno.errorcode[error.errno], error.filename)
"""


@pytest.mark.parametrize("kind", ["grids", "objects"])
def test_a_disk_that_fills_at_any_point_gives_one_error_and_no_file(tmp_path, kind):
    command = [sys.executable, "-c", FILLS_THE_DISK, kind, tmp_path / "out.h5"]
    child = subprocess.run(command, capture_output=True, text=True)
    assert (child.returncode, child.stderr) == (0, "")
    assert set(child.stdout.splitlines()) == {f"EFBIG {tmp_path / 'out.h5'}"}
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_cannot_be_locked_is_read(tmp_path):
    write_grids(path := tmp_path / "grid.h5", IDS, [False] * 3, 0, numbered_grids(3), {})
    with path.open("rb") as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)  # so that HDF5's own flock fails
        assert Grids(path).ids == IDS
