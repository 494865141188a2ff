"""Which words name objects, what those are called, and what pronouns and clauses are about."""

from stylecap.text.graphs import lexicon
from stylecap.text.graphs.phrases import preposition
from stylecap.text.graphs.sentence import Word

ARGUMENTS = ("nsubj", "obj", "iobj", "obl", "nmod")
MODIFIERS = ("compound", "flat", "amod", "nummod", "det", "case", "fixed", "advmod", "mark")


def is_object(word: Word) -> bool:
    """A noun that heads its phrase, or another word in a noun's place ("a girl in red")."""
    if word.role in MODIFIERS or word.upos in ("PUNCT", "ADP", "AUX", "CCONJ", "PART"):
        return False
    if word.upos in ("PRON", "DET"):
        return word.form in lexicon.INDEFINITES or word.form == "another"
    if word.role == "conj" and word.head and word.head.role in MODIFIERS:
        return False
    if word.form in lexicon.COLOURS and word.under("cop") and not preposition(word):
        return False
    return word.is_noun or word.role in ARGUMENTS


def name_parts(noun: Word) -> list[Word]:
    """The words of a compound name, in order: "tennis ball", but only "wall" of "brick wall"."""
    parts = [noun]
    for part in parts:  # grows as it is read
        parts += [
            word
            for word in part.under("compound", "flat", "amod")
            if f"{word.form} {part.lemma}" in lexicon.FIXED_NAMES
            or (word.is_noun and word.lemma not in lexicon.QUALITIES and word.role != "amod")
        ]
    return sorted(parts, key=lambda word: word.at)


def label(noun: Word) -> str:
    if noun.form in lexicon.PERSONS or noun.form in lexicon.INDEFINITES:
        return (lexicon.PERSONS | lexicon.INDEFINITES)[noun.form]
    if noun.lemma in ("one", "other", "another") and (earlier := _mentions_before(noun)):
        return label(earlier[0])
    return " ".join(noun.lemma if part is noun else part.form for part in name_parts(noun))


def conjuncts(word: Word) -> list[Word]:
    """The word and those joined to it by "and" that play the same part."""
    joined = [word]
    for member in joined:  # grows as it is read
        joined += [
            other
            for other in member.under("conj")
            if not other.under("nsubj") and (other.upos == "VERB") == (word.upos == "VERB")
        ]
    return joined


def referents(word: Word) -> list[Word]:
    """The objects that a phrase stands for: one for each conjunct, with pronouns resolved."""
    found = (member if is_object(member) else _antecedent(member) for member in conjuncts(word))
    return [referent for referent in found if referent]


def subjects(predicate: Word) -> list[Word]:
    """What a predicate is said of. One without a subject borrows it from the words above it."""
    word: Word | None = predicate
    while word:
        if own := word.under("nsubj"):
            return [referent for subject in own for referent in referents(subject)]
        if word is not predicate and is_object(word):
            return referents(word) if word.head is None else [word]
        if word.role == "xcomp" and word.head and (objects := word.head.under("obj")):
            return referents(objects[0]) if word.upos != "VERB" else subjects(word.head)
        word = word.head
    return _mentions_before(predicate)[:1]


def _mentions_before(word: Word) -> list[Word]:
    return [w for w in word.sentence[: word.at] if w.is_noun and is_object(w)]


def _antecedent(pronoun: Word) -> Word | None:
    """A caption's pronouns mostly point at its first noun, and "it" as an object at a later one."""
    if pronoun.upos not in ("PRON", "DET"):
        return None
    if pronoun.form in lexicon.RELATIVES:
        clause = next((word for word in pronoun.ancestors() if word.role == "acl"), None)
        return clause.head if clause and clause.head and is_object(clause.head) else None
    earlier = _mentions_before(pronoun)
    if not earlier:
        named = (w for w in pronoun.sentence[: pronoun.at + 1] if w.form in lexicon.PERSONS)
        return next(named, None)
    if pronoun.form == "it" and pronoun.role != "nsubj":
        if pronoun.role == "obj":
            return earlier[-1]
        return earlier[max(0, len(earlier) - 2)]  # "a box with a cat in it"
    return earlier[0]
