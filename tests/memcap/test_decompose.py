import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from stylecap.config import DecomposeSettings
from stylecap.errors import InputError, StylecapError
from stylecap.memcap.decompose import (
    decompose_captions,
    decompose_sentence,
    read_decompositions,
    write_decompositions,
)
from stylecap.memcap.graphs.trees import Token, Tree
from stylecap.store.manifest import Caption
from stylecap.text.ngrams import fit_trigrams

SETTINGS = DecomposeSettings(labels="pruned", margin=2.25)
PLAIN = ["a dog runs"] * 6 + ["a dog runs on grass"] * 2 + ["a dog sits on snow", "a cat sits"]
MODEL = fit_trigrams(text.split() for text in PLAIN)

SCENE = "a/DET/2/det dog/NOUN/3/nsubj runs/VERB/0/root on/ADP/5/case grass/NOUN/3/obl"
STYLED = f"{SCENE} to/PART/7/mark find/VERB/3/advcl love/NOUN/7/obj"


def tree(spec):
    fields = (word.split("/") for word in spec.split())
    return Tree(tuple(Token(w, w, upos, int(head), rel) for w, upos, head, rel in fields))


def content(spec, margin=SETTINGS.margin):
    labels, _ = decompose_sentence(tree(spec), MODEL, margin)
    return " ".join(w for w, label in zip(tree(spec).words, labels, strict=True) if not label)


@st.composite
def trees(draw):
    """Trees in which any branch may be cut, with heads on either side."""
    order = draw(st.permutations(range(draw(st.integers(1, 8)))))
    tokens = {}
    for i, place in enumerate(order):
        word = draw(st.sampled_from(["a", "dog", "runs", "on", "grass", "love"]))
        head = draw(st.sampled_from(order[:i])) + 1 if i else 0
        tokens[place] = Token(word, word, "NOUN" if word in ("dog", "love") else "X", head, "dep")
    return Tree(tuple(tokens[place] for place in sorted(tokens)))


def the_papers_rule(current):
    """Keeps the sentence of lowest perplexity until no cut lowers it."""
    while True:
        had_noun = any(token.upos == "NOUN" for token in current.tokens)
        places = range(len(current))
        options = [current.keep([i != j for i in places]) for j in places if current.tokens[j].head]
        options = [t for t in options if not had_noun or any(k.upos == "NOUN" for k in t.tokens)]
        best = min([current, *options], key=lambda t: MODEL.perplexity(t.words))
        if best is current:
            return current
        current = best


@given(trees())
def test_margin_zero_is_the_papers_rule(parsed):
    labels, steps = decompose_sentence(parsed, MODEL, margin=0)
    assert parsed.keep([not label for label in labels]) == the_papers_rule(parsed)
    assert sorted(i for step in steps for i in step.cut) == [i for i, x in enumerate(labels) if x]


def test_the_style_phrase_goes_whole_and_the_scene_stays():
    assert content(STYLED) == "a dog runs on grass"
    assert content(STYLED, margin=0) == "a dog runs"
    assert content(SCENE) == "a dog runs on grass"


def test_the_margin_is_charged_for_each_word_cut():
    gain = math.log(MODEL.perplexity(tree(SCENE).words) / MODEL.perplexity(["a", "dog", "runs"]))
    break_even = gain / (2 / 6)  # two of five words and the end
    assert content(SCENE, break_even * 0.99) == "a dog runs"
    assert content(SCENE, break_even * 1.01) == "a dog runs on grass"


@pytest.mark.parametrize(
    "spec",
    [
        "",
        "wow/INTJ/0/root",
        "so/ADV/0/root ,/PUNCT/1/punct",
        "runs/VERB/0/root unicorn/NOUN/1/obl",  # the last noun
        "unicorn/NOUN/2/nsubj:pass runs/VERB/0/root on/ADP/4/case grass/NOUN/2/obl",
        "a/DET/2/det dog/NOUN/3/nsubj runs/VERB/0/root marathons/NOUN/3/obj",
        "yon/DET/2/det dog/NOUN/3/nsubj runs/VERB/0/root",
    ],
)
def test_what_must_stay_does(spec):
    assert content(spec).split() == tree(spec).words


def test_a_sentence_of_300_words():
    tail = " ".join(["dreamily/ADV/3/advmod"] + [f"oh{i}/ADV/{i}/advmod" for i in range(6, 300)])
    assert content(f"{SCENE} {tail}") == "a dog runs on grass"


def caption(name, style, text, split="train"):
    return Caption(name, None, style, text, split, "own")


CAPTIONS = [
    caption("plain", "factual", "A dog runs to find love."),
    caption("styled", "fond", "A dog runs on grass to find love!", "val"),
    caption("emoji", "fond", "🐕💕"),
    caption("unseen", "fond", "A cat.", "test"),
]
TREES = {"styled": tree(STYLED), "emoji": tree("")}


def test_captions_are_labelled_and_read_back(tmp_path):
    write_decompositions(tmp_path / "d.jsonl", decompose_captions(CAPTIONS, TREES, MODEL, SETTINGS))
    plain, styled, emoji = read_decompositions(tmp_path / "d.jsonl")
    assert (plain.labels, plain.steps, emoji.words, emoji.labels) == ([0] * 6, [], [], [])
    assert (styled.id, styled.style, styled.split) == ("styled", "fond", "val")
    assert styled.style_words == ["to", "find", "love"]
    (step,) = styled.steps
    assert step.cut == [5, 6, 7]
    assert step.before == pytest.approx(MODEL.perplexity(styled.words), abs=0.01)
    assert step.after == pytest.approx(MODEL.perplexity(styled.content_words), abs=0.01)


def test_missing_inputs_are_explained():
    with pytest.raises(StylecapError, match=r"MemCap needs factual.*methods\.memcap: \[\]"):
        decompose_captions(CAPTIONS[1:], TREES, MODEL, SETTINGS)
    for stale in ({}, TREES | {"styled": tree(SCENE)}):
        with pytest.raises(StylecapError, match="caption styled: parse it again"):
            decompose_captions(CAPTIONS, stale, MODEL, SETTINGS)
    with pytest.raises(ValidationError, match="margin"):
        DecomposeSettings(labels="pruned", margin=-1)


@pytest.mark.parametrize(
    "line",
    [
        "[]",
        '{"id": "a"}',
        '{"id": "a", "style": "s", "split": "val", "words": ["x"], "labels": [], "steps": []}',
    ],
)
def test_a_damaged_file_is_refused(tmp_path, line):
    (tmp_path / "d.jsonl").write_text(line)
    with pytest.raises(InputError, match="line 1: expected"):
        read_decompositions(tmp_path / "d.jsonl")


@pytest.mark.slow
def test_flickrstyle_keeps_its_facts_and_loses_its_style(real_data):
    from benchmarks import decomposer as bench

    captions, parser = bench.flickrstyle_captions(real_data), bench.load_parser(bench.PARSER)
    figures = bench.held_out(captions, parser, [bench.MARGIN], "val")[bench.MARGIN]
    assert figures["factual"]["words_cut"] < 15
    for style in ("humorous", "romantic"):
        assert figures[style]["styled_after"] < figures[style]["styled_before"] / 2
