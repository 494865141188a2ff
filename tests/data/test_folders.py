import pytest

from stylecap.data.own.folder import locate
from stylecap.errors import InputError
from tests.data.folders import add_photos, album, read, splits, triples, write

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "data"


def test_imagefolder_with_a_metadata_file_for_each_split(root):
    for folder in ("train", "validation", "test"):
        add_photos(root, f"{folder}/1.png")
        write(root / folder / "metadata.jsonl", {"file_name": "1.png", "text": f"in {folder}"})
    data = read(root)
    assert splits(data) == {"train/1.png": "train", "validation/1.png": "val", "test/1.png": "test"}
    assert all(caption.text == f"in {caption.image.split('/')[0]}" for caption in data.captions)


def test_imagefolder_with_one_metadata_file(root):
    add_photos(root, "train/a.png", "val/b.png", "test/c.png")
    write(root / "metadata.csv", "file_name,text\ntrain/a.png,x\nval/b.png,y\ntest/c.png,z\n")
    assert splits(read(root)) == {"a.png": "train", "b.png": "val", "c.png": "test"}


def test_text_files_beside_photos(root):
    add_photos(root, "a.JPG", "b.png", "bare.png")
    write(root / "a.txt", "A dog.\r\n\r\nA wet dog.\r\n", "utf-16")
    write(root / "a.romantic.txt", "A dog in love.")
    write(root / "b.png.txt", "A cat.")
    write(root / "gone.txt", "A bird.")
    write(root / "README.txt", "These are the photos of May.\nThey are not to be shared.")
    write(root / "__MACOSX/._a.txt", "litter")
    data = read(root)
    assert triples(data) == [
        ("a.JPG", "factual", "A dog."),
        ("a.JPG", "factual", "A wet dog."),
        ("a.JPG", "romantic", "A dog in love."),
        ("b.png", "factual", "A cat."),
    ]
    assert [(item.file, item.reason) for item in data.skipped] == [
        ("gone.JPG", "the photo is missing")
    ]
    assert "not used, having no text file: bare.png" in data.notes


def test_text_files_in_a_folder_of_their_own(root):
    add_photos(root, "images/a.png")
    write(root / "captions/a.txt", "A dog.")
    assert triples(read(root)) == [("a.png", "factual", "A dog.")]


def test_a_text_file_that_fits_two_photos_is_refused(root):
    add_photos(root, "a.png", "a.jpg")
    write(root / "a.txt", "A dog.")
    with pytest.raises(InputError, match=r"could describe a\.jpg, a\.png"):
        read(root)


@pytest.mark.parametrize("file", ["styles/Cheeky.txt", "Cheeky.txt"])
@pytest.mark.parametrize("table", [None, "captions.csv"])
def test_text_without_photos_trains_or_validates(root, file, table):
    album(root, 3, styles=["factual"])
    write(root / file, "\n".join(f"Cheeky line number {n} here" for n in range(200)))
    cheeky = [caption for caption in read(root, table=table).captions if caption.style == "cheeky"]
    assert len(cheeky) == 200
    assert {(caption.image, caption.split) for caption in cheeky} == {
        (None, "train"),
        (None, "val"),
    }


def test_two_tables_are_splits_or_ambiguous(root):
    add_photos(root, "a.png", "b.png", "c.png")
    for split, name in {"train": "a", "dev": "b", "test": "c"}.items():
        write(root / f"captions_{split}.csv", f"image,caption\n{name}.png,A dog\n")
    assert splits(read(root)) == {"a.png": "train", "b.png": "val", "c.png": "test"}
    write(root / "old.csv", "image,caption\na.png,A cat\n")
    with pytest.raises(InputError, match="several tables hold captions"):
        read(root)
    assert triples(read(root, table="old.csv")) == [("a.png", "factual", "A cat")]


def test_a_name_that_fits_two_photos_is_refused(root):
    add_photos(root, "cats/1.png", "dogs/1.png")
    write(root / "t.csv", "image,caption\n1.png,A dog\n")
    with pytest.raises(InputError, match=r"line 2: `1.png` could be cats/1.png or dogs/1.png"):
        read(root)


def test_a_missing_photo_is_not_replaced_by_its_namesake(root):
    add_photos(root, "dogs/1.png")
    write(root / "t.csv", "image,caption\ncats/1.png,A cat\ndogs/1.png,A dog\n")
    data = read(root)
    assert triples(data) == [("1.png", "factual", "A dog")]
    assert [item.file for item in data.skipped] == ["cats/1.png"]


def test_nothing_outside_the_root_is_read(root):
    add_photos(root.parent, "elsewhere.png")
    write(root / "t.csv", "image,caption\n../elsewhere.png,A cat\n")
    data = read(root)
    assert (data.photos, data.skipped[0].reason) == ([], "the photo is outside the data's folder")


def test_a_tables_root_rises_to_hold_its_photos(root):
    add_photos(root, "images/a.png")
    listing, table = locate(write(root / "tables/t.csv", "image,caption\n../images/a.png,A cat\n"))
    assert (listing.root, table) == (root, "tables/t.csv")


def test_links_are_followed_and_a_loop_ends(root):
    add_photos(root.parent, "store/a.png")
    write(root / "t.csv", "image,caption\nimages/a.png,A cat\n")
    (root / "images").symlink_to(root.parent / "store")
    (root / "loop").symlink_to(root)
    assert [photo.path for photo in read(root).photos] == ["images/a.png"]
