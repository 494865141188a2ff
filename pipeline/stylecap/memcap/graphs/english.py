"""From a tree in Universal Dependencies to a scene graph, in the manner of Schuster et al. 2015.

Unlike theirs, these rules use no trained classifier, and a count is an attribute instead of copies
of the object. A verb without an object is an attribute too ("dog": "run"), so that a caption can
be written again from its graph. Some examples:

    a golf ball on a brick path    (golf ball, on, path), (path, brick)
    three goats are eating         (goat, 3), (goat, eat)
    a goat stands next to a barn   (goat, stand next to, barn)
    a fox licks its paw            (fox, lick, paw), (fox, have, paw)
    a mouse is chased by an owl    (owl, chase, mouse)
"""

from collections.abc import Iterator

from stylecap.memcap.graphs import lexicon
from stylecap.memcap.graphs.phrases import Word, linked_words, preposition, simplify
from stylecap.memcap.graphs.repairs import repair
from stylecap.memcap.graphs.trees import Tree
from stylecap.text.scene_graph import SceneGraph

ARGUMENTS = ("nsubj", "obj", "iobj", "obl", "nmod")
MODIFIERS = ("compound", "flat", "amod", "nummod", "det", "case", "fixed", "advmod", "mark")

Attribute = tuple[Word, str]
Relation = tuple[Word, str, Word]
Facts = Iterator[Attribute | Relation]


def scene_graph(tree: Tree) -> SceneGraph:
    words = linked_words(tree)
    repair(words)
    simplify(words)
    facts = list(dict.fromkeys(fact for word in words for fact in _facts(word)))
    attributes = [fact for fact in facts if len(fact) == 2]
    relations = [fact for fact in facts if len(fact) == 3 and fact[0] is not fact[2]]
    mentioned = {word for fact in (*attributes, *relations) for word in fact[::2]}
    nouns = [word for word in words if word in mentioned or is_object(word)]
    number = {noun: n for n, noun in enumerate(nouns)}
    return SceneGraph(
        tuple(label(noun) for noun in nouns),
        tuple((number[owner], quality) for owner, quality in attributes),
        tuple((number[start], predicate, number[end]) for start, predicate, end in relations),
    )


def _facts(word: Word) -> Facts:
    """The attributes and relations that a word gives, as an object or as a predicate."""
    if is_object(word):
        yield from _modifiers(word)
        yield from _possessors(word)
        yield from _noun_complements(word)
        if word.under("cop") or (word.under("nsubj") and preposition(word)):
            yield from _noun_predicate(word)
    elif word.role == "amod" and word.head and word.at < word.head.at:
        return
    elif word.upos in ("VERB", "AUX") and word.role not in ("aux", "cop", "case", "compound"):
        yield from _verb_predicate(word)
    elif _is_predicative(word):
        yield from _adjective_predicate(word)


def _modifiers(noun: Word) -> Facts:
    """Adjectives, materials, counts and measures: "two small wooden boats"."""
    parts = name_parts(noun)
    pending = [w for part in parts for w in part.under("amod", "compound", "nummod")]
    for word in pending:  # grows as it is read
        if word in parts or (word.at > noun.at and word.role == "amod"):
            continue
        if word.form not in lexicon.UNINFORMATIVE and not _is_shade(word):
            yield noun, _quality(word)
        pending += word.under("conj", "amod", "compound", "nummod")
    if any(word.form == "no" for word in noun.under("det")):
        yield noun, "no"
    yield from ((noun, w.form) for w in noun.under("advmod") if w.form in lexicon.PLACES)


def _is_shade(word: Word) -> bool:
    colour = word.beside(1)
    return word.form in lexicon.SHADES and colour is not None and colour.form in lexicon.COLOURS


def _quality(word: Word) -> str:
    if word.role == "nummod":
        measure = word.lemma in lexicon.MEASURES
        return f"{word.lemma} of" if measure else lexicon.DIGITS.get(word.form, word.form)
    if (shade := word.beside(-1)) and _is_shade(shade):
        return f"{shade.form} {word.form}"
    return _negation(word) + (word.lemma if word.xpos == "VBG" or word.is_noun else word.form)


