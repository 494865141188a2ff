import gzip
import random
import shutil
import socket
from dataclasses import replace
from types import SimpleNamespace

import pytest

from stylecap.data.downloads import transfer
from stylecap.data.downloads.catalogue import Archive
from stylecap.data.downloads.transfer import DownloadError, download
from stylecap.errors import InputError
from tests.data.downloads.packing import checksum, contents

DATA = random.Random(0).randbytes(200_000)


@pytest.fixture
def archive(server):
    server.files["/a.zip"] = DATA
    return Archive(f"{server.url}/a.zip", len(DATA), checksum(DATA))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.zip"


def ranges(server):
    return [asked for _, asked in server.requests]


@pytest.mark.parametrize("algorithm", ["sha256", "md5"])
def test_a_file_arrives_through_a_redirect(server, archive, path, algorithm):
    server.quirks["/old"] = [{"status": 302, "headers": {"Location": "/a.zip"}}]
    download(replace(archive, url=f"{server.url}/old", checksum=checksum(DATA, algorithm)), path)
    assert contents(path.parent) == {"a.zip": DATA}


@pytest.mark.parametrize("no_length", [False, True])
def test_a_broken_connection_resumes_for_as_long_as_it_gets_further(
    server, archive, path, waits, no_length
):
    server.quirks["/a.zip"] = [{"cut": 10_000, "no_length": no_length}] * 9
    download(archive, path)
    assert path.read_bytes() == DATA
    assert ranges(server) == [None, *(f"bytes={n}0000-" for n in range(1, 10))]
    assert waits == [1] * 9


def test_a_later_run_resumes_what_an_earlier_one_gave_up(server, archive, path, waits):
    server.quirks["/a.zip"] = [{"cut": 150_000}] + [{"status": 503}] * 5
    with pytest.raises(DownloadError, match=r"a\.zip: the server answered 503 .* after 5 retries"):
        download(archive, path)
    assert (waits, path.exists()) == ([1, 2, 4, 8, 16], False)
    download(archive, path)
    assert (ranges(server)[-1], contents(path.parent)) == ("bytes=150000-", {"a.zip": DATA})


@pytest.mark.parametrize("start", [None, 5], ids=["ignores ranges", "sends another range"])
def test_a_server_that_cannot_resume_starts_again(server, archive, path, start):
    server.quirks["/a.zip"] = [{"cut": 999}, {"start": start}]
    download(replace(archive, checksum=None), path)
    assert path.read_bytes() == DATA


def test_a_server_that_always_breaks_at_one_place_is_given_up(server, archive, path):
    server.quirks["/a.zip"] = [{"cut": 999, "start": None}] * 99
    with pytest.raises(DownloadError, match="the connection broke"):
        download(archive, path)
    assert len(server.requests) == 6


@pytest.mark.parametrize("size", [len(DATA), None])
@pytest.mark.parametrize(
    "begun", [DATA, b"rot" + DATA[3:999], DATA + b"more"], ids=["whole", "damaged", "too long"]
)
def test_whatever_a_killed_run_left_ends_in_the_right_file(server, archive, path, size, begun):
    path.with_name("a.zip.part").write_bytes(begun)
    download(replace(archive, size=size), path)
    assert contents(path.parent) == {"a.zip": DATA}
    assert (None in ranges(server)) == (begun != DATA)


@pytest.mark.parametrize(
    ("served", "message"),
    [(DATA[::-1], "its sha256 is .* should be"), (b"<html>Log in", "it has 12 bytes")],
    ids=["other bytes", "a portal's page"],
)
def test_a_wrong_file_is_refused_and_removed(server, archive, path, served, message):
    server.files["/a.zip"] = served
    with pytest.raises(DownloadError, match=message):
        download(archive, path)
    assert contents(path.parent) == {}


@pytest.mark.parametrize("no_length", [False, True])
def test_a_file_over_the_limit_is_not_read_to_its_end(
    server, archive, path, monkeypatch, no_length
):
    monkeypatch.setattr(transfer, "MAX_UNKNOWN_BYTES", 100_000)
    server.quirks["/a.zip"] = [{"no_length": no_length}]
    with pytest.raises(DownloadError, match=r"larger than the 100 kB"):
        download(replace(archive, size=None), path)
    assert path.with_name("a.zip.part").stat().st_size <= 100_000


def test_a_tgz_that_is_labelled_as_encoded_stays_compressed(server, archive, path):
    server.files["/a.zip"] = packed = gzip.compress(DATA)
    server.quirks["/a.zip"] = [{"headers": {"Content-Encoding": "gzip"}}]
    download(Archive(archive.url, None, None), path)
    assert path.read_bytes() == packed


def test_retry_after_is_obeyed_within_reason(server, archive, path, waits):
    asked = ("30", "86400", "some day")
    server.quirks["/a.zip"] = [{"status": 429, "headers": {"Retry-After": wait}} for wait in asked]
    download(archive, path)
    assert waits == [30, 120, 4]


def test_retry_after_may_be_a_date(server, archive, path, waits):
    asked = ("Fri, 31 Dec 2100 23:59:59 GMT", "Fri, 31 Dec 1999 23:59:59 GMT")
    server.quirks["/a.zip"] = [{"status": 503, "headers": {"Retry-After": wait}} for wait in asked]
    download(archive, path)
    assert waits == [120, 2]


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_is_not_retried(server, archive, path, status):
    server.quirks["/a.zip"] = [{"status": status}]
    with pytest.raises(DownloadError, match=f"answered {status}"):
        download(archive, path)
    assert len(server.requests) == 1


def test_a_silent_server_times_out(server, archive, path, monkeypatch):
    monkeypatch.setattr(transfer, "TIMEOUT", 0.05)
    server.quirks["/a.zip"] = [{"silent": True}] * 6
    with pytest.raises(DownloadError, match="did not answer in time"):
        download(archive, path)


def test_a_server_that_is_down_gets_plain_words(archive, path):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/a.zip"
        with pytest.raises(
            DownloadError, match=r"zip: the server cannot be reached, after 5 \w+\.$"
        ):
            download(replace(archive, url=url), path)


def test_too_small_a_disk_is_refused_before_any_request(server, archive, path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000))
    with pytest.raises(InputError, match=r"needs 200 kB, and 100 kB is free"):
        download(archive, path)
    assert server.requests == []
