import re
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from stylecap.config import DemoSettings
from stylecap.data.demo.generate import draw_demo
from stylecap.errors import StylecapError
from stylecap.paths import PARAMS
from stylecap.store.params import load_params
from stylecap.ui.cli.main import app
from stylecap.ui.cli.overlay import preset_names
from stylecap.ui.cli.use import use
from tests.data.folders import add_photos, album, write

COMMITTED = Path(__file__).parents[3] / "params.yaml"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, cache):
    (tmp_path / "workspace").mkdir()
    monkeypatch.chdir(tmp_path / "workspace")
    shutil.copy(COMMITTED, PARAMS)
    use(["demo", "tiny"])


def comments():
    return re.findall(r"#.*", PARAMS.read_text())


def switched_on():
    return [method for method, on in load_params().methods if on]


@pytest.mark.parametrize("size", preset_names("sizes"))
def test_a_size_keeps_comments_and_data_and_can_be_undone(size):
    before, said = load_params(), comments()
    use([size])
    subset = {"train_photos": {"best": 1800, "bench": 1200}.get(size)}
    assert load_params().data == before.data.model_copy(update=subset)
    assert switched_on() == (["memcap"] if size.startswith("voice") else ["saco", "memcap"])
    assert comments() == said
    use(["tiny", "demo"])
    assert load_params() == before


def test_own_data_is_written_as_an_absolute_path_and_the_demo_comes_back(tmp_path, capsys):
    before = PARAMS.read_text()
    album(tmp_path / "my photos #1", 5)
    use(None, Path("../my photos #1/captions.csv"))
    data = load_params().data
    assert (data.sources, data.root, data.table) == (
        ["own"],
        str(tmp_path / "my photos #1"),
        "captions.csv",
    )
    assert "data.sources: [demo] -> [own]" in capsys.readouterr().out
    assert "sources: [own]\n" in PARAMS.read_text()
    use(["demo"])
    assert PARAMS.read_text() == before


def test_real_photos_are_scored_for_relevance_at_any_size(tmp_path):
    assert "relevance" not in load_params().evaluate.metrics
    use(None, album(tmp_path / "album", 12))
    assert "relevance" in load_params().evaluate.metrics
    use(["cpu"])
    assert "relevance" in load_params().evaluate.metrics


def test_methods_follow_what_the_data_can_feed(tmp_path, capsys):
    use(["cpu"], album(tmp_path / "styled", 5, styles=["romantic"]))
    assert switched_on() == ["saco"]
    assert (
        "MemCap is switched off: it needs training photos with factual" in capsys.readouterr().out
    )
    plain = album(tmp_path / "plain", 5, styles=["factual"])
    use(None, plain)
    assert switched_on() == ["saco"]
    write(plain / "styles/sad.txt", "Alas\nWoe is me\nNo more")
    use(None, plain)
    assert switched_on() == ["saco", "memcap"]
    out = capsys.readouterr().out
    assert "MemCap is switched on" in out
    assert "which only MemCap learns: sad" in out


def test_data_that_feed_no_method_are_refused_with_each_ones_need(tmp_path):
    with pytest.raises(
        StylecapError, match=r"SACO needs at least two .*; MemCap needs training text"
    ):
        use(None, album(tmp_path / "few", 3, styles=["factual"]))


def published(root):
    splits = ["train", "train", "val", "test"]
    names = {f"{number:012}.jpg": split for number, split in enumerate(splits)}
    add_photos(root, *names)
    sentences = [{"raw": "A dog", "sentiment": 1}]
    records = [
        {"filename": n, "split": split, "sentences": sentences} for n, split in names.items()
    ]
    for file in ("dataset_coco.json", "senticap_dataset.json"):
        write(root / file, {"images": records})
    return root


def test_data_presets_combine(tmp_path):
    use(["senticap", "cpu", "coco"], published(tmp_path / "sets"))
    assert (load_params().data.sources, switched_on()) == (["senticap", "coco"], ["saco", "memcap"])
    use(["senticap"])
    assert (load_params().data.sources, switched_on()) == (["senticap"], ["saco"])