def _negation(word: Word) -> str:
    return "not " if any(w.form in ("not", "n't", "never") for w in word.under("advmod")) else ""


def _possessors(noun: Word) -> Facts:
    for possessor in noun.under("nmod:poss"):
        yield from ((owner, "have", noun) for owner in referents(possessor))


def _complements(word: Word) -> Iterator[tuple[str, Word]]:
    """Each preposition that hangs from a word, with the object that it leads to."""
    for phrase in word.under("nmod", "obl"):
        link = "by" if phrase.deprel == "obl:agent" else preposition(phrase)
        for member in conjuncts(phrase):
            if link := preposition(member) or link:
                yield from ((link, target) for target in referents(member)[:1])


def _noun_complements(noun: Word) -> Facts:
    for link, target in _complements(noun):
        if link != "of":
            yield noun, link, target
        elif noun.lemma in lexicon.CONTAINERS and not target.under("det"):
            yield target, "in", noun
        elif noun.lemma in lexicon.DEPICTIONS or _is_contents(target, noun):
            yield noun, "of", target
        else:
            yield target, "have", noun


def _is_contents(target: Word, noun: Word) -> bool:
    """True of "a field of grass" and "stacks of books", but not of "the leg of a man"."""
    bare = not target.under("det", "nmod:poss", "nummod")
    return bare and (target.is_plural or any(w.form in ("a", "an") for w in noun.under("det")))


def _noun_predicate(noun: Word) -> Facts:
    """As in "the cat is on a car", or "the man is a clown"."""
    link = _negation(noun) + (preposition(noun) or "be")
    for subject in subjects(noun):
        yield from ((subject, link, target) for target in referents(noun))


def _is_predicative(word: Word) -> bool:
    if word.under("nsubj", "cop"):
        return True
    if word.role == "conj":
        return word.upos == "ADJ" and word.head is not None and _is_predicative(word.head)
    follows = word.head is not None and word.head.at < word.at
    return word.upos == "ADJ" and follows and word.role in ("amod", "xcomp", "acl", "advcl")


def _adjective_predicate(word: Word) -> Facts:
    """As in "the door is black", or "a girl asleep on a bus"."""
    for subject in subjects(word):
        if word.upos not in ("PRON", "DET") and word.form not in ("there", "here"):
            yield subject, _quality(word)
        yield from ((subject, link, target) for link, target in _complements(word))


def _direct_objects(verb: Word) -> list[Word]:
    if verb.deprel == "acl:relcl" and verb.head and not verb.under("obj", "obl", "advmod"):
        return [w for w in referents(verb.head)[:1] if w not in subjects(verb)]  # "a hat he wears"
    return [target for phrase in verb.under("obj", "iobj") for target in referents(phrase)]


def _verb_predicate(verb: Word) -> Facts:
    """The verb is named once: with its object, else with its first preposition, else alone."""
    particles = [
        word.form
        for word in verb.under("compound:prt", "advmod")
        if word.form in lexicon.PARTICLES and word.at > verb.at
    ]
    action = _negation(verb) + " ".join([verb.lemma, *particles])
    objects = _direct_objects(verb)
    complements = list(_complements(verb))
    places = [word.form for word in verb.under("advmod") if word.form in lexicon.PLACES]
    passive = verb.xpos == "VBN" or (verb.xpos == "VBD" and not objects)
    empty = verb.lemma == "be" or (passive and verb.lemma in lexicon.EMPTY_VERBS)
    leads = verb.lemma in lexicon.LEADING_VERBS and verb.under("xcomp", "ccomp")
    for subject in subjects(verb):
        yield from ((subject, action, target) for target in objects)
        for n, (link, target) in enumerate(complements):
            if passive and link == "by":
                yield target, action, subject
            elif objects or empty or n > 0:
                yield subject, link, target
            else:
                yield subject, f"{action} {link}", target
        if not (objects or complements or empty or leads):
            yield subject, " ".join([_quality(verb), *particles]) if passive else action
        yield from ((subject, place) for place in places)


# Which words name objects, what those are called, and what pronouns and clauses refer to.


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
    """An object's name in the graph."""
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
