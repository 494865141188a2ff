"""Gathers MemCap's part of the report."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.eval.results import Evaluation
from stylecap.memcap.decompose import read_decompositions
from stylecap.memcap.voice.pairs import read_pairs, read_recalled
from stylecap.store.manifest import read_results
from stylecap.text.scene_graph import read_graphs
from stylecap.ui.report.memcap_part import describe_memcap, describe_voice
from stylecap.ui.report.parts import describe_model, write_part


def main(params: Params) -> None:
    reports = Path("reports/memcap")
    written = read_results(reports / "captions")
    curves = {
        "updown": Path("reports/updown/plots"),
        "memcap_pretrain": Path("reports/memcap_pretrain/plots"),
        "memcap_train": Path("reports/memcap_train/plots"),
        "memcap_finetune": Path("reports/memcap_finetune/plots"),
    }
    part = describe_model("MemCap", Evaluation.load(reports), written, curves)
    plain = read_results(Path("reports/unstyled/captions"))
    if pairs := read_pairs(Path("data/pairs/pairs.jsonl")):
        part |= describe_voice(pairs, read_recalled(reports / "recalled.jsonl"), plain, written)
    else:
        part |= describe_memcap(
            read_decompositions(Path("data/decomposed/captions.jsonl")),
            read_graphs(Path("data/graphs/captions.jsonl")),
            read_graphs(Path("data/graphs/images.jsonl")),
            plain,
            written,
        )
    write_part(Path("reports/parts/memcap.json"), part)


if __name__ == "__main__":
    run_stage(main)
