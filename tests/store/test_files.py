import errno
import json
import math
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylecap.errors import InputError
from stylecap.store.files import (
    atomic,
    atomic_folder,
    check_stamp,
    read_json,
    read_jsonl,
    remove_abandoned,
    stamp,
    write_json,
    write_jsonl,
)


def write_half(path, mishap):
    with atomic(path) as scratch:
        scratch.write_text("half")
        raise mishap


def test_a_file_appears_only_when_it_is_whole(tmp_path):
    path = tmp_path / "new" / "folder" / "file"
    with atomic(path) as scratch:
        scratch.write_text("whole")
        assert not path.exists()
    assert path.read_text() == "whole"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("mishap", [ValueError(), KeyboardInterrupt(), SystemExit()])
def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path, mishap):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(type(mishap)):
        write_half(path, mishap)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_names_the_file_that_was_meant(tmp_path):
    with pytest.raises(OSError, match=r"No space left.*/file'$"):
        write_half(tmp_path / "file", OSError(errno.ENOSPC, "No space left on device"))


def test_an_error_about_another_file_keeps_that_name(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"'input'$"):
        write_half(tmp_path / "file", OSError(errno.ENOENT, "No such file", "input"))


def test_two_writers_of_one_file_do_not_mix(tmp_path):
    with atomic(tmp_path / "file") as outer, atomic(tmp_path / "file") as inner:
        outer.write_text("last to end")
        inner.write_text("first to end")
    assert (tmp_path / "file").read_text() == "last to end"


def test_a_hard_link_to_the_old_file_is_left_alone(tmp_path):
    """DVC's cache holds such links."""
    write_json(tmp_path / "output", 1)
    os.link(tmp_path / "output", tmp_path / "link")
    write_json(tmp_path / "output", 2)
    assert (read_json(tmp_path / "output"), read_json(tmp_path / "link")) == (2, 1)


@given(st.lists(st.text(st.sampled_from('aé猫"\\ \n\r\v\f\x1c\x85\u2028\ufeff'))))
def test_any_text_takes_one_line_and_comes_back(tmp_path_factory, texts):
    path, rows = tmp_path_factory.getbasetemp() / "rows.jsonl", [{"text": text} for text in texts]
    write_jsonl(path, rows)
    assert list(read_jsonl(path)) == list(enumerate(rows, start=1))
    assert [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] == rows


def test_nan_is_never_written(tmp_path):
    with pytest.raises(ValueError, match="JSON"):
        write_jsonl(tmp_path / "rows.jsonl", [{"loss": 1.0}, {"loss": math.nan}])
    with pytest.raises(ValueError, match="JSON"):
        write_json(tmp_path / "scores.json", {"cider": math.inf})
    assert list(tmp_path.iterdir()) == []


def test_a_bom_crlf_and_blank_lines_are_accepted(tmp_path):
    (tmp_path / "file").write_bytes(b"\xef\xbb\xbf1\r\n\r\n3")
    assert list(read_jsonl(tmp_path / "file")) == [(1, 1), (3, 3)]


@pytest.mark.parametrize("read", [read_json, lambda path: list(read_jsonl(path))])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "file: No such file"),
        (b'"caf\xe9"', "file: not UTF-8"),
        (b"\n\n{oops}\n", "file, line 3: not valid JSON"),
        (b"[" * 100_000, "file, from line 1 on: the JSON is nested too deeply"),
        (b"1" * 5000, "file, from line 1 on: a number has thousands of digits"),
    ],
    ids=range(5),
)
def test_an_unreadable_file_is_named_with_the_place_and_the_cause(tmp_path, read, data, message):
    if data:
        (tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "file")


def test_stamps_of_this_and_earlier_versions_pass_and_others_do_not(tmp_path):
    check_stamp(tmp_path, stamp("grid", 1), "grid", 2)
    check_stamp(tmp_path, stamp("grid", 2), "grid", 2)
    with pytest.raises(InputError, match=r"version 3 .* reads up to 2: upgrade"):
        check_stamp(tmp_path, stamp("grid", 3), "grid", 2)
    for other in ({}, stamp("objects", 1)):
        with pytest.raises(InputError, match="not a stylecap `grid`"):
            check_stamp(tmp_path, other, "grid", 2)


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    write_json(tmp_path / "model/old", 1)

    def write():
        with atomic_folder(tmp_path / "model") as new:
            write_json(new / "first", 1)
            write_half(new / "new", OSError(errno.ENOSPC, "No space left on device"))

    with pytest.raises(OSError, match=r"left.*/model/new'$"):
        write()
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["model", "old"]
    with atomic_folder(tmp_path / "model") as new:
        write_json(new / "new", 1)
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["model", "new"]


def test_the_next_writer_removes_what_a_killed_one_left_and_nothing_else(tmp_path):
    script = """
import os, pathlib
from stylecap.store.files import atomic, atomic_folder
with atomic(pathlib.Path("a")) as scratch, atomic_folder(pathlib.Path("b")) as folder:
    scratch.touch(), (folder / "half").touch(), os._exit(1)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False)
    assert len(list(tmp_path.glob(".*.partial"))) == 2
    kept = [
        ".c.00000000-999999999-0123abcd.partial",
        ".notes.partial",
    ]  # another machine's; a user's
    for name in kept:
        (tmp_path / name).touch()
    os.utime(tmp_path / kept[1], (0, 0))
    with atomic(tmp_path / "d") as scratch:
        scratch.touch()
        assert sorted(path.name for path in tmp_path.iterdir()) == sorted([*kept, scratch.name])
        os.utime(tmp_path / kept[0], (0, 0))
        assert remove_abandoned(tmp_path) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == [kept[1], "d"]
