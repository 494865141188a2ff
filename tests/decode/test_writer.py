from stylecap.config import WritingSettings
from stylecap.decode.constraints import Constraints
from stylecap.decode.writer import Writer, alike
from stylecap.store.manifest import Request
from tests.decode.test_search import gpt2_decoder

SEARCH = {"beam_size": 2, "max_words": 6, "length_penalty": 1.0}


def test_a_strength_of_minus_one_writes_the_factual_caption():
    decoders = {"factual": gpt2_decoder("a b c d", 3), "sad": gpt2_decoder("a b c d", 3, seed=1)}

    def written(style, strength):
        writer = Writer(WritingSettings(**SEARCH, strength=strength), None, True)
        return writer.write(lambda some: decoders[some[0].style], [Request("p", style)] * 3)

    assert written("sad", -1) == written("factual", 0) != written("sad", 0)


def test_further_captions_differ_follow_the_best_and_depend_on_the_seed():
    decoder, writer = gpt2_decoder("a b c d e f", 2), Writer(WritingSettings(**SEARCH), None, True)

    def written(**options):
        return writer.write(lambda _: decoder, [Request("p", "sad")] * 2, **options)

    for (best,), (first, *others) in zip(written(), written(count=3), strict=True):
        assert first == best
        assert len(others) == 2
        assert not any(alike(first, other) for other in others)
    assert written(count=3) == written(count=3) != written(count=3, seed=1)


def test_a_blocked_word_gives_way_and_other_captions_stay():
    decoder, writer = gpt2_decoder("a b c d e f", 8), Writer(WritingSettings(**SEARCH), None, True)
    read, requests = lambda _: decoder, [Request("p", "sad")] * 8
    free = [caption for (caption,) in writer.write(read, requests)]
    word = free[0].split()[0]
    limited = writer.write(read, requests, constraints=Constraints(blocked=[word]))
    for before, (after,) in zip(free, limited, strict=True):
        assert word not in after.split()
        assert word in before.split() or after == before
