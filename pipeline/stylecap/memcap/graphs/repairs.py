"""Mends the mistakes that parsers trained on prose make in captions.

Captions are often bare noun phrases and never commands, and their verbs (runs, jumps, swimming)
are also nouns. Each repair looks for a reading that English does not allow, or that no caption
is likely to mean.
"""

import re
from collections.abc import Sequence

from stylecap.memcap.graphs import lexicon
from stylecap.memcap.graphs.phrases import Word, preposition


def repair(words: Sequence[Word]) -> None:
    for rule in (
        _noun_taken_for_other,
        _verb_taken_for_noun,
        _verb_taken_for_compound,
        _clause_taken_for_modifier,
        _participle_on_wrong_noun,
        _list_taken_for_apposition,
        _garment_joined_to_wearer,
        _fronted_object,
        _participle_lemma,
    ):
        for word in words:
            rule(word)


def _noun_taken_for_other(word: Word) -> None:
    """In "sign on a wall" or "a black oven", the head is a noun, whatever its tag."""
    if word.is_noun or word.role in ("amod", "compound", "case"):
        return
    after = word.beside(1)
    command = word.at == 0 and word.xpos in ("VB", "VBP", "UH") and word.role != "aux"
    modified = word.upos in ("VERB", "ADV", "INTJ") and any(
        w.at < word.at for w in word.under("det", "amod", "compound")
    )
    if after and _is_action(after) and word.lemma in lexicon.AGENTS:
        word.deprel = "nsubj" if word.role in ("discourse", "dep") else word.deprel
    elif word.under("nsubj", "aux", "obj") or not (command or modified):
        return
    word.upos, word.xpos = "NOUN", "NNS" if word.xpos == "VBZ" else "NN"
    word.lemma = word.lemma if word.is_plural else word.form


def _verb_taken_for_noun(word: Word) -> None:
    """In "a boy winks", a noun would need a copula to have a subject."""
    if not word.is_noun or word.under("cop", "case", "det", "amod"):
        return
    joined_to_verb = word.role == "conj" and word.head is not None and word.head.upos == "VERB"
    if (word.is_plural or _is_action(word)) and (word.under("nsubj") or joined_to_verb):
        _make_verb(word)


def _verb_taken_for_compound(word: Word) -> None:
    """Neither "a dog jumps" nor "a dog jumping" is a kind of jump."""
    noun = word.beside(-1)
    if not noun or not noun.is_noun or noun.lemma in lexicon.QUALITIES:
        return
    if noun.role not in ("compound", "conj") or word not in noun.ancestors()[:2]:
        return
    if word.role in ("compound", "amod") or word.under("nsubj") or not _reads_as_verb(word, noun):
        return
    later = [child for child in word.children if child.at > word.at]
    noun.replace(word, "acl")
    for child in later:
        child.attach(word)
    _make_verb(word)
    if word.xpos == "VBZ" and noun.lemma not in lexicon.AGENTS and (agent := _agent_above(noun)):
        word.attach(agent)


def _reads_as_verb(word: Word, noun: Word) -> bool:
    if word.upos == "VERB":
        return True
    agent = noun.lemma in lexicon.AGENTS
    if _is_action(word):
        return agent or not any(other.upos in ("VERB", "AUX") for other in word.sentence)
    if not word.is_plural:
        return agent and noun.is_plural and word.role in ("root", "nsubj")  # "girls wrestle"
    if any(count.form != "one" for count in word.under("nummod")):
        return False
    singular = any(w.form in ("a", "an", "one", "another") for w in word.under("det", "nummod"))
    return singular or (agent and word.role in ("root", "advcl") and bool(word.under("nmod")))


