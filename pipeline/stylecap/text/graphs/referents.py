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
    if word.role == "conj" and word.head and word.head.role in MODIFIERS and not word.under("det"):
        return False
    if word.form in lexicon.PLACES and not word.under("det", "case"):
        return False
    if word.form in lexicon.COLOURS and word.role != "obj" and not preposition(word):
        return word.is_noun and bool(word.is_plural or word.under("det"))  # the fruit
    return word.is_noun or word.role in ARGUMENTS


def name_parts(noun: Word) -> list[Word]:
    """The words of a compound name, in order: "tennis ball", but only "wall" of "brick wall"."""
    parts = [noun]
    for part in parts:  # grows as it is read
        parts += [
            word
            for word in part.under("compound", "flat", "amod")
            if f"{word.form} {part.lemma}" in lexicon.FIXED_NAMES
            or (word.is_noun and word.role != "amod" and not _describes(word))
        ]
    return sorted(parts, key=lambda word: word.at)


def _describes(modifier: Word) -> bool:
    return modifier.lemma in lexicon.QUALITIES or modifier.form.endswith(("less", "ful", "ous"))


def label(noun: Word) -> str:
    if noun.form in lexicon.PERSONS or noun.form in lexicon.INDEFINITES:
        return (lexicon.PERSONS | lexicon.INDEFINITES)[noun.form]
    if noun.lemma in ("one", "other", "another") and (earlier := _mentions_before(noun)):
        return label(earlier[0])
    name = noun.form if noun.form in lexicon.PLURAL_NAMES else noun.lemma
    return " ".join(name if part is noun else part.form for part in name_parts(noun))


def conjuncts(word: Word) -> list[Word]:
    """The word and those joined to it by "and" that play the same part."""
    joined = [word]
    for member in joined:  # grows as it is read
        joined += [
            other
            for other in member.under("conj")
            if not other.under("nsubj") and other.upos != "VERB"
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
            return _described(word, predicate)
        describes_object = word.role == "xcomp" and word.upos != "VERB"  # "keeps his eyes open"
        if describes_object and word.head and (objects := word.head.under("obj")):
            return referents(objects[0])
        word = word.head
    return _mentions_before(predicate)[:1]


def _described(noun: Word, predicate: Word) -> list[Word]:
    """In "a man and a woman sitting", both sit, unless the man has a clause of his own."""
    first = noun.head if noun.role == "conj" and noun.head else noun
    group = [word for word in conjuncts(first) if is_object(word) and word.at < predicate.at]
    alike = len({word.lemma in lexicon.AGENTS for word in group}) == 1
    free = not any(word.under("acl") for word in group if word is not noun)
    return group if noun in group and alike and free else [noun]


def _mentions_before(word: Word) -> list[Word]:
    return [w for w in word.sentence[: word.at] if w.is_noun and is_object(w)]


def _person(pronoun: Word, earlier: list[Word]) -> Word:
    """The first person or animal that fits. With none, the first such pronoun is the object."""
    kind = lexicon.PERSONS[pronoun.form]
    unfit = lexicon.NEVER_CALLED[kind]
    agents = [word for word in earlier if word.lemma in lexicon.AGENTS and word.lemma not in unfit]
    first = next(word for word in pronoun.sentence if lexicon.PERSONS.get(word.form) == kind)
    others = [word for word in earlier if word.at < first.at and word.lemma not in unfit]
    return (agents or others or [first])[0]


def _antecedent(pronoun: Word) -> Word | None:
    """A caption's pronouns mostly point at its first noun, and "it" as an object at a later one."""
    if pronoun.upos not in ("PRON", "DET"):
        return None
    if pronoun.form in lexicon.RELATIVES:
        clause = next((word for word in pronoun.ancestors() if word.role == "acl"), None)
        return clause.head if clause and clause.head and is_object(clause.head) else None
    earlier = _mentions_before(pronoun)
    if pronoun.form in lexicon.PERSONS:
        return _person(pronoun, earlier)
    if not earlier or pronoun.lemma in lexicon.SPEAKERS:
        return None
    if pronoun.form == "it" and pronoun.role != "nsubj":
        if pronoun.role == "obj":
            return earlier[-1]
        return earlier[max(0, len(earlier) - 2)]  # "a box with a cat in it"
    return earlier[0]
