"""`stylecap fetch`, with the real catalogue's structure and made-up files on loopback."""

import io
import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import filelock
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from stylecap.data.downloads.catalogue import RELEASES
from stylecap.data.downloads.fetch import missing_photos
from stylecap.data.entries import Listing
from stylecap.data.prepare import recognise
from stylecap.errors import StylecapError
from stylecap.store.cache import cache_root
from stylecap.ui.cli import fetch as command
from tests.data.downloads.packing import checksum, contents, tarred, zipped

HASHES = [f"{number:03x}def{'0' * 24}" for number in range(5)]


def jpeg():
    data = io.BytesIO()
    Image.new("RGB", (8, 8), "teal").save(data, "JPEG")
    return data.getvalue()


def records(hashes):
    rows = [{"personality": "Calm", "comment": "Still.", "image_hash": one} for one in hashes]
    return json.dumps(rows).encode()


def photo_path(image_hash):
    return f"/images/{image_hash[:3]}/def/{image_hash}.jpg"


ARCHIVES = {
    "FlickrStyle_v0.9.zip": {"FlickrStyle_v0.9/humor/funny_train.txt": b"x"},
    "Flickr8k_text.zip": {"Flickr8k.token.txt": b"x"},
    "Flickr8k_Dataset.zip": {"Flicker8k_Dataset/1_a.jpg": b"x"},
    "caption_datasets.zip": {f"dataset_{n}.json": b"x" for n in ("coco", "flickr8k", "flickr30k")},
    "annotations_trainval2014.zip": {
        "annotations/captions_val2014.json": b"x",
        "annotations/instances_val2014.json": b"x",
    },
    "val2014.zip": {"val2014/COCO_val2014_000000000001.jpg": b"x"},
    "train2014.zip": {"train2014/COCO_train2014_000000000002.jpg": b"x"},
    "senticap_dataset.zip": {"senticap_dataset/data/senticap_dataset.json": b"x"},
    "personality_captions.tgz": {
        "train.json": records(HASHES[:3]),
        "val.json": records(HASHES[2:4]),
        "test.json": records(HASHES[4:]),
    },
}


@pytest.fixture
def root(tmp_path):
    return tmp_path / "my data"


@pytest.fixture
def published(server):
    """Serves a made-up file for each archive, and gives the catalogue its size and checksum."""
    for name, files in ARCHIVES.items():
        server.files[f"/{name}"] = (zipped if name.endswith(".zip") else tarred)(files)
    server.files |= {photo_path(image_hash): jpeg() for image_hash in HASHES}
    for name, release in RELEASES.items():
        archives = []
        for archive in release.archives:
            data = server.files[f"/{archive.name}"]
            digest = archive.checksum and checksum(data, archive.checksum.partition(":")[0])
            archives.append(replace(archive, size=archive.size and len(data), checksum=digest))
        RELEASES[name] = replace(release, archives=tuple(archives))  # `server` undoes this


def invoke(*arguments, typed=None):
    app = typer.Typer()
    app.command()(command.fetch)
    return CliRunner().invoke(app, list(map(str, arguments)), typed, catch_exceptions=False)


@pytest.fixture
def fetch(published, root, caplog):
    caplog.set_level("INFO", "stylecap")
    return lambda *arguments, **options: invoke(*arguments, "--to", root, **options)


def test_the_catalogue_and_the_manual_agree():
    manual = (Path(__file__).parents[3] / "docs" / "reproducing.md").read_text()
    for name, release in RELEASES.items():
        assert f"`{name.replace('_', '-')}`" in manual
        for archive in release.archives:
            assert archive.checksum or archive.known_files
            assert re.fullmatch(r"sha256:[0-9a-f]{64}|md5:[0-9a-f]{32}|", archive.checksum or "")


def test_flickrstyle_comes_with_flickr8k_their_terms_and_the_next_command(fetch, root, caplog):
    said = fetch("FlickrStyle").stdout
    assert shlex.split(said) == ["stylecap", "use", "flickrstyle", "cpu", "--data", str(root)]
    assert set(contents(root)) == {
        "flickrstyle/FlickrStyle_v0.9/humor/funny_train.txt",
        "flickr8k/Flickr8k.token.txt",
        "flickr8k/Flicker8k_Dataset/1_a.jpg",
    }
    assert not list(root.rglob("*.zip"))
    assert RELEASES["flickrstyle"].terms in caplog.text
    assert RELEASES["flickr8k"].terms in caplog.text


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("flickrstyle", {"flickrstyle"}),
        ("flickr8k", {"flickr8k"}),
        ("coco", {"coco"}),
        ("senticap", {"senticap"}),
        ("personality-captions", {"personality_captions"}),
    ],
)
def test_the_readers_recognise_what_was_fetched_and_nothing_else(fetch, root, name, found):
    fetch(name, "--confirm-yfcc")
    assert set(recognise(Listing(root), None)) == found
    assert not list(root.rglob("instances_*"))


