"""The example sentences in a voice's file: a list, prose, subtitles, a chat or a dialogue.

The kind of text is detected, and its times, names, addresses and markup are removed.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import pysubs2

from stylecap.data.entries import counted, tidy
from stylecap.data.prose import (
    BULLET,
    NumberedLine,
    ends_sentence,
    is_heading,
    is_wrapped,
    joined,
    paragraphs_of,
    runs_on,
    sentences_of,
    without_emphasis,
)
from stylecap.data.text_files import LocatedText
from stylecap.errors import InputError
from stylecap.text.non_captions import why_no_caption

SUFFIXES = (".txt", ".md", ".srt", ".vtt", ".ass", ".ssa", ".sbv")
LONGEST_EXAMPLE = 300  # characters: a longer line is a paragraph

_NOT_TEXT = {
    "JSON": r'(?:window\.[\w.]+ = )?(?:\[\s*)?\{\s*"|\[\s*"',
    "a web page or XML": r"(?i)<(?:!doctype|html|\?xml)",
    "a word processor's file": r"\{\\rtf|%PDF-",
    "a table": r"(?i)(?=.{0,300}\n)(?=.*\w[,;\t]\"?\w)(?:[\w\"]*[,;\t])*\"?(?:full_)?"
    r"(?:caption|text|tweet|message|content)s?\"?(?:[,;\t][\w\"]*)*\n",
}
_SUBTITLES = re.compile(
    r"(?m)^[\d:.,]{5,} *--> *\d|^\[Script Info\]|^\d+:[\d:.]{9},\d+:[\d:.]{9}$|^\{\d+\}\{\d+\}"
)
_CUE = re.compile(r"(?m)^[\d:.]+ *-->.*(?:\n.+)*")
_SOUND = re.compile(r"\[[^][]*\]|\([^()]*\)|<[^<>]*>|[\u266a\u266b]|^-+ *|^>> *|^[A-Z][A-Z .]+: ")
_GUTENBERG = re.compile(r"(?i)\*\*\* ?(start|end) of .{0,5}project gutenberg")
_TIME = (
    r"(?:[上下中晚早凌午오][午上晨前後전후] ?)?\d{1,2}[:.]\d\d(?:[:.]\d\d(?:\.\d+)?)?"
    r"(?: ?[ap]\.? ?m\b\.?|Z\b|[+-]\d\d:?\d\d| UTC)?"
)
_DATE = (
    r"(?:\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?"
    r"|(?:[a-z]{3,9}\.? \d{1,2},|\d{1,2} [a-z]{3,9}) \d{4}(?: at)?)"
)
_STAMP = re.compile(
    rf"(?i)(?:[\[(](?:{_DATE},? )?{_TIME}(?:, {_DATE})?[\])]|{_DATE},?[ T]{_TIME}"
    rf"|{_TIME}(?= <|(?: -)? [^\W\d]+: ))(?: ?[-\u2013:])? *"
)
_SENDER = re.compile(r"<([^<>]{1,40})> *|([^:]{1,40}):(?: +|$)")
_HEADER = re.compile(  # a line of its own above the message, as in Discord, Slack and Telegram
    rf"(?i)(?:.{{1,40}}?(?:[\u2014\[]|{_DATE},?|(?:to|yester)day at) ?{_TIME}\]?"
    rf"|[^\d ]{{1,30}}(?-i: [^\d a-z][^\d ]*){{0,3}} \d{{1,2}}:\d\d [ap]m|{_TIME})"
)
_TABBED = re.compile(rf"(?im)^({_TIME})\t([^\t\n]{{1,40}})\t")  # as LINE writes a message
_SPEAKER = re.compile(r"([^\W\d][\w.'-]*(?: [\w.'-]+){0,2}): +")
_NOTICE = re.compile(
    r"(?i)<[^<>]*>|\w+ omitted|.*\(file attached\)|(?:this message was|you) deleted.{0,14}"
    rf"|{_DATE} ?\(\w+\)|missed \w+ call|messages and calls are end-to-end encrypted.*"
)
_ADDRESS = re.compile(
    r"(?:https?://|\bwww\.|\bpic\.twitter\.com/)\S*[^\s.,!?)]|^RT @\w+:"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.\w+)+|(?<![\w@])@\w+(?:[.@]\w+)*|<This message was edited>"
)
_MARKUP = re.compile(  # of HTML, Discord, Slack and Markdown; a link's words stay
    r"</?(?:a|b|i|u|em|strong|span)(?: [\w-]+=[^<>]*)?>|<a?:\w+:\d+>|<[@#][!&]?\w+>|^> "
    r"|!\[[^][]*\]\([^()]*\)|\[([^][]*)\]\((?:https?:|[./#])[^()]*\)"
)
_BREAK = re.compile(r"</?(?:p|div|br ?/?)>")
_ENTITY = re.compile(r"&(?:amp;)*#?\w{2,8};")


@dataclass
class VoiceText:
    """The sentences that were found in a text, and what was dropped from it."""

    kind: str | None = None  # what the text was taken for, unless it is one example a line
    kept: list[LocatedText] = field(default_factory=list)
    dropped: list[LocatedText] = field(default_factory=list)  # with the reason in place of the text
    cleaned: int = 0  # lines from which an address, a name or markup was removed

    @property
    def remark(self) -> str:
        """How the text was understood; nothing if each line was taken as it is."""
        said = [f"read as {self.kind}"] if self.kind else []
        if self.cleaned:
            said.append(f"addresses, @names and markup go from {counted(self.cleaned, 'line')}")
        return "; ".join(said)

    def warnings(self) -> list[str]:
        left = [f"{place} is left out: {reason}" for place, reason in self.dropped[:3]]
        more = [f"{len(self.dropped) - 3:,} more are left out"] * (len(self.dropped) > 3)
        return [*filter(None, [self.remark]), *left, *more]


def examples_of(text: str, path: Path) -> VoiceText:
    """Finds a text's examples. A line of a plain list stays one, however many sentences it has."""
    for kind, start in _NOT_TEXT.items():
        if re.match(start, text[:1000].lstrip()):
            cause = f"this looks like {kind}: save the sentences alone as text, one a line"
            raise InputError(path, cause)
    found = VoiceText()
    written = _TABBED.sub(r"[\1] \2: ", text).split("\n")
    lines = [(number, tidy(line)) for number, line in enumerate(written, start=1)]
    filled = [line for line in lines if line[1]]
    if _SUBTITLES.search(text[:5000]):
        found.kind, pieces = "subtitles, without times, tags and sounds", _subtitles(text, path)
    elif _is_chat([text for _, text in filled]):
        pieces = _chat(filled, found)
    elif _is_dialogue([text for _, text in filled]):
        found.kind = "a dialogue, without the speakers' names"
        pieces = ((f"line {n}", text[_after_speaker(text) :]) for n, text in filled)
    else:
        pieces = _lines_or_prose(lines, found)
    for place, piece in pieces:
        plain = _MARKUP.sub(r"\1", _BREAK.sub(" ", piece))
        plain = _ENTITY.sub(lambda code: html.unescape(re.sub("(amp;)+(?=.)", "", code[0])), plain)
        if (plain := _ADDRESS.sub("", plain)) != piece:
            found.cleaned += 1
            plain = re.sub(r" (?=[,.!?:](?: |$))| ?\(\)", "", tidy(plain)).lstrip(",.: ")
        if reason := why_no_caption(plain) if plain else "it is only an address or a name":
            found.dropped.append((place, reason))
        else:
            parts = sentences_of(plain) if len(plain) > LONGEST_EXAMPLE else [plain]
            found.kept += [(place, part) for part in parts]
            if len(plain) > LONGEST_EXAMPLE:
                found.kind = found.kind or "a list, whose long lines are split into sentences"
    return found


