"""A captioner without a chat template, tiny and random. The pipeline's tests run SmolVLM."""

import pytest
import torch
from PIL import Image
from transformers import (
    BertTokenizer,
    BlipConfig,
    BlipForConditionalGeneration,
    BlipImageProcessor,
    BlipProcessor,
)

from stylecap.config import DescribeSettings
from stylecap.errors import UnavailableError
from stylecap.store.cache import file_digest
from stylecap.store.manifest import (
    Caption,
    Photo,
    read_all_text,
    read_descriptions,
    write_descriptions,
    write_manifest,
)
from stylecap.vision.describer import Describer, first_sentence, without_opening
from stylecap.vision.descriptions import describe_photos

WORDS = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    "a",
    "dog",
    "cat",
    "on",
    "the",
    "hill",
    "beach",
    "red",
]
SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
SMALL |= {"intermediate_size": 16, "initializer_range": 1.0}


@pytest.fixture
def blip(tmp_path):
    torch.manual_seed(0)
    text = {"vocab_size": len(WORDS), "bos_token_id": 2, "sep_token_id": 3, "eos_token_id": 3}
    vision = SMALL | {"image_size": 32}
    network = BlipForConditionalGeneration(
        BlipConfig(text_config=SMALL | text, vision_config=vision)
    )
    tokenizer = BertTokenizer(vocab={word: number for number, word in enumerate(WORDS)})
    processor = BlipProcessor(BlipImageProcessor(size={"height": 32, "width": 32}), tokenizer)
    for part in (network, processor):
        part.save_pretrained(tmp_path / "blip")
    return network.eval(), processor


@pytest.fixture
def photos(tmp_path):
    found = []
    for colour, split in (("red", "train"), ("green", "val"), ("blue", "test")):
        Image.new("RGB", (40, 30), colour).save(path := tmp_path / f"{colour}.png")
        found.append(Photo(path.name, path.name, file_digest(path), split, "own"))
    return found


def test_a_photo_is_described_as_the_library_would_and_only_once(
    tmp_path, cache, blip, photos, monkeypatch
):
    network, processor = blip
    expected = []
    for photo in photos:
        inputs = processor(images=Image.open(tmp_path / photo.path), return_tensors="pt")
        written = network.generate(**inputs, max_new_tokens=6)[0]
        expected.append(processor.decode(written, skip_special_tokens=True))
    assert len(set(expected)) > 1
    settings = DescribeSettings(model=str(tmp_path / "blip"), max_tokens=6, precision="fp32")
    assert describe_photos(photos, tmp_path, settings, "cpu") == expected
    monkeypatch.setattr(Describer, "describe", lambda *_: ["anew"])
    assert describe_photos(photos, tmp_path, settings, "cpu") == expected
    other = settings.model_copy(update={"prompt": "What is this?"})
    assert describe_photos(photos, tmp_path, other, "cpu") == ["anew"] * 3


def test_a_folder_that_holds_no_captioner_names_the_setting(tmp_path):
    with pytest.raises(UnavailableError, match=r"describe\.model: cannot load"):
        Describer(DescribeSettings(model=str(tmp_path)), torch.device("cpu"))


def test_a_test_photos_description_is_never_text_to_learn_from(tmp_path, photos):
    own = Caption("a", None, "sad", "alas", "train", "own")
    write_manifest(tmp_path, photos, [own], [])
    write_descriptions(tmp_path / "described", photos, ["one", "two", "three"])
    text = read_all_text(tmp_path / "captions.jsonl", tmp_path / "described")
    assert [(c.text, c.style, c.split, c.image) for c in text] == [
        ("alas", "sad", "train", None),
        ("one", "factual", "train", None),
        ("two", "factual", "val", None),
    ]
    assert read_descriptions(tmp_path / "described")["blue.png"] == "three"


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        (" A dog runs. It is brown.", "A dog runs."),
        ("A U.S. Navy ship, 3.5 m long\nNext", "A U.S. Navy ship, 3.5 m long"),
        ("", ""),
    ],
)
def test_only_the_first_sentence_is_kept(answer, kept):
    assert first_sentence(answer) == kept


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [
        ("In this image we can see a dog on a hill.", "A dog on a hill."),
        ("In the foreground of the picture, there are two people.", "Two people."),
        ("The image depicts Big Ben.", "Big Ben."),
        ("This is a photo of a cat.", "A cat."),
        ("In the snow, a dog runs.", "In the snow, a dog runs."),
        ("A picture hangs on a wall.", "A picture hangs on a wall."),
    ],
)
def test_an_opening_about_the_picture_is_dropped(sentence, kept):
    assert without_opening(sentence) == kept


def test_in_int8_a_batch_is_described_as_its_photos_are_alone(bases, photos, tmp_path):
    settings = DescribeSettings(model=bases["vlm"], precision="int8", max_tokens=5)
    describer = Describer(settings, torch.device("cpu"))
    images = [Image.open(tmp_path / photo.path) for photo in photos]
    assert describer.describe(images) == list(map(describer, images))
    assert len(set(describer.describe(images))) > 1