def test_senticap_takes_only_the_photos_that_it_describes(fetch, root, server):
    fetch("senticap")
    assert [path for path, _ in server.requests] == ["/senticap_dataset.zip", "/val2014.zip"]
    server.requests.clear()
    fetch("coco")
    assert {"/train2014.zip", "/val2014.zip"} & dict(server.requests).keys() == {"/train2014.zip"}


def test_a_second_run_fetches_only_what_has_gone(fetch, root, server):
    fetch("coco")
    whole = contents(root)
    shutil.rmtree(root / "coco" / "val2014")
    server.requests.clear()
    fetch("coco")
    assert (server.requests, contents(root)) == ([("/val2014.zip", None)], whole)


def test_a_dead_address_says_where_to_put_the_file_and_it_is_then_checked(fetch, root, server):
    data, place = server.files.pop("/Flickr8k_text.zip"), root / "flickr8k" / "Flickr8k_text.zip"
    with pytest.raises(StylecapError, match=rf"404.*yourself as {re.escape(str(place))}$"):
        fetch("flickr8k")
    place.write_bytes(data[::-1])
    with pytest.raises(StylecapError, match="its md5 is"):
        fetch("flickr8k")
    place.write_bytes(data)
    fetch("flickr8k")
    assert place.exists()
    assert (root / "flickr8k" / "Flickr8k.token.txt").exists()


def test_a_download_outlives_a_disk_that_is_too_small_to_unpack_it(fetch, server, monkeypatch):
    with monkeypatch.context() as patch:
        free = iter([10**9, 0])
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=next(free)))
        with pytest.raises(StylecapError, match=r"unpacking Flickr8k_text\.zip needs"):
            fetch("flickr8k")
    fetch("flickr8k")
    assert [path for path, _ in server.requests] == ["/Flickr8k_text.zip", "/Flickr8k_Dataset.zip"]


def test_an_archive_without_a_checksum_is_checked_as_far_as_it_can_be(fetch, server, caplog):
    whole, server.files["/senticap_dataset.zip"] = server.files["/senticap_dataset.zip"], b"<html>"
    with pytest.raises(StylecapError, match="not a whole zip"):
        fetch("senticap")
    server.files["/senticap_dataset.zip"] = whole
    fetch("senticap")
    assert "no checksum is published" in caplog.text
    assert "lacks the senticap_dataset.json that stylecap was tested on" in caplog.text


def test_flickr30k_says_where_the_form_is_and_then_unpacks_the_photos(fetch, root):
    folder = root / "flickr30k"
    with pytest.raises(StylecapError, match=rf"illinois\.edu/sec/229675.*{re.escape(str(folder))}"):
        fetch("flickr30k")
    (folder / "flickr30k-images.tar").write_bytes(tarred({"flickr30k-images/1.jpg": b"x"}, "w"))
    assert "stylecap use flickr30k" in fetch("flickr30k").stdout
    assert set(contents(folder)) == {
        "dataset_flickr30k.json",
        "flickr30k-images.tar",
        "flickr30k-images/1.jpg",
    }


@pytest.mark.parametrize(("terminal", "typed"), [(False, "y\n"), (True, "n\n"), (True, "\n")])
def test_no_yfcc_photo_is_fetched_without_the_users_word(
    fetch, server, monkeypatch, terminal, typed
):
    monkeypatch.setattr(command, "_has_terminal", lambda: terminal)
    with pytest.raises(StylecapError, match="--confirm-yfcc"):
        fetch("personality_captions", typed=typed)
    assert server.requests == [("/personality_captions.tgz", None)]


def test_a_yes_at_the_terminal_fetches_each_photo_once(fetch, root, server, monkeypatch):
    monkeypatch.setattr(command, "_has_terminal", lambda: True)
    assert "5 photos" in fetch("personality_captions", typed="y\n").stderr
    photos = contents(root / "personality_captions" / "yfcc_images")
    assert photos == {f"{image_hash}.jpg": jpeg() for image_hash in HASHES}
    assert fetch("personality_captions").exit_code == 0
    assert len(server.requests) == 1 + 5


