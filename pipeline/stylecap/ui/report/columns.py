"""What the report says of each score: its meaning, which way is good, and who was tuned for it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

Settings = Mapping[str, Any]  # sections of params.yaml


class Column(NamedTuple):
    title: str
    meaning: str
    higher: bool = True  # is better


LEADING = {
    "own_style": Column("own style", "% that a judge puts in the style asked for, of all styles"),
    "sense": Column("sense", "how well they read to a language model, 0 to 100"),
    "relevance": Column("relevance", "how well they fit the photo: SigLIP's cosine, x100"),
}
OVERLAP = {
    "cider": Column("CIDEr", "phrases shared with the references, the rare ones most"),
    "bleu1": Column("BLEU-1", "shared words"),
    "bleu3": Column("BLEU-3", "shared runs of up to 3 words"),
    "bleu4": Column("BLEU-4", "shared runs of up to 4 words"),
    "meteor": Column("METEOR", "shared words, stems and synonyms"),
    "rouge_l": Column("ROUGE-L", "the longest shared sequence"),
    "spice": Column("SPICE", "shared objects and relations"),
}
WORDING = {
    "distinct": Column("distinct", "% that differ from one another"),
    "endings": Column("stock endings", "% that end in one of the ten commonest phrases", False),
    "repeats": Column("repeats", "% that use a content word twice", False),
    "words": Column("vocabulary", "its size, as a % of the training text's"),
    "pet_word": Column("pet word", "by how many points the most overused word is overused", False),
}
NOT_FACTUAL = {
    "cls": Column("cls", "% that are not factual, in any style, by a logistic regression"),
    "cls_bert": Column("cls, BERT", "% that are not factual, in any style, by a BERT"),
    "ppl": Column("ppl", "perplexity under the style's trigram model", False),
}
GROUPS = {
    "Style, sense and relevance": LEADING,
    "Overlap with the references": OVERLAP,
    "Variety and wording": WORDING,
    "The papers' style scores, which one repeated phrase can win": NOT_FACTUAL,
}
COLUMNS = LEADING | OVERLAP | WORDING | NOT_FACTUAL

# The scores that the verdict tests. `cls` stands in only where no judge gave an `own_style`.
TESTED = ("own_style", "cls", "sense", "relevance", "cider")

REWARDED, CHOSEN = "fine-tuning rewards it", "it helps to choose among captions"
DRAFTED = "the writer avoids drafts that repeat a word"
SAME_ENCODER = "the model sees photos through a SigLIP, as the judge does"


def tuned_against(model: str, settings: Settings) -> dict[str, str]:
    """Says, by score, why it is no evidence for this model. The report marks those with a dagger.

    They are the rewards of fine-tuning, the scores that choose among captions, `repeats` and
    `sense` for a pretrained writer, and `relevance` for a model that sees through SigLIP.
    `model` is `saco`, `memcap`, or any other name for a baseline.
    """
    method = model if model in ("saco", "memcap") else "baseline"
    reasons: dict[str, list[str]] = {}
    for score, reason in _reasons(method, settings):
        reasons.setdefault(score, []).append(reason)
    return {score: ", and ".join(own) for score, own in reasons.items()}


def _reasons(method: str, settings: Settings) -> Iterator[tuple[str, str]]:
    finetune, writing = settings[f"{method}_finetune"], settings["generate"][method]
    is_memcap = method == "memcap"
    if is_memcap and settings["memcap"].get("writer"):
        yield from ((score, DRAFTED) for score in ("repeats", "sense"))
    else:
        if finetune["epochs"]:
            rewards = finetune.get("rewards") or {"cider": 1, "cls": finetune.get("style_reward")}
            yield from ((score, REWARDED) for score, weight in rewards.items() if weight)
        if ranking := writing.get("ranking"):
            weights = {"cider": 1, "cls": ranking["style"], "endings": ranking["variety"]}
            yield from ((score, CHOSEN) for score, weight in weights.items() if weight)
        if (writing.get("selection") or {}).get("style"):
            yield "cls", CHOSEN
    by_updown = not settings["describe"]["model"] and settings["updown"]["reads"] == "features"
    if settings["features"]["backend"] == "siglip" and (by_updown or not is_memcap):
        yield "relevance", SAME_ENCODER
