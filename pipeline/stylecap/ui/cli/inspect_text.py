"""What `stylecap inspect` prints. Each function turns one view into lines of text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from stylecap.progress import readable_size
from stylecap.ui.report.mining import NOTHING_MINED, mining_table

View = Mapping[str, Any]
Lines = Iterator[str]

NOT_MADE = "  not made yet"
SCORES = ("objects", "roi", "triplet", "p")


def workspace(rows: Sequence[View]) -> Lines:
    def cells(row: View) -> Sequence[str]:
        size = "" if row["state"] == "missing" else readable_size(row["bytes"])
        why = f" ({row['why']})" if row["why"] and row["state"] != "missing" else ""
        return row["path"], size.rjust(8), row["stage"], row["state"] + why

    yield from _table([("artifact", "size".rjust(8), "made by", "state"), *map(cells, rows)], "")
    behind = sum(row["state"] != "current" for row in rows)
    advice = f"{behind} are stale or missing: run `dvc repro`" if behind else "all are current"
    yield from (
        "",
        f"{len(rows)} artifacts, {readable_size(sum(r['bytes'] for r in rows))}; {advice}.",
    )


def photo(view: View) -> Lines:
    yield f"{view['id']}: a {view['split']} photo of `{view['source']}`, at {view['path']}"
    yield from ("", "Tags, with left, top, right and bottom")
    tags = [(t["tag"], f"{t['score']:.2f}", str(t["box"])) for t in view["tags"] or []]
    yield from _table(tags) if tags else [NOT_MADE if view["tags"] is None else "  none"]
    yield from ("", "Features")
    if about := view["features"]:
        yield f"  {about['backbone']}: {about['shape']}, in row {about['row']} of grid.h5"
        yield f"  mean {about['mean']}, deviation {about['deviation']}; each cell's norm:"
        yield from ("  " + "".join(f"{norm:7.1f}" for norm in row) for row in about["norms"])
    else:
        yield NOT_MADE
    if view["description"]:
        yield from ("", "Description", f"  {view['description']}")
    yield from ("", "References")
    yield from _table((r["id"], r["style"], r["text"]) for r in view["references"])
    yield from ("", "Captions")
    yield from _table((c["model"], c["style"], c["text"]) for c in view["captions"])
    if view["drew_on"]:
        yield from ("", "Lines that MemCap's captions drew on, the nearest first")
        yield from _table((line["style"], line["text"]) for line in view["drew_on"])
    if view["graph"]:
        yield from ("", "Scene graph of its description", *_graph(view["graph"]))


def sentence(view: View) -> Lines:
    if "content" in view:
        yield from (view["text"], "", f"Content: {view['content']}")
        yield from ("", "Lines of the memory whose content is nearest, by cosine")
        yield from _table((n["style"], f"{n['cosine']:.3f}", n["text"]) for n in view["nearest"])
        return
    yield from (view["text"], "", "Tree, with * on style words", *_branch(view["tree"], 0, 1))
    yield from ("", "Pruning, with the factual model's perplexity")
    yield f"  {view['perplexity']:8.1f}  the whole sentence"
    for step in view["steps"]:
        yield f'  {step["perplexity"]:8.1f}  without "{step["cut"]}": {step["left"]}'
    yield from ("", f"Style words: {' '.join(view['style_words']) or 'none'}")
    yield from ("", "Scene graph of the content", *_graph(view["graph"]))


def triplet(view: View) -> Lines:
    anchor = view["anchor"]
    yield f"{anchor['id']} ({anchor['photo']}, {anchor['style']}): {anchor['text']}"
    yield f"Objects: {', '.join(anchor['tags']) or 'none, so the first epoch leaves it out'}"
    terms = " + ".join(f"{weight:.3f} {part}" for part, weight in view["weights"].items())
    yield from ("", f"Eq. 14 in epoch {view['epoch']}: P = {terms}")
    yield f"P_max is {view['p_max']:.3f}, so a negative must score below {view['threshold']:.3f}"
    titles = {"positives": "Positives: one of these is drawn", "negatives": "Negatives: one draw"}
    if view["style_negatives"]:
        titles["style_negatives"] = "Style negative: its own photo in another style"
    for part, title in titles.items():
        rows = [
            (*(f"{row[name]:.3f}" for name in SCORES), row["id"], row["style"], row["text"])
            for row in view[part]
        ]
        heading = ("objects", "roi", "triplet", "P", "id", "style", "caption")
        yield from ("", title, *_table([heading, *rows] if rows else []))


def slots(view: View) -> Lines:
    if len(view["slots"]) > 1:
        yield f"The {view['style']} slots, the most read first"
        rows = [
            (str(s["slot"]), f"{s['share_of_reads']:.1%}", "".join(p["text"] for p in s["phrases"]))
            for s in view["slots"]
        ]
        yield from _table([("slot", "reads", "nearest phrase"), *rows])
        return
    (slot,) = view["slots"]
    yield f"Slot {slot['slot']} of `{view['style']}`: {slot['share_of_reads']:.1%} of all reads"
    titles = {"phrases": "Style phrases nearest to M_s", "sentences": "Contents nearest to M'_s"}
    for part, title in titles.items():
        yield from ("", f"{title}, by cosine")
        yield from _table((f"{near['cosine']:.3f}", near["text"]) for near in slot[part])


def mining(view: View) -> Lines:
    table = mining_table(view)
    if table["rows"]:
        yield from ("Mining, by epoch", *_table([list(table["columns"]), *table["rows"]]), "")
        yield from _table(table["columns"].items())
    else:
        yield NOTHING_MINED
    if table["probes"]:
        yield from ("", f"Probes on {table['triplets']:,} validation triplets, x100")
        yield from _table(table["probes"])


def votes(rows: Sequence[View]) -> Lines:
    def cells(row: View, keys: Sequence[str]) -> Sequence[str]:
        wins = f"{row['wins']}% ({row['low']} to {row['high']})" if row["votes"] else "n/a"
        return [wins if key == "wins" else str(row[key]) for key in keys]

    keys = ["model", "against", "question", "wins", "votes", "undecided", "raters"]
    pairs, read = [r for r in rows if r["against"]], [r for r in rows if not r["against"]]
    if pairs or not read:
        heading = ["wins (95% interval)" if key == "wins" else key for key in keys]
        yield from _table([heading, *(cells(row, keys) for row in pairs)], "")
    if read:
        keys = ["model", "question", "wins", "votes", "raters"]
        heading = ["yes (95% interval)" if key == "wins" else key for key in keys]
        yield from [""] * bool(pairs)
        yield "One caption at a time. A good caption has sense, truth and style at once."
        yield from _table([heading, *(cells(row, keys) for row in read)], "")


def _branch(tree: Sequence[View], head: int, depth: int) -> Lines:
    for number, token in enumerate(tree, start=1):
        if token["head"] == head:
            word = "  " * depth + token["word"] + "*" * token["style"]
            yield f"{word:30} {token['relation']} ({token['upos']})"
            yield from _branch(tree, number, depth + 1)


def _graph(graph: View) -> Lines:
    parts = {
        "objects": graph["objects"],
        "attributes": [f"{owner}: {quality}" for owner, quality in graph["attributes"]],
        "relations": [" -> ".join(relation) for relation in graph["relations"]],
    }
    return _table((kind, ", ".join(items)) for kind, items in parts.items() if items)


def _table(rows: Iterable[Sequence[str]], indent: str = "  ") -> Lines:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield (indent + "  ".join(map(str.ljust, row, widths))).rstrip()
    if not rows:
        yield f"{indent}none"
