"""What a user may ask of any caption: a length, and words that must not appear."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

from stylecap.errors import StylecapError
from stylecap.language import HAN
from stylecap.text.words import scored_words

# The library's list is of obscenities and slurs, and has no words for atrocities.
ATROCITIES = (
    *("genocide", "genocides", "genocidal", "holocaust", "massacre", "massacres", "lynching"),
    *("nazi", "nazis", "hitler", "terrorist", "terrorists", "suicide", "suicidal", "retarded"),
)
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_LETTER = rf"(?!{HAN})[^\W_]"  # of a script that puts spaces between its words


class Constraints:
    def __init__(
        self,
        max_words: int | None = None,
        blocked: Iterable[str] = (),
        allow_offensive: bool = True,
    ) -> None:
        if max_words is not None and max_words < 1:
            raise StylecapError("`max_words` must be 1 or more")
        terms = {_folded(term).strip() for term in blocked} - {""}
        terms |= set() if allow_offensive else offensive_terms()
        self.max_words = max_words
        self._pattern = re.compile("|".join(map(_as_pattern, sorted(terms))) or "(?!)")

    def allows(self, text: str) -> bool:
        return self.fits(text) and not self.blocked_in(text)

    def fits(self, text: str) -> bool:
        """Words are what spaces separate, emoji and hashtags too. Chinese is segmented."""
        words = scored_words(text) if re.search(HAN, text) else text.split()
        return self.max_words is None or len(words) <= self.max_words

    def blocked_in(self, text: str) -> str | None:
        """The first blocked word or phrase, in any case, and also inside a #CamelCase tag."""
        forms = (_folded(form) for form in (text, _CAMEL_CASE.sub(" ", text)))
        return next((found[0] for form in forms if (found := self._pattern.search(form))), None)

    def banned(self, pieces: Sequence[str]) -> list[int]:
        """Of a vocabulary's tokens, those that spell a blocked word by themselves."""
        whole = self._pattern.fullmatch
        return [n for n, piece in enumerate(pieces) if whole(_folded(piece).strip())]


@cache
def offensive_terms() -> frozenset[str]:
    from glin_profanity.data.dictionary import dictionary

    return frozenset(map(_folded, (*dictionary.get_words("english"), *ATROCITIES)))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")


def _as_pattern(term: str) -> str:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, term[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, term[-1]) else ""
    return before + r"[\s_-]*".join(map(re.escape, term.split())) + after


UNCONSTRAINED = Constraints()
