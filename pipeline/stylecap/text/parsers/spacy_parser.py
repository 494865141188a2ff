"""spaCy behind the `Parser` interface."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import spacy
from spacy.tokens import Doc

from stylecap.errors import UnavailableError
from stylecap.text.parsers.spacy_chinese import rejoined, treebank_words
from stylecap.text.parsers.spacy_models import find_model
from stylecap.text.parsers.spacy_to_ud import to_universal
from stylecap.text.trees import Token, Tree

UNUSED = ["tokenizer", "ner", "senter"]


class SpacyParser:
    def __init__(self, model: str) -> None:
        self.folder = find_model(model)
        try:
            # Sentences come as words, and the Chinese models' own tokenizer needs another package.
            config = {"nlp.tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}
            self.nlp = spacy.load(self.folder, exclude=UNUSED, config=config)
        except Exception as error:  # a damaged file fails in whichever library reads it
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise UnavailableError(
                f"parse.model: cannot load a spaCy model from {self.folder}. If it is damaged, "
                f"delete it. spaCy said: {cause}"
            ) from error
        if not self.nlp.has_pipe("parser"):
            raise UnavailableError(f"parse.model: the spaCy model `{model}` has no parser")

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Tree]:
        if self.nlp.lang != "zh":
            return self._trees(sentences, ".")
        trees = self._trees(list(map(treebank_words, sentences)), "\u3002")
        return list(map(rejoined, trees, sentences))

    def _trees(self, sentences: Sequence[Sequence[str]], stop: str) -> list[Tree]:
        docs = self.nlp.pipe((self._doc(s, stop) for s in sentences if s), batch_size=128)
        return [self._tree(words, next(docs)) if words else Tree(()) for words in sentences]

    def save(self, folder: Path) -> None:
        if folder.resolve() != self.folder.resolve():
            shutil.copytree(self.folder, folder, dirs_exist_ok=True)

    def _doc(self, words: Sequence[str], stop: str) -> Doc:
        """One sentence, ending in a full stop like those that the model learnt from."""
        starts: list[bool | int | None] = [True, *[False] * len(words)]
        return Doc(self.nlp.vocab, words=[*words, stop], sent_starts=starts)

    def _tree(self, words: Sequence[str], doc: Doc) -> Tree:
        tokens = []
        for word, found in zip(words, doc, strict=False):
            head = 0 if found.head.i in (found.i, len(words)) else found.head.i + 1
            lemma, upos, xpos = found.lemma_.lower() or word, found.pos_ or "X", found.tag_ or "_"
            tokens.append(Token(word, lemma, upos, head, found.dep_ or "dep", xpos))
        tree = _single_root(tokens)
        return to_universal(tree) if self.nlp.lang == "en" else tree


def _single_root(tokens: list[Token]) -> Tree:
    """spaCy may leave several words without a head: the first one takes the others."""
    root, *others = (i for i, token in enumerate(tokens) if token.head == 0)
    tokens[root] = replace(tokens[root], deprel="root")
    for i in others:
        tokens[i] = replace(tokens[i], head=root + 1, deprel="dep")
    return Tree(tuple(tokens))
