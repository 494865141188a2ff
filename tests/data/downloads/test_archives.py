import random
import shutil
import stat
import tarfile
import zipfile
from types import SimpleNamespace

import pytest

from stylecap.data.downloads import archives
from stylecap.data.downloads.archives import unpack
from stylecap.errors import InputError
from tests.data.downloads.packing import contents, tarred, zipped

FILES = {"set/café.jpg": random.Random(0).randbytes(3000), "set/deep/b.txt": b"b", "c.json": b"{}"}

each_kind = pytest.mark.parametrize("pack", [zipped, tarred])


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "one" / "two"


@pytest.fixture
def unpacked(tmp_path, folder):
    def run(data, keep="*"):
        (tmp_path / "archive").write_bytes(data)
        return unpack(tmp_path / "archive", folder, keep)

    return run


@pytest.fixture
def assert_refused(tmp_path, unpacked):
    def run(data, message):
        with pytest.raises(InputError, match=message) as refusal:
            unpacked(data)
        assert "\n" not in str(refusal.value)
        assert list(contents(tmp_path)) == ["archive"]

    return run


@each_kind
def test_the_layout_is_kept_and_hidden_files_are_not(unpacked, folder, pack):
    litter = {"__MACOSX/set/x": b"x", "set/.DS_Store": b"x", ".fetch/lock": b"x"}
    assert unpacked(pack(FILES | litter)) == ["c.json", "set"]
    assert contents(folder) == FILES
    assert sorted(path.name for path in folder.iterdir()) == ["c.json", "set"]


@each_kind
def test_only_the_wanted_members_are_unpacked(unpacked, folder, pack):
    unpacked(pack(FILES), keep="*.txt")
    assert contents(folder) == {"set/deep/b.txt": b"b"}
    with pytest.raises(InputError, match=r"no file that matches `\*\.csv`"):
        unpacked(pack(FILES), keep="*.csv")


def test_paths_from_windows_and_from_tars_dot_are_understood(unpacked, folder):
    unpacked(zipped({"a\\": b"", "a\\b.txt": b"b", "./c.txt": b"c"}))
    assert contents(folder) == {"a/b.txt": b"b", "c.txt": b"c"}


def test_the_users_files_stay_and_a_killed_runs_go(unpacked, folder):
    unpacked(zipped({"set/mine.txt": b"mine", "set/deep/b.txt": b"old"}))
    (folder / ".unpacking").mkdir()
    (folder / ".unpacking" / "half").touch()
    unpacked(zipped(FILES))
    assert contents(folder) == FILES | {"set/mine.txt": b"mine"}


@each_kind
@pytest.mark.parametrize("name", ["../x", "a/../../x", "..\\x", "C:x", "a/C:x", "{tmp_path}/x"])
def test_no_member_is_written_outside_the_folder(assert_refused, tmp_path, pack, name):
    assert_refused(pack(FILES | {name.format(tmp_path=tmp_path): b"x"}), "outside the folder")


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_a_tar_with_a_link_or_a_pipe_is_refused(assert_refused, tmp_path, kind):
    odd = tarfile.TarInfo("odd")
    odd.type, odd.linkname = kind, str(tmp_path)
    assert_refused(tarred({odd: b"", "odd/x": b"x"}), "odd: is a link or a device")


def test_a_zip_with_a_link_is_refused(assert_refused):
    link = zipfile.ZipInfo("odd")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert_refused(zipped({link: b"..", "odd/x": b"x"}), "odd: is a link or a device")


def test_nothing_is_unpacked_through_a_link_in_the_folder(assert_refused, tmp_path, folder):
    (tmp_path / "elsewhere").mkdir()
    folder.mkdir(parents=True)
    (folder / "set").symlink_to(tmp_path / "elsewhere")
    assert_refused(zipped({"set/x": b"x"}), "set: is a link")


def test_modes_are_not_taken_over(unpacked, folder):
    program = tarfile.TarInfo("program")
    program.mode = 0o4777
    unpacked(tarred({program: b"x"}))
    assert (folder / "program").stat().st_mode & 0o7111 == 0


@each_kind
def test_a_name_cannot_be_both_a_file_and_a_folder(assert_refused, pack):
    assert_refused(pack({"a": b"x", "a/b": b"x"}), "`a` would have to be both")


@each_kind
@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_MEMBERS", 3, "holds over 3 files"),
        ("MAX_BYTES", 500_000, r"unpacks to over 500 kB"),
        ("FREE_GROWTH_BYTES", 0, r"unpacks to over 4\d\d kB"),
    ],
)
def test_limits(assert_refused, monkeypatch, pack, limit, value, message):
    monkeypatch.setattr(archives, limit, value)
    assert_refused(pack(FILES | {"zeros": bytes(10**6)}), message)


def test_too_small_a_disk_is_refused(assert_refused, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert_refused(zipped(FILES), "unpacking archive needs")


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


DAMAGED = {
    "empty": b"",
    "a web page": b"<html>Log in</html>",
    "half a zip": zipped(FILES)[:2000],
    "half a tgz": tarred(FILES)[:2000],
    "half a tar": tarred(FILES, "w")[:2000],
    "a bit of a zip": flipped(zipped(FILES), 1500),
    "a bit of a tgz": flipped(tarred(FILES), 1500),
    "a bit of a tar's header": flipped(tarred({"a": b"a", "b": b"b"}, "w"), 1024),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_damaged_archive_leaves_nothing(assert_refused, damage):
    assert_refused(DAMAGED[damage], "not a whole zip or tar file")
