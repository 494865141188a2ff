"""A Chinese sentence as a row of phrases: things, actions, and the words that link them.

Closed classes decide where they can, then jieba's dictionary, and then the parser's tags.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from stylecap.text.chinese import lexicon
from stylecap.text.chinese.segmenting import dictionary_tag
from stylecap.text.trees import Token, Tree

Kind = Literal["thing", "action", "count", "quality", "preposition", "place", "and", "的", ","]

_NUMERALS = {"两": "2", "俩": "2"} | {w: str(n) for n, w in enumerate("二三四五六七八九十", 2)}


@dataclass(eq=False)
class Phrase:
    kind: Kind
    text: str  # empty for a count that only stands for "a"
    qualities: list[str] = field(default_factory=list)  # of a thing: its count and adjectives
    counted: bool = False  # whether a measure word began it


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
        own, counted = lexicon.parts(token.form), pieces and lexicon.NUMBER.fullmatch(pieces[-1][0])
        if counted and len(own[0]) == 2 and own[0][0] in lexicon.MEASURES:
            own = (*own[0], *own[1:])  # jieba has 一/本书 for 一本/书
        pieces += [(part, token) for part in own]
    forms = ["", *(part for part, _ in pieces), ""]
    for before, (form, token), after in zip(forms, pieces, forms[2:], strict=False):
        if form in lexicon.MEASURES | lexicon.GROUPS and lexicon.NUMBER.fullmatch(before):
            yield Phrase("count", _count(before, form))
        elif lexicon.NUMBER.fullmatch(form):
            if after not in lexicon.MEASURES | lexicon.GROUPS:
                yield Phrase("count", _count(form, ""))
        elif form in lexicon.MANY or form == "个":
            yield Phrase("count", form * (form != "个"))
        elif form not in lexicon.UNSAID or (form == "地" != token.form):
            yield Phrase(_kind(form, token, after), form)


def _count(number: str, measure: str) -> str:
    """A measure word says no more than its noun does, unless it is that of a group."""
    if measure in lexicon.GROUPS:
        return number + measure
    if number[0] in "一这那每另":
        return ""
    return _NUMERALS.get(number, number + measure * (not number.isdecimal()))


def _kind(form: str, token: Token, after: str) -> Kind:
    closed: dict[Kind, bool] = {
        ",": form == ",",
        "的": form == "的",
        "and": form in lexicon.COMPANY,
        "preposition": form in lexicon.PREPOSITIONS,
        "place": form in lexicon.PLACES,
        "action": after in lexicon.ASPECTS or form in lexicon.ACTIONS,
        "quality": form in lexicon.QUALITIES or bool(lexicon.COLOUR.fullmatch(form)),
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
            if after.kind == "place" or (is_last and named and word.text not in lexicon.ACTIONS):
                word.kind = "thing"
        elif word.kind == "thing" and is_last and before.kind in ("place", "preposition"):
            word.kind = "action" if tag == "vn" else "thing"
    return words
