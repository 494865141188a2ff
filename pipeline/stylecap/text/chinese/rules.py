"""From a Chinese sentence to its scene graph.

Chinese marks roles by word order and a few particles, so these rules read a row of phrases from
left to right. They use no arcs: a parser's are often wrong on jieba's words, which are not those
of its treebank. As in English, a count and a verb without an object are attributes.
"""

from collections.abc import Sequence
from itertools import groupby

from stylecap.text.chinese.phrases import Phrase, phrases_of
from stylecap.text.graphs.graph import SceneGraph
from stylecap.text.trees import Tree

EMPTY_VERBS = ("有", "是")
PREDICATES = ("action", "preposition")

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
        if at == 0 or _kind(row, at + 1) != "thing":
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
    """`goes_on` says that an earlier clause has named a subject."""
    kinds, last = [phrase.kind for phrase in before], len(before) - 1
    if "count" in kinds[:-1]:  # 一个 [穿着泳装] 的女人: a count that has found no noun yet
        return last - kinds[-2::-1].index("count")
    first = int(before[0].text in EMPTY_VERBS)
    verbs = [n for n, kind in enumerate(kinds) if kind in PREDICATES and n >= first]
    if (
        verbs and verbs[0] == first and not goes_on
    ):  # no subject has come, so all of it describes one
        return first
    if len(verbs) > 1 and (kinds[verbs[-1] - 1], kinds[verbs[-1]]) != ("action", "preposition"):
        return verbs[-1]  # 男人抱着 [穿红衣服] 的小孩
    return max(0, last - (kinds[last] == "place"))


def _clause(row: Sequence[Phrase], subjects: list[Phrase], facts: list[Fact]) -> list[Phrase]:
    """Notes its facts, and returns its subjects: its own, or else the last clause's."""
    free = (n for n in range(len(row)) if row[n].kind == "thing" and _is_free(row, n))
    if (start := next(free, None)) is not None:
        subjects, end = _things(row, start)
        row = [*row[:start], *row[end:]]
    _predicates(subjects, row, facts)
    return subjects


def _is_free(row: Sequence[Phrase], n: int) -> bool:
    """Whether the thing is no place, and comes before any verb that could take it as an object."""
    acted = any(p.kind == "action" and p.text not in EMPTY_VERBS for p in row[:n])
    return not acted and _kind(row, n - 1) != "preposition" and _kind(row, n + 1) != "place"


def _predicates(subjects: Sequence[Phrase], row: Sequence[Phrase], facts: list[Fact]) -> None:
    """在...上 is one link, and so is 坐在...上: the words on both sides of the thing."""
    link: list[str] = []
    at = 0
    while at < len(row):
        phrase, following = row[at], _kind(row, at + 1)
        if phrase.kind == "thing":
            things, at = _things(row, at)
            if _kind(row, at) == "place":
                link, at = [*(link or ["在"]), row[at].text], at + 1
            facts += [(s, " ".join(link or ["有"]), thing) for s in subjects for thing in things]
            link = []
            continue
        takes_more = following == "thing" or (
            (phrase.kind, following, _kind(row, at + 2)) == ("action", "preposition", "thing")
        )
        if takes_more and phrase.kind in (*PREDICATES, "and"):
            link.append(phrase.text)
        elif phrase.kind in ("action", "quality") and phrase.text not in EMPTY_VERBS:
            facts += [(subject, phrase.text) for subject in subjects]
        at += 1


def _things(row: Sequence[Phrase], start: int) -> tuple[list[Phrase], int]:
    """Those that 和 joins, and where they end."""
    end = start + 1
    while (_kind(row, end), _kind(row, end + 1)) == ("and", "thing"):
        end += 2
    return list(row[start:end:2]), end


def _kind(row: Sequence[Phrase], n: int) -> str | None:
    return row[n].kind if 0 <= n < len(row) else None
