import numpy as np
import pytest
from pydantic import ValidationError

from stylecap.config import SelectionSettings, WritingSettings
from stylecap.decode.select import fit_selector, selection_scores
from stylecap.decode.writer import Writer
from stylecap.packing import pack_model, read_writing
from stylecap.store.manifest import Request
from stylecap.store.models import write_config
from tests.decode.test_search import gpt2_decoder
from tests.eval.stand_ins import manifest

SEARCH = {"beam_size": 1, "max_words": 6, "length_penalty": 1.0}


def selection(style):
    return SelectionSettings(samples=40, temperature=2.0, style=style)


def test_a_score_is_fluency_and_the_log_probability_of_the_style(toy_data):
    selector, text = fit_selector(toy_data.captions, ()), "a dog of sweet love"
    _, humorous, romantic = selector.log_odds([text.split()])[0]
    expected = -1.5 + 0.5 * np.log(1 / (1 + np.exp(max(0, humorous) - romantic)))
    found = selection_scores(selector, [text], np.array([-1.5]), "romantic", selection(0.5))
    assert found == pytest.approx([expected])


def test_captions_that_were_left_out_count_against_their_style():
    lines = [("sad", "a dog weeps"), ("sad", "a dog wins"), ("factual", "a dog")] * 10
    captions = manifest(*(("1.jpg", style, text, "train") for style, text in lines))
    weak = [caption.id for caption in captions if "wins" in caption.text]
    assert fit_selector(captions, ()).is_styled([["a", "dog", "wins"]], "sad")
    assert not fit_selector(captions, weak).is_styled([["a", "dog", "wins"]], "sad")


def test_text_without_photos_counts_only_for_a_style_that_has_none():
    lines = [("1.jpg", "factual", "a dog"), ("1.jpg", "sad", "a dog weeps")]
    lines += [(None, "sad", "a dog beams"), (None, "glad", "a dog beams")]
    selector = fit_selector(manifest(*((*line, "train") for line in lines * 10)), ())
    assert np.exp(selector.log_lead([["a", "dog", "beams"]], "glad")) > 0.8
    assert np.exp(selector.log_lead([["a", "dog", "weeps"]], "glad")) < 0.2


def test_a_packed_model_selects_for_style_and_leaves_a_factual_caption_alone(toy_data, tmp_path):
    decoder = gpt2_decoder("a dog dreaming of sweet love to impress the aliens", 12)
    write_config(tmp_path / "trained", "saco", {"styles": ["romantic"]})
    (tmp_path / "trained/README.md").touch()

    def written(weight, style):
        settings = WritingSettings(**SEARCH, selection=weight and selection(weight))
        pack_model(tmp_path / "trained", tmp_path / "out", settings, toy_data.captions, tmp_path)
        writer = Writer(*read_writing(tmp_path / "out"), writes_plainly=True)
        found = writer.write(lambda _: decoder, [Request(str(n), style) for n in range(12)])
        return [caption.split() for (caption,) in found]

    judge = fit_selector(toy_data.captions, ())
    for style in ("romantic", "humorous"):
        weak, strong = (judge.log_lead(written(w, style), style).mean() for w in (1e-6, 100.0))
        assert strong > weak
    assert written(100.0, "factual") == written(None, "factual")


def test_a_ranking_and_a_selection_exclude_each_other():
    ranking = {"samples": 1, "temperature": 1.0, "style": 0.0, "variety": 0.0, "fluency": 0.0}
    with pytest.raises(ValidationError, match="set one to null"):
        WritingSettings(**SEARCH, ranking=ranking, selection=selection(1.0))
