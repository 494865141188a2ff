"""The sentences and their graphs are model-written."""

import jieba
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylecap.config import ParseSettings, for_language
from stylecap.memcap.decompose import decompose_sentence
from stylecap.memcap.graphs.chinese import chinese_scene_graph, parts
from stylecap.memcap.graphs.parsing import load_parser, parse_texts, sentence_graphs
from stylecap.memcap.graphs.trees import read_trees
from stylecap.text.language import language_of
from stylecap.text.ngrams import fit_trigrams
from stylecap.text.vocabulary import Vocabulary
from stylecap.text.words import join_words, scored_words, split_words

GRAPHS = {
    "两只黑色的猫在屋顶上睡觉。": {"猫:2", "猫:黑色", "猫:睡觉", "猫>在 上>屋顶"},
    "一位老人坐在长椅上": {"老人>坐 在 上>长椅"},
    "一群学生在教室里唱歌": {"学生:一群", "学生:唱歌", "学生>在 里>教室"},
    "一个戴着帽子的厨师拿着盘子": {"厨师>戴>帽子", "厨师>拿>盘子"},
    "桌子上的三个苹果": {"苹果:3", "苹果>在 上>桌子"},
    "桌子上有一本书": {"书>在 上>桌子"},
    "女孩的自行车": {"女孩>有>自行车"},
    "男孩和狗在河边玩球": {"男孩>在 边>河", "狗>在 边>河", "男孩>玩>球", "狗>玩>球"},
    "妈妈抱着穿裙子的女儿": {"妈妈>抱>女儿", "女儿>穿>裙子"},
    "一匹马站在地上，看着远处的山": {"马>站 在 上>地", "马>看>山", "远处>有>山"},
}
SOME_WORDS = [
    "一只",
    "两个",
    "一群",
    "的",
    "在",
    "上",
    "里",
    "狗",
    "草地",
    "坐在",
    "穿着",
    "红色",
    "和",
    "有",
    "跑",
    ",",
    "着",
    "个",
    "这",
    "t",
]


@pytest.fixture(scope="module")
def parser():
    return load_parser(for_language(ParseSettings(backend="spacy", model=None), "zh"))


def test_words_are_jiebas_whatever_the_spacing_and_come_out_without_spaces():
    text = "一只小猫趴在窗台上晒太阳"
    assert split_words(f"{text}。") == split_words(" ".join(text)) == jieba.lcut(text)
    assert join_words(split_words("狗在跑、跳。 然后叼起 2 个 Frisbee！")) == (  # noqa: RUF001
        "狗在跑，跳，然后叼起2个frisbee"
    )
    assert "," not in scored_words("下雨了，猫很难过")


def test_the_language_is_that_of_most_captions_whatever_names_they_hold():
    assert language_of(["穿着Nike的人", "一只狗", "a dog"]) == "zh"
    assert language_of(["a sign that says 北京", "犬がボールをくわえている"]) == "en"
    assert language_of([]) == "en"


def test_a_vocabulary_cuts_at_three_and_any_word_may_start_a_caption():
    vocabulary = Vocabulary.of_corpus(["小狗在奔跑，很快"] * 3 + ["小猫在睡觉"] * 2, 3)
    assert vocabulary.decode(vocabulary.encode("小猫在奔跑，很快")) == "<unk>在奔跑，很快"
    assert set(vocabulary.encode("小狗在奔跑")[:-1]) <= set(vocabulary.word_starts)


@pytest.mark.parametrize("text", GRAPHS)
def test_a_sentence_gives_its_graph(parser, text):
    named = sentence_graphs(parser, [text])[0].named()
    assert {*map(":".join, named["attributes"]), *map(">".join, named["relations"])} == GRAPHS[text]


@given(st.lists(st.sampled_from(SOME_WORDS), max_size=9))
def test_any_words_give_one_tree_and_a_graph_of_their_own_parts(parser, words):
    (tree,) = parser.parse([words])
    assert tree.words == words
    assert len(tree.top_down()) == len(words)
    assert sum(token.head == 0 for token in tree.tokens) == bool(words)
    found = {part for label in chinese_scene_graph(tree).objects for part in label.split()}
    assert found <= {part for word in words for part in parts(word)}


def test_the_decomposer_cuts_a_flourish_and_an_adjective(parser):
    plain = [f"一只{who}在{where}上奔跑" for who in ("狗", "猫") for where in ("草地", "沙滩")]
    factual = fit_trigrams([split_words(text) for text in plain * 3])
    (tree,) = parse_texts(parser, ["一只孤独的狗在草地上奔跑，寻找爱情"])
    labels, _ = decompose_sentence(tree, factual, margin=1)
    content = [word for word, label in zip(tree.words, labels, strict=True) if not label]
    assert scored_words(join_words(content)) == split_words(plain[0])


def test_the_rules_read_universal_dependencies_as_stanza_gives_them(real_data):
    trees = read_trees(real_data / "ud/chinese_gsdsimp/zh_gsdsimp-ud-dev.conllu").values()
    found = nouns = 0
    for tree in trees:
        named = "".join(chinese_scene_graph(tree).objects)
        own = [token.form for token in tree.tokens if token.upos == "PROPN"]
        found, nouns = found + sum(noun in named for noun in own), nouns + len(own)
    assert found > 0.9 * nouns


def test_commas_in_a_row_are_all_chinese():
    assert join_words(["狗", ",", ",", ",", "猫"]) == "狗" + 3 * "\uff0c" + "猫"