def _lines_or_prose(lines: list[NumberedLine], found: VoiceText) -> Iterator[LocatedText]:
    marks = {mark[1].lower(): n for n, text in lines if (mark := _GUTENBERG.match(text))}
    if marks:
        first, last = marks.get("start", 0), marks.get("end", len(lines) + 1)
        outside = [(1, first)] * (first > 0) + [(last, len(lines))] * (last <= len(lines))
        found.dropped += [(f"lines {a} to {b}", "it is outside the book") for a, b in outside]
        lines = lines[first : last - 1]
    paragraphs = paragraphs_of(lines)
    filled = [line for paragraph in paragraphs for line in paragraph]
    long = sum(len(text) * (1 if len(text) > LONGEST_EXAMPLE else -1) for _, text in filled) > 0
    if not (wrapped := is_wrapped(paragraphs)):
        paragraphs = [[line] for line in filled]
    if is_prose := bool(marks or wrapped or long):
        found.kind = "prose, and split into sentences"
    bullets = 2 * sum(bool(BULLET.match(text)) for _, text in filled) > len(filled)
    if bullets and not is_prose:
        found.kind = "a list, without its bullets or numbers"
    for paragraph in paragraphs:
        place, text = f"line {paragraph[0][0]}", joined(text for _, text in paragraph)
        if is_heading(text) if is_prose else re.match("#{1,6} ", text):
            found.dropped.append((place, "it is a heading"))
        elif is_prose:
            text = without_emphasis(BULLET.sub("", text))
            yield from ((place, sentence) for sentence in sentences_of(text))
        else:
            yield place, BULLET.sub("", text) if bullets else text