@pytest.mark.parametrize(
    ("presets", "path", "message"),
    [
        ([], None, "Name a preset"),
        (["cup"], None, "`cup` is not a preset.*cpu"),
        (["cpu", "paper"], None, "both sizes"),
        (["cpu", "coco"], None, "add --data"),
        (["demo"], "../sets", "takes no --data"),
        (["cpu"], "../nowhere", "no such file or folder"),
        (["cpu"], "../sets", "add `coco senticap` to the presets"),
        (["cpu", "five-styles"], "../sets", "FlickrStyle is not in this folder"),
        (["personality-captions"], "../sets", "PERSONALITY-CAPTIONS is not in this folder"),
        (["cpu"], "../text", "or the `voice` size"),
        (["cpu"], "../two", "each need one"),
        (["cpu"], "..", "a folder of their own"),
        (["cpu"], "params.yaml", "a folder of their own"),
    ],
)
def test_a_refusal_leaves_the_params_untouched(tmp_path, presets, path, message):
    published(tmp_path / "sets")
    album(tmp_path / "two", 2)
    write(tmp_path / "text/styles/sad.txt", "Alas")
    before = PARAMS.read_bytes()
    with pytest.raises(StylecapError, match=message):
        use(presets, path and Path(path))
    assert PARAMS.read_bytes() == before


def test_invalid_params_are_not_written():
    PARAMS.write_text(broken := PARAMS.read_text() + "colour: red\n")
    with pytest.raises(StylecapError, match="`colour` is not a setting"):
        use(["cpu"])
    assert PARAMS.read_text() == broken


def test_a_voice_needs_only_its_text_and_the_lstms_photos_or_factual_text(tmp_path, capsys):
    write(tmp_path / "mine/styles/sad.txt", "Alas\nWoe is me\nNo more")
    use(["voice"], tmp_path / "mine")
    assert switched_on() == ["memcap"]
    with pytest.raises(StylecapError, match=r"MemCap needs photos, or .* styles/factual\.txt"):
        use(["voice-lstm"], tmp_path / "mine")
    write(tmp_path / "mine/styles/factual.txt", "A dog\nA cat\nA hill")
    use(["voice-lstm"], tmp_path / "mine")
    (tmp_path / "mine/styles/factual.txt").unlink()
    add_photos(tmp_path / "mine", "a.jpg", "b.jpg", "c.jpg")
    use(["voice-lstm"], tmp_path / "mine")
    assert "Found 3 photos (1 train, 1 val, 1 test) and 3 captions" in capsys.readouterr().out
    assert switched_on() == ["memcap"]


def test_the_language_and_media_are_found_and_outlast_a_change_of_size(tmp_path):
    draw_demo(DemoSettings(photos=18, seed=0), tmp_path / "clips", "zh", "clips")
    use(data=tmp_path / "clips")
    for size, parser in {"paper": "zh-hans", "tiny": "zh_core_web_sm"}.items():
        use([size])
        params = load_params()
        assert (params.data.language, params.data.media) == ("zh", "clips")
        assert (params.parser().model, params.saco.network.pretrained) == (parser, None)
        assert params.saco.network.min_count == params.memcap.network.min_count == 3
    use(["paper"], data=album(tmp_path / "album", 12))
    assert (load_params().data.media, load_params().parser().model) == ("photos", "en")


def test_in_chinese_the_best_size_is_the_cider_size():
    use(["demo", "chinese", "cider"])
    expected = load_params()
    use(["best"])
    assert load_params() == expected


@pytest.mark.parametrize("size", ["best", "paper", "tiny"])
def test_english_data_get_the_same_size_whatever_language_came_before(tmp_path, size):
    use([size], album(tmp_path / "album", 12))
    expected = load_params()
    use(["demo", "chinese"])
    use([size], tmp_path / "album")
    assert load_params() == expected


def test_voice_lists_only_what_it_uses_and_another_size_brings_saco_back(tmp_path, capsys):
    use(["voice"])
    listed = re.findall(r"^  ([\w.]+): ", capsys.readouterr().out, re.MULTILINE)
    assert "memcap.writer.model" in listed
    assert not [key for key in listed if re.match(r"saco|baseline|updown|memcap\.network", key)]
    assert len(listed) < 30
    use(["cpu"])
    assert switched_on() == ["saco", "memcap"]
    use(["voice"], album(tmp_path / "album", 12))
    use(["tiny"])
    assert "saco" in switched_on()


def test_the_help_names_every_size():
    words = CliRunner().invoke(app, "use --help", env={"COLUMNS": "200"}).stdout
    assert set(preset_names("sizes")) <= set(re.findall(r"[a-z-]+", words))