def test_gone_photos_are_counted_listed_and_tried_again_next_time(fetch, root, server):
    server.quirks[photo_path(HASHES[0])] = [{"status": 403}]
    server.quirks[photo_path(HASHES[1])] = [{"status": 503}, {"cut": 99}]
    server.files[photo_path(HASHES[3])] = b"<html>Unavailable"
    folder = root / "personality_captions"
    assert json.loads(fetch("personality_captions", "--confirm-yfcc", "--json").stdout) == {
        "data": str(root),
        "folders": [str(folder)],
        "gone_photos": 2,
        "next": f"stylecap use personality_captions cpu --data '{root}'",
    }
    assert (folder / "gone_photos.log").read_text().split() == [HASHES[0], HASHES[3]]
    assert set(contents(folder / "yfcc_images")) == {f"{HASHES[n]}.jpg" for n in (1, 2, 4)}

    server.requests.clear()
    fetch("personality_captions", "--confirm-yfcc")
    assert sorted(path for path, _ in server.requests) == [photo_path(HASHES[n]) for n in (0, 3)]
    assert (folder / "gone_photos.log").read_text().split() == [HASHES[3]]


@pytest.mark.parametrize(("status", "message"), [(503, "answered 503"), (403, "none of the first")])
def test_an_outage_or_a_blockade_is_not_taken_for_gone_photos(fetch, root, server, status, message):
    for image_hash in HASHES:
        server.quirks[photo_path(image_hash)] = [{"status": status}] * 6
    with pytest.raises(StylecapError, match=message):
        fetch("personality_captions", "--confirm-yfcc")
    assert not list(root.rglob("gone_photos.log"))


def test_a_hash_that_is_a_path_is_refused(tmp_path):
    (tmp_path / "train.json").write_bytes(records([HASHES[0], "../../photo"]))
    with pytest.raises(StylecapError, match="record 2: `image_hash` is not hex"):
        missing_photos(tmp_path)


def test_two_fetches_do_not_fill_one_folder(fetch, root, server):
    (root / "coco" / ".fetch").mkdir(parents=True)
    other = filelock.FileLock(root / "coco" / ".fetch" / "lock")
    with other, pytest.raises(StylecapError, match="another `stylecap fetch`"):
        fetch("coco")
    assert server.requests == []


@pytest.mark.usefixtures("published")
def test_the_default_folder_is_outside_the_workspace_and_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for variable in ("XDG_DATA_HOME", "XDG_CACHE_HOME", "STYLECAP_CACHE"):
        monkeypatch.delenv(variable, raising=False)
    folder = Path(json.loads(invoke("flickr8k", "--json").stdout)["data"])
    assert folder.is_relative_to(tmp_path)
    assert not folder.is_relative_to(cache_root())
    assert "flickr8k/Flickr8k.token.txt" in contents(folder)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(
        StylecapError, match=r"`flickr`: choose flickrstyle, flickr8k, .* or models"
    ):
        invoke("flickr")


def test_models_are_handed_on(monkeypatch, tmp_path):
    calls = []
    monkeypatch.setattr(command, "fetch_models", lambda: calls.append("fetched"))
    invoke("models")
    with pytest.raises(StylecapError, match="--to"):
        invoke("models", "--to", tmp_path)
    assert calls == ["fetched"]


def test_the_published_flickrstyle_zip_passes_and_unpacks_to_its_files(real_data, server, root):
    source = real_data / "flickrstyle"
    server.files["/FlickrStyle_v0.9.zip"] = (source / "FlickrStyle_v0.9.zip").read_bytes()
    RELEASES["flickrstyle"] = replace(RELEASES["flickrstyle"], photos_from=None)
    invoke("flickrstyle", "--to", root)
    assert contents(root / "flickrstyle" / "FlickrStyle_v0.9") == contents(
        source / "FlickrStyle_v0.9"
    )


def test_the_published_senticap_file_draws_no_warning(real_data, fetch, server, caplog):
    data = (real_data / "senticap" / "senticap_dataset.json").read_bytes()
    server.files["/senticap_dataset.zip"] = zipped({"data/senticap_dataset.json": data})
    fetch("senticap")
    assert "no checksum is published" in caplog.text
    assert "lacks" not in caplog.text