def _subtitles(text: str, path: Path) -> Iterator[LocatedText]:
    if text.lstrip().startswith("WEBVTT"):  # pysubs2 takes notes and cues' names for speech
        text = "\n\n".join(["WEBVTT", *_CUE.findall(text)])
    try:
        cues = [cue for cue in pysubs2.SSAFile.from_string(text, fps=25) if cue.is_text]
    except (pysubs2.Pysubs2Error, ValueError, LookupError, TypeError) as error:
        cause = f"this looks like subtitles, but cannot be read ({error}): save it as SubRip"
        raise InputError(path, cause) from error
    shown: list[NumberedLine] = []
    for number, cue in enumerate(cues, start=1):
        lines = (tidy(_SOUND.sub("", _SOUND.sub("", s).strip())) for s in cue.plaintext.split("\n"))
        for line in filter(None, lines):
            if not shown or line != shown[-1][1]:  # rolling subtitles show each line twice
                shown.append((number, line))
    punctuated = 8 * sum(ends_sentence(line) for _, line in shown) >= len(shown)
    runs: list[list[NumberedLine]] = []
    for number, line in shown:
        same_cue = runs and runs[-1][-1][0] == number
        if same_cue or (runs and punctuated and runs_on(runs[-1][-1][1], line)):
            runs[-1].append((number, line))
        else:
            runs.append([(number, line)])
    for run in runs:
        sentences = sentences_of(joined(line for _, line in run))
        yield from ((f"subtitle {run[0][0]}", sentence) for sentence in sentences)


def _is_chat(lines: Sequence[str]) -> bool:
    stamped = [bool(_STAMP.match(line) or _HEADER.fullmatch(line)) for line in lines]
    return any(stamped[:5]) and 4 * sum(stamped) >= len(lines) and sum(stamped) > 1


def _is_dialogue(lines: Sequence[str]) -> bool:
    """A few names that take turns, unlike the labels in a list of posts, such as `Mood:`."""
    names = [speaker[1] for line in lines if (speaker := _SPEAKER.match(line))]
    return len(names) >= 0.8 * len(lines) and 1 < len(set(names)) <= len(names) / 2


def _after_speaker(line: str) -> int:
    return speaker.end() if (speaker := _SPEAKER.match(line)) else 0


def _chat(lines: Sequence[NumberedLine], found: VoiceText) -> Iterator[LocatedText]:
    stamps = [_STAMP.match(text) for _, text in lines]
    senders = [stamp and _SENDER.match(stamp.string, stamp.end()) for stamp in stamps]
    names = {sender[1] or sender[2] for sender in senders if sender}
    named = 2 * sum(map(bool, senders)) > sum(map(bool, stamps))
    found.kind = "a chat, without times and names"
    if named and len(names) > 1:
        found.kind += f", in which the messages of all {len(names)} senders count"
    # A stamp and a name may have a line of their own, above the message.
    above = not named and not any(a and b for a, b in pairwise(stamps)) and not stamps[-1]
    first = next((n for (n, _), stamp in zip(lines, stamps, strict=True) if stamp and named), 0)
    for (number, text), stamp, sender in zip(lines, stamps, senders, strict=True):
        start = sender if named else stamp
        message = text[start.end() :] if start else text
        if above and stamp and len(message.split()) < 4 and not ends_sentence(message):
            continue
        if number < first or (stamp and not start) or _NOTICE.fullmatch(message):
            found.dropped.append((f"line {number}", "it is the app's notice, and no message"))
        elif message and not _HEADER.fullmatch(text):
            yield f"line {number}", message
