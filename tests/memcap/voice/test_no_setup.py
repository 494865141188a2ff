"""A voice with no workspace, from Python and from the commands."""

import io
import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from stylecap import Captioner
from stylecap.captioner import voices
from stylecap.config import Params
from stylecap.errors import InputError, StylecapError, UnreadablePhotoError
from stylecap.ui.cli.main import app
from stylecap.ui.cli.overlay import ParamsFile, read_presets
from stylecap.vision.describer import Describer
from tests import toy


@pytest.fixture
def seen(monkeypatch, tmp_path, cache, parts, bases, script):
    """In an empty folder, with tiny models. It lists the photos that were described."""
    photos = []

    def describe(_, some):
        photos.extend(some)
        return ["A dog runs."] * len(some)

    monkeypatch.setattr(Describer, "describe", describe)
    monkeypatch.setattr(voices, "WRITER", parts)
    monkeypatch.setattr(
        voices, "DESCRIBE", voices.DESCRIBE.model_copy(update={"model": bases["vlm"]})
    )
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (20, 20), "red").save("beach.jpg")
    return photos


def run(*words, given=None):
    return CliRunner().invoke(app, words, input=given, catch_exceptions=False)


def test_the_defaults_are_the_voice_sizes():
    file = ParamsFile(toy.ROOT / "params.yaml")
    file.overlay(*read_presets(["voice"]))
    params = Params(**file.values())
    assert (params.describe, params.memcap.writer) == (voices.DESCRIBE, voices.WRITER)
    assert params.generate.memcap.model_copy(update={"ranking": None}) == voices.WRITING
    assert (params.decompose.model, params.decompose.max_lines) == (
        voices.WRITER.model,
        voices.MAX_LINES,
    )


def test_a_photo_is_described_once_whatever_is_asked_and_however_it_comes(seen, tmp_path):
    noir = Captioner.from_voice("Noir")
    assert noir.styles == ("noir",)
    assert noir.caption("beach.jpg") == "A dog runs, arr."
    buffer = io.BytesIO()
    buffer.write((tmp_path / "beach.jpg").read_bytes())
    assert noir.caption(buffer, "all", count=1) == {"noir": ["A dog runs, arr."]}
    with open("beach.jpg", "rb") as file:
        assert noir.caption([file]) == ["A dog runs, arr."]
    assert len(seen) == 1
    with open("beach.jpg") as file, pytest.raises(InputError, match=r"beach\.jpg: .* open as text"):
        noir.caption(file)


def test_the_commands_take_a_file_of_lines_and_keep_their_text(seen, script, tmp_path):
    (tmp_path / "My Shop.txt").write_text("Just add water! 🐾 #TrailDog\n\nGo far.\n", "utf-8")
    script.rounds = [["Water."], ["A dog runs! 🐾 #TrailDog"]]
    written = run("caption", "beach.jpg", "--voice", "My Shop.txt").stdout
    assert written == "beach.jpg\tA dog runs! 🐾 #TrailDog\n"
    assert "My shop: Just add water! 🐾 #TrailDog\n" in script.prompts[-1]
    restyled = run("restyle", "-", "--voice", "My Shop.txt", "--json", given="A dog runs.\n")
    assert json.loads(restyled.stdout) == [
        {"plain": "A dog runs.", "style": "my shop", "text": "A dog runs! 🐾 #TrailDog"}
    ]
    assert len(seen) == 1


def test_the_filter_is_on_until_a_flag_lifts_it(seen, script, tmp_path):
    script.rounds = [["Shit, a dog runs.", "Gosh, a dog runs.", "Oh, a dog runs."]]
    (tmp_path / "block.txt").write_text("golly, GOSH\n")
    caption = "caption", "beach.jpg", "--voice", "pirate"
    assert run(*caption, "--allow-offensive").stdout.endswith("\tShit, a dog runs.\n")
    assert run(*caption).stdout.endswith("\tGosh, a dog runs.\n")
    assert run(*caption, "--block", "block.txt").stdout.endswith("\tOh, a dog runs.\n")
    impossible = run(*caption, "--max-words", "2")
    assert (impossible.exit_code, impossible.stdout) == (1, "")


def test_one_sentence_that_cannot_be_written_loses_no_other(seen):
    with pytest.raises(UnreadablePhotoError, match=r"A cat\.: the model wrote no whole") as raised:
        Captioner.from_voice("pirate").restyle(["A dog runs.", "A cat."], block=["cat"])
    assert raised.value.captions == ["A dog runs, arr.", None]


@pytest.mark.parametrize(
    ("voice", "message"),
    [
        ("nior", "nior: no such file, and no bundled voice either: those are bard, "),
        (["", " "], "there is no text"),
        (["Fine.", "word " * 101], "line 2: over 100 words"),
        (["一只狗在跑"], "only English"),
        ([b"bytes"], "a list of strings"),
    ],
)
def test_a_bad_voice_is_named(seen, voice, message):
    with pytest.raises(StylecapError, match=message):
        Captioner.from_voice(voice)


def test_an_export_holds_every_model_that_it_needs(seen, tmp_path):
    Captioner.from_voice(["Arr, a boat."]).export("mine")
    config = json.loads((tmp_path / "mine/config.json").read_text())
    config["writer"] |= dict.fromkeys(("model", "embedder", "checker"), str(tmp_path / "gone"))
    (tmp_path / "mine/config.json").write_text(json.dumps(config))
    assert Captioner.load("mine").caption("beach.jpg") == {"voice": "A dog runs, arr."}
    assert "`backbone/`" in (tmp_path / "mine/README.md").read_text()
