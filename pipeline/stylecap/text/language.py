"""The language of a text, as far as stages differ by it: Chinese, English, or another."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from stylecap.config import Language

HAN = "[\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]"
LANGUAGE_NAMES: dict[Language, str] = {"en": "English", "zh": "Chinese"}
LATIN, CHINESE, JAPANESE = "Latin", "Chinese", "Japanese"

_HAN, _KANA = re.compile(HAN), re.compile("[\u3041-\u30fa\uff66-\uff9d]")
_OTHER_WORD = re.compile(rf"(?:(?!{HAN})[^\W\d_])+")
_UNSPACED = ("Thai", "Lao", "Khmer", "Myanmar", "Tibetan", JAPANESE)
_SAMPLE = 500  # texts
_ENOUGH = 20  # different words, to tell one language in Latin letters from another
# chardet goes by letters, and takes some repetitive English for another language. A text is English
# if a tenth of its words are among these.
_ENGLISH = frozenset({"the", "is", "are", "with", "and", "of", "there", "this", "his", "its"})


def is_chinese(text: str) -> bool:
    """A name in another script does not change a sentence's language."""
    return script_of(text) == CHINESE


def language_of(texts: Iterable[str]) -> Language:
    """The language of most of the texts. Any language but Chinese is treated as English."""
    return "zh" if sum(1 if is_chinese(text) else -1 for text in texts if text) > 0 else "en"


def script_of(text: str) -> str:
    """Unicode's name for a text's script, such as `Devanagari`. Han among kana is Japanese."""
    if text.isascii():
        return LATIN
    han, words = len(_HAN.findall(text)), _OTHER_WORD.findall(unicodedata.normalize("NFKC", text))
    kana = len(_KANA.findall(text))
    if kana > 1 and 5 * kana > han and kana + han > len(words):
        return JAPANESE
    if han > len(words):
        return CHINESE
    scripts = Counter(unicodedata.name(word[0], LATIN).split()[0].title() for word in words)
    return max(scripts, key=scripts.__getitem__, default=LATIN)


def main_script(texts: Iterable[str]) -> str:
    scripts = Counter(script_of(text) for text in texts if text)
    return max(sorted(scripts), key=scripts.__getitem__, default=LATIN)


def other_language(texts: Sequence[str]) -> str | None:
    """Names a language that is neither English nor Chinese. In Latin letters, it is a guess."""
    import chardet

    sample = texts[:: len(texts) // _SAMPLE + 1]
    if (script := main_script(sample)) != LATIN:
        return {CHINESE: None, JAPANESE: JAPANESE}.get(script, f"the {script} script")
    text = " ".join(dict.fromkeys(sample))
    words = text.lower().split()
    if len(set(text.split())) <= _ENOUGH or 10 * sum(w in _ENGLISH for w in words) >= len(words):
        return None
    guess = chardet.detect(text.encode(errors="ignore"))["language"]
    return None if guess in (None, "en") else f"another language than English (perhaps `{guess}`)"


def language_caution(texts: Sequence[str]) -> str | None:
    """A warning of what will not work, if the texts are neither English nor Chinese."""
    if not (language := other_language(texts)):
        return None
    unspaced = any(script in language for script in _UNSPACED)
    return (
        f"The captions seem to be in {language}. SACO can learn them from nothing, but parsing "
        "(so MemCap and `tuple_f`) serves English and Chinese only, and METEOR, SPICE, "
        "`relevance` and the pretrained decoders and voices serve English only."
        + " Nothing here finds this script's words: put spaces between them."
        * unspaced
    )
