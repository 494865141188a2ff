"""From a Chinese sentence to its scene graph.

Chinese marks roles by word order and a few particles, so these rules read a row of phrases from
left to right. They use no arcs: a parser's are often wrong on jieba's words, which are not those
of its treebank. As in English, a count and a verb without an object are attributes. Some examples:

    两只黑色的猫: (猫, 2), (猫, 黑色)
    老人坐在长椅上: (老人, 坐 在 上, 长椅)
    一个戴着帽子的厨师: (厨师, 戴, 帽子)
    女孩的自行车: (女孩, 有, 自行车)
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import Literal

from stylecap.memcap.graphs.trees import Token, Tree
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.words import dictionary_tag


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Closed classes of words.
NUMBER = re.compile(r"[\d一二两三四五六七八九十百千几俩半]+|[这那每另]一?")
MEASURES = _word_set(
    "个 只 条 名 位 辆 匹 头 根 把 张 件 顶 副 块 本 架 艘 座 棵 朵 片 台 支 枚 颗 间 幅 道 场 杯"
)
GROUPS = _word_set("群 对 双 些 堆 排 队 帮 伙")  # measure words that say how many there are
MANY = _word_set("很多 许多 好多 不少 若干")
SHORT_PLACES = _word_set("上 下 里 中 内 外 前 后 旁 边")
PLACES = SHORT_PLACES | _word_set(
    "上面 下面 里面 外面 前面 后面 上边 下边 里边 前边 后边 旁边 边上 中间 中央 上方 下方 前方 "
    "上空 附近 周围 对面 面前 之间 身边 身后 身上"
)
PREPOSITIONS = _word_set("在 从 向 往 朝 朝着 沿 沿着 对 对着 给 用 到 把 将 被")
COMPANY = _word_set("和 与 跟 及 以及 还有")
ASPECTS = _word_set("着 了 过")
UNSAID = ASPECTS | _word_set(  # these name nothing in a scene
    "们 正 正在 都 也 还 又 就 很 非常 一起 一直 互相 相互 而 地 得 要 再 起来 下来 下去 出来 过来 "
    "过去 啊 呢 吧 等 这 那 他 她 它 他们 她们 它们 自己"
)
COLOUR = re.compile("[深浅粉]?[红橙黄绿蓝紫粉黑白灰棕褐金银彩]色?")
QUALITIES = _word_set("大 小 长 短 高 矮 胖 瘦 老 巨大 小小 大大 年轻")
_VERBS = _word_set(  # which jieba often joins to their objects
    "玩 打 踢 骑 戴 穿 吹 弹 吃 喝 咬 追 抢 接 吐 看 拿 抱 划 钓 遛 爬 荡"
)
_POSTURES = _word_set("站 坐 躺 趴 蹲")
ACTIONS = (
    _VERBS
    | _POSTURES
    | _word_set(  # which its dictionary takes for nouns or names
        "叼 踩 滑雪 滑冰 冲浪 攀岩 登山 跑步 散步 走路 游泳 照相 聊天 投篮 跨栏 飞翔 微笑 画画 弯腰"
    )
)
_SHORT_OBJECTS = _word_set("球 车 马 水 雪 伞 书 船 鱼 狗 山 树")
_WHOLE = _word_set("正在 现在 晚上 早上 一下 一边 以上 然后 其中 大海 头发 对面 接着 一道")
_NUMERALS = {"两": "2", "俩": "2"} | {w: str(n) for n, w in enumerate("二三四五六七八九十", 2)}
EMPTY_VERBS = ("有", "是")
PREDICATES = ("action", "preposition")

Kind = Literal["thing", "action", "count", "quality", "preposition", "place", "and", "的", ","]


@dataclass(eq=False)
class Phrase:
    """A thing, an action, or a word that links them."""

    kind: Kind
    text: str  # empty for a count that only stands for "a"
    qualities: list[str] = field(default_factory=list)  # of a thing: its count and adjectives
    counted: bool = False  # whether a measure word began it


Fact = tuple[Phrase, str] | tuple[Phrase, str, Phrase]


def chinese_scene_graph(tree: Tree) -> SceneGraph:
    row = phrases_of(tree)
    facts: list[Fact] = []
    subjects: list[Phrase] = []
    for is_comma, phrases in groupby(row, lambda phrase: phrase.kind == ","):
        if not is_comma:
            clause = _without_modifiers(list(phrases), bool(subjects), facts)
            subjects = _clause(clause, subjects, facts)
    number = {thing: n for n, thing in enumerate(p for p in row if p.kind == "thing")}
    facts = [*((thing, quality) for thing in number for quality in thing.qualities), *facts]
    facts = list(dict.fromkeys(facts))
    return SceneGraph(
        tuple(thing.text for thing in number),
        tuple((number[fact[0]], fact[1]) for fact in facts if len(fact) == 2),
        tuple((number[f[0]], f[1], number[f[2]]) for f in facts if len(f) == 3),
    )


def _without_modifiers(row: list[Phrase], goes_on: bool, facts: list[Fact]) -> list[Phrase]:
    """What stands before 的 is said of the thing after it: 在雪地上奔跑的狗, 女人的背影."""
    while (at := next((n for n, p in enumerate(row) if p.kind == "的"), None)) is not None:
        if at == 0 or _kind_at(row, at + 1) != "thing":
            del row[at]
            continue
        head, start = row[at + 1], _modifier_start(row[:at], goes_on)
        modifier = row[start:at]
        if [phrase.kind for phrase in modifier] == ["thing"]:
            facts.append((modifier[0], "有", head))
        else:
            _predicates([head], modifier, facts)
        while start and row[start - 1].kind in ("count", "quality"):
            start -= 1
            head.qualities[:0] = filter(None, [row[start].text])
        del row[start : at + 1]
    return row


def _modifier_start(before: Sequence[Phrase], goes_on: bool) -> int:
    """Where the modifier before 的 starts. `goes_on` says that an earlier clause had a subject."""
    kinds, last = [phrase.kind for phrase in before], len(before) - 1
    if "count" in kinds[:-1]:  # 一个 [穿着泳装] 的女人: a count that has found no noun yet
        return last - kinds[-2::-1].index("count")
    first = int(before[0].text in EMPTY_VERBS)
    verbs = [n for n, kind in enumerate(kinds) if kind in PREDICATES and n >= first]
    # If no subject has come yet, all that stands before 的 describes one.
    if verbs and verbs[0] == first and not goes_on:
        return first
    if len(verbs) > 1 and (kinds[verbs[-1] - 1], kinds[verbs[-1]]) != ("action", "preposition"):
        return verbs[-1]  # 男人抱着 [穿红衣服] 的小孩
    return max(0, last - (kinds[last] == "place"))


def _clause(row: Sequence[Phrase], subjects: list[Phrase], facts: list[Fact]) -> list[Phrase]:
    """Adds a clause's facts, and returns its subjects: its own, or else the last clause's."""
    free = (n for n in range(len(row)) if row[n].kind == "thing" and _is_free(row, n))
    if (start := next(free, None)) is not None:
        subjects, end = _things(row, start)
        row = [*row[:start], *row[end:]]
    _predicates(subjects, row, facts)
    return subjects


def _is_free(row: Sequence[Phrase], n: int) -> bool:
    """Whether the thing is no place, and comes before any verb that could take it as an object."""
    acted = any(p.kind == "action" and p.text not in EMPTY_VERBS for p in row[:n])
    return not acted and _kind_at(row, n - 1) != "preposition" and _kind_at(row, n + 1) != "place"


def _predicates(subjects: Sequence[Phrase], row: Sequence[Phrase], facts: list[Fact]) -> None:
    """在...上 is one link, and so is 坐在...上: the words on both sides of the thing."""
    link: list[str] = []
    at = 0
    while at < len(row):
        phrase, following = row[at], _kind_at(row, at + 1)
        if phrase.kind == "thing":
            things, at = _things(row, at)
            if _kind_at(row, at) == "place":
                link, at = [*(link or ["在"]), row[at].text], at + 1
            facts += [(s, " ".join(link or ["有"]), thing) for s in subjects for thing in things]
            link = []
            continue
        takes_more = following == "thing" or (
            (phrase.kind, following, _kind_at(row, at + 2)) == ("action", "preposition", "thing")
        )
        if takes_more and phrase.kind in (*PREDICATES, "and"):
            link.append(phrase.text)
        elif phrase.kind in ("action", "quality") and phrase.text not in EMPTY_VERBS:
            facts += [(subject, phrase.text) for subject in subjects]
        at += 1


def _things(row: Sequence[Phrase], start: int) -> tuple[list[Phrase], int]:
    """The things that 和 joins from `start` on, and where they end."""
    end = start + 1
    while (_kind_at(row, end), _kind_at(row, end + 1)) == ("and", "thing"):
        end += 2
    return list(row[start:end:2]), end


def _kind_at(row: Sequence[Phrase], n: int) -> str | None:
    return row[n].kind if 0 <= n < len(row) else None


# From a tree to a row of phrases.


def phrases_of(tree: Tree) -> list[Phrase]:
    """Counts and adjectives are folded into the thing that they stand before."""
    row: list[Phrase] = []
    for word in _corrected(list(_words(tree))):
        last = row[-1] if row else None
        if last and (last.kind, word.kind) == ("quality", "的"):
            continue
        if last and last.kind == word.kind == "thing" and not word.counted:
            last.text += f" {word.text}"
            continue
        while word.kind == "thing" and not word.counted and row and _qualifies(row[-1]):
            before = row.pop()
            word.qualities[:0], word.counted = filter(None, [before.text]), before.kind == "count"
        row.append(word)
    return row


def _qualifies(phrase: Phrase) -> bool:
    return phrase.kind in ("count", "quality")


def _words(tree: Tree) -> Iterator[Phrase]:
    pieces: list[tuple[str, Token]] = []
    for token in tree.tokens:
        own, counted = parts(token.form), pieces and NUMBER.fullmatch(pieces[-1][0])
        if counted and len(own[0]) == 2 and own[0][0] in MEASURES:
            own = (*own[0], *own[1:])  # jieba has 一/本书 for 一本/书
        pieces += [(part, token) for part in own]
    forms = ["", *(part for part, _ in pieces), ""]
    for before, (form, token), after in zip(forms, pieces, forms[2:], strict=False):
        if form in MEASURES | GROUPS and NUMBER.fullmatch(before):
            yield Phrase("count", _count(before, form))
        elif NUMBER.fullmatch(form):
            if after not in MEASURES | GROUPS:
                yield Phrase("count", _count(form, ""))
        elif form in MANY or form == "个":
            yield Phrase("count", form * (form != "个"))
        elif form not in UNSAID or (form == "地" != token.form):
            yield Phrase(_kind(form, token, after), form)


def _count(number: str, measure: str) -> str:
    """A measure word says no more than its noun does, unless it is that of a group."""
    if measure in GROUPS:
        return number + measure
    if number[0] in "一这那每另":
        return ""
    return _NUMERALS.get(number, number + measure * (not number.isdecimal()))


def _kind(form: str, token: Token, after: str) -> Kind:
    """Closed classes decide where they can, then jieba's dictionary, and then the parser's tag."""
    closed: dict[Kind, bool] = {
        ",": form == ",",
        "的": form == "的",
        "and": form in COMPANY,
        "preposition": form in PREPOSITIONS,
        "place": form in PLACES,
        "action": after in ASPECTS or form in ACTIONS,
        "quality": form in QUALITIES or bool(COLOUR.fullmatch(form)),
    }
    if found := next((kind for kind, holds in closed.items() if holds), None):
        return found
    tag = dictionary_tag(form)
    if form != token.form:  # the parser's tag is that of the whole word
        acts = token.upos == "VERB" or not tag.startswith("n")
        return "action" if after == "在" and acts else "thing"
    if tag in ("a", "z") or (token.upos == "ADJ" and after == "的"):
        return "quality"
    return (
        "action"
        if tag in ("v", "i") or (tag == "l" and after == "的") or token.upos == "VERB"
        else "thing"
    )


def _corrected(words: list[Phrase]) -> list[Phrase]:
    """Many words are both noun and verb, and their neighbours tell which."""
    edge = Phrase(",", ",")
    for before, word, after in zip([edge, *words], words, [*words[1:], edge], strict=False):
        tag, is_last = dictionary_tag(word.text), after.kind == ","
        if word.kind == "action":
            named = before.kind in ("count", "的") or (before.kind == "action" and tag[:1] == "n")
            if after.kind == "place" or (is_last and named and word.text not in ACTIONS):
                word.kind = "thing"
        elif word.kind == "thing" and is_last and before.kind in ("place", "preposition"):
            word.kind = "action" if tag == "vn" else "thing"
    return words


# From jieba's words to those of a treebank.


@lru_cache(maxsize=2**16)
def parts(word: str) -> tuple[str, ...]:
    """As treebanks divide a word of jieba's: 一只, 坐在, 穿着, 水中 and 戴帽子 are two each."""
    if len(word) < 2 or word in _WHOLE or word in PLACES | PREPOSITIONS | UNSAID:
        return (word,)
    number = NUMBER.match(word)
    if number and (rest := word[number.end() :]) and rest[0] in MEASURES | GROUPS:
        return number[0], rest[0], *parts(rest[1:]) * bool(rest[1:])
    if word[-1] in "在着" or (word[-1] in SHORT_PLACES and _is_place(word)):
        return *parts(word[:-1]), word[-1]
    if word[-1] in _POSTURES and (word[:-1] in _SHORT_OBJECTS or not dictionary_tag(word)):
        return *parts(word[:-1]), word[-1]  # jieba makes up words such as 人站
    if word[0] in _VERBS and (word[1] == "着" or _is_thing(word[1:])):
        return (word[0], "着", word[2:]) if word[1] == "着" else (word[0], word[1:])
    return (word,)


def _is_place(word: str) -> bool:
    on_a_thing = word[-1] == "上" and dictionary_tag(word[:-1]) == "n"
    return on_a_thing or dictionary_tag(word) in ("s", "f", "l", "")


def _is_thing(word: str) -> bool:
    return word in _SHORT_OBJECTS or (len(word) > 1 and dictionary_tag(word).startswith("n"))
