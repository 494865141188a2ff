"""From a text file to LSTMs that caption any photo, with the real SmolVLM and SigLIP."""

import json
import random
import shutil

import pytest

from stylecap.config import DemoSettings
from stylecap.data.demo.generate import draw_demo
from stylecap.eval.judges import Relevance
from stylecap.text.words import scored_words
from tests.workspace import Workspace

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("voice")]

SIGLIP = "google/siglip-base-patch16-224"
THINGS = [
    "man",
    "woman",
    "child",
    "horse",
    "kite",
    "train",
    "bench",
    "bird",
    "cake",
    "plate",
    "bed",
    "street",
    "field",
    "table",
]
LINKS = ("on", "near", "with", "sitting on", "standing in", "behind")


def lines(ending, seed):
    rng = random.Random(seed)
    scenes = ((*rng.sample(THINGS, 2), rng.choice(LINKS)) for _ in range(300))
    return "".join(f"A {one} {link} a {other}{ending}.\n" for one, other, link in scenes)


@pytest.fixture(scope="module")
def voice(tmp_path_factory):
    """Three photos without captions, factual sentences, and a pirate's."""
    folder = tmp_path_factory.mktemp("voice")
    draw_demo(DemoSettings(photos=24, seed=0), folder / "drawn")
    (folder / "mine/styles").mkdir(parents=True)
    for photo in sorted(folder.glob("drawn/images/*"))[:3]:
        shutil.copy(photo, folder / "mine")
    (folder / "mine/styles/factual.txt").write_text(lines("", 0))
    (folder / "mine/styles/pirate.txt").write_text(lines(", hunting for treasure", 1))
    voice = Workspace(folder / "clone", STYLECAP_CACHE=str(folder / "cache"))
    assert "3 photos without captions" in voice.run("stylecap use voice-lstm --data ../mine")
    voice.set(memcap_train={"epochs": 2}, judge={"epochs": 1})
    voice.set(generate={"memcap": {"ranking": {"variety": 0.0}}})  # as voice.md has for a refrain
    output = voice.run("dvc repro")
    assert "warning" not in output.lower(), output
    return voice


def test_a_photo_gets_the_voice_and_keeps_words_that_no_text_had(voice, tmp_path):
    (row,) = voice.json("reports/memcap/captions/pirate.json")
    unstyled = voice.json("reports/unstyled/captions/factual.json")
    (plain,) = (each["caption"] for each in unstyled if each["image_id"] == row["image_id"])
    known = voice.json("models/memcap/tokenizer.json")["model"]["vocab"]
    assert "treasure" in row["caption"]
    assert (set(scored_words(plain)) - set(known)) & set(scored_words(row["caption"]))

    voice.run(f"stylecap export {tmp_path}/model")
    assert "SmolVLM-256M-Instruct` | apache-2.0" in (tmp_path / "model/README.md").read_text()
    offline = f"HF_HUB_OFFLINE=1 HF_HUB_CACHE={tmp_path}/none"
    command = f"stylecap caption ../mine/{row['image_id']} --model {tmp_path}/model --json"
    assert json.loads(voice.run(f"{offline} {command} 2>/dev/null"))[0]["caption"] == row["caption"]


def test_without_references_the_report_shows_style_fluency_variety_and_relevance(voice):
    scores, page = voice.json("reports/memcap/metrics.json")["all"], "reports/index.html"
    page = (voice.folder / page).read_text()
    for name in ("cls", "ppl", "distinct", "relevance"):
        assert f"{scores[name]:.1f}" in page
    assert "The unstyled captions" in page
    assert "data:image/jpeg" in page


def test_relevance_is_siglips_own_cosine(voice):
    from PIL import Image
    from transformers import AutoModel, AutoProcessor

    files = {path.name: path for path in sorted(voice.folder.parent.glob("mine/*.jpg"))[:2]}
    texts = ["a drawing of a landscape", "a bowl of soup"]
    inputs = AutoProcessor.from_pretrained(SIGLIP)(
        images=list(map(Image.open, files.values())),
        text=texts,
        padding="max_length",
        return_tensors="pt",
    )
    output = AutoModel.from_pretrained(SIGLIP)(**inputs)
    expected = (output.image_embeds * output.text_embeds).sum(dim=1).tolist()
    assert Relevance(SIGLIP, files, "cpu")(list(files), texts) == pytest.approx(expected, abs=5e-3)
    assert expected[0] > expected[1] + 0.02
    prompted = Relevance(SIGLIP, files, "cpu", "a drawing of")([*files][:1], ["A landscape."])
    assert prompted == pytest.approx(expected[:1], abs=5e-3)


def test_with_no_photos_at_all_held_out_sentences_stand_in(voice):
    for photo in voice.folder.parent.glob("mine/*.jpg"):
        photo.unlink()
    voice.run("dvc repro")
    written = voice.json("reports/memcap/captions/pirate.json")
    assert len(written) > 10
    assert sum("treasure" in row["caption"] for row in written) > 0.8 * len(written)
    assert "trained on text alone" in (voice.folder / "reports/index.html").read_text()