def _clause_taken_for_modifier(word: Word) -> None:
    """In "a fence surrounding fields" and "snow covered trees", the first noun does the verb."""
    noun, target = word.beside(-1), word.head
    if word.upos != "VERB" or word.role != "amod" or not target or target.at < word.at:
        return
    if not noun or not noun.is_noun or noun.head not in (word, target):
        return
    if noun.lemma in lexicon.QUALITIES and noun.head is target:  # "a metal folding chair"
        return
    if word.xpos == "VBG":
        earlier = [child for child in target.children if child.at < noun.at]
        noun.attach(target.head, target.deprel)
        for child in earlier:
            child.attach(noun)
        word.attach(noun, "acl")
        target.attach(word, "obj")
    else:
        noun.attach(word, "obl:agent")
        word.deprel, word.xpos = "acl", "VBN"


def _participle_on_wrong_noun(word: Word) -> None:
    """In "a girl in a jacket holding a bottle", the jacket holds nothing."""
    host = word.head
    if word.deprel != "acl" or word.xpos != "VBG" or not host or host.lemma in lexicon.AGENTS:
        return
    link = preposition(host)
    if link == "of" or (link == "with" and not word.under("obj")):  # "with its tongue hanging out"
        return
    if agent := _agent_above(host):
        word.attach(agent)


def _list_taken_for_apposition(word: Word) -> None:
    """In "a man, a woman and a child", the woman is not another name for the man."""
    if word.role == "appos" and word.under("conj"):
        word.deprel = "conj"


def _garment_joined_to_wearer(word: Word) -> None:
    """In "a man in a coat and hat", the hat goes with the coat."""
    wearer = word.head
    if word.role != "conj" or not word.is_noun or word.lemma in lexicon.AGENTS:
        return
    if wearer and wearer.lemma in lexicon.AGENTS:
        worn = [w for w in wearer.under("nmod") if preposition(w) == "in"]
        worn += [
            w for verb in wearer.under("acl") if verb.lemma == "wear" for w in verb.under("obj")
        ]
        if worn and worn[-1].at < word.at:
            word.attach(worn[-1])


def _fronted_object(word: Word) -> None:
    """In "the plate the food is on", only the food is a subject: "on" belongs to the plate."""
    subjects, last = word.under("nsubj"), word.sentence[-1]
    if len(subjects) != 2 or last.xpos not in ("IN", "RP", "RB") or last.under("obl", "obj"):
        return
    if last is word and (copulas := word.under("cop")):
        copulas[0].replace(word, "dep")
        word = copulas[0]
    if last.head is word:
        subjects[0].deprel = "obl"
        last.attach(subjects[0], "case")


def _participle_lemma(word: Word) -> None:
    """spaCy derives "swinging" from "swinge" and "waterskiing" from "waterskie"."""
    if word.xpos == "VBG" and word.form.endswith(("winging", "singing", "iing")):
        word.lemma = word.form.removesuffix("ing")


def _agent_above(word: Word) -> Word | None:
    """The nearest person or animal that this word's phrase describes, or is governed by."""
    for above in word.ancestors():
        for candidate in (above, *above.under("nsubj")):
            if candidate.lemma in lexicon.AGENTS and candidate.at < word.at:
                return None if word in candidate.ancestors() else candidate
    return None


def _is_action(word: Word) -> bool:
    return bool(re.search("[aeiouy].*ing$", word.form)) and word.form not in lexicon.ING_NOUNS


def _make_verb(word: Word) -> None:
    if word.is_noun and _is_action(word):
        word.lemma, word.xpos = _infinitive(word.form), "VBG"
    elif word.is_noun:
        word.xpos = "VBZ"
    word.upos = "VERB"


def _infinitive(participle: str) -> str:
    """By the rules of spelling: running, riding, dancing and jumping."""
    stem = participle.removesuffix("ing")
    if re.search(r"([bdgmnprt])\1$", stem):
        return stem[:-1]
    drops_e = re.search(r"^[^aeiou]*[aeiou][^aeiouwxy]$|[cv]$|[^aeioulrw]l$", stem)
    return stem + "e" if drops_e else stem
