"""Gathers each method's part of the report, and then writes one HTML page of them all."""

from pathlib import Path

from stages import run_stage
from stylecap import paths
from stylecap.config import Params
from stylecap.eval.results import Evaluation
from stylecap.store.files import read_json
from stylecap.store.grids import Grids
from stylecap.store.manifest import read_captions, read_photos, read_results
from stylecap.ui.report.parts import describe_model, read_parts, write_part

BASELINE_TITLES = {"showtell": "ShowTell", "showatttell": "ShowAttTell", "updown": "UpDown"}


def saco(params: Params) -> None:
    from stylecap.saco.index import read_added
    from stylecap.saco.model import Saco
    from stylecap.ui.report.mining import read_mining
    from stylecap.ui.report.saco_part import describe_saco

    written = read_results(paths.generated("saco"))
    curves = {
        "saco_train": paths.curves("saco", "train") / "plots",
        "saco_finetune": paths.curves("saco", "finetune") / "plots",
    }
    part = describe_model("SACO", Evaluation.load(paths.results("saco")), written, curves)
    network, grids = Saco.load(paths.model("saco")), Grids(paths.GRIDS)
    part |= describe_saco(network, grids, written, read_json(paths.MINED_EXAMPLES))
    part["added"] = {caption.id: vars(caption) for caption in read_added(paths.INDEX_ROWS)}
    part["mining"] = read_mining(paths.MINING, paths.PROBES)
    write_part(paths.report_part("saco"), part)


def memcap(params: Params) -> None:
    from stylecap.memcap.decompose import read_decompositions
    from stylecap.memcap.voice.pairs import read_pairs, read_recalled
    from stylecap.text.scene_graph import read_graphs
    from stylecap.ui.report.memcap_part import describe_memcap, describe_voice

    written, plain = read_results(paths.generated("memcap")), read_results(paths.UNSTYLED)
    curves = {
        "updown": paths.UPDOWN_CURVES / "plots",
        "memcap_pretrain": paths.curves("memcap", "pretrain") / "plots",
        "memcap_train": paths.curves("memcap", "train") / "plots",
        "memcap_finetune": paths.curves("memcap", "finetune") / "plots",
    }
    part = describe_model("MemCap", Evaluation.load(paths.results("memcap")), written, curves)
    if pairs := read_pairs(paths.PAIRS):
        part |= describe_voice(pairs, read_recalled(paths.RECALLED), plain, written)
    else:
        graphs = read_graphs(paths.CAPTION_GRAPHS), read_graphs(paths.IMAGE_GRAPHS)
        part |= describe_memcap(read_decompositions(paths.DECOMPOSED), *graphs, plain, written)
    write_part(paths.report_part("memcap"), part)


def baseline(params: Params, method: str) -> None:
    written = read_results(paths.generated(method))
    curves = {
        "baseline_train": paths.curves(method, "train") / "plots",
        "baseline_finetune": paths.curves(method, "finetune") / "plots",
    }
    evaluation = Evaluation.load(paths.results(method))
    part = describe_model(BASELINE_TITLES[method], evaluation, written, curves)
    write_part(paths.report_part(method), part)


def page(params: Params) -> None:
    from stylecap.ui.report.columns import tuned_against
    from stylecap.ui.report.page import write_report

    methods = params.methods
    models = [*methods.saco, *methods.memcap, *methods.baselines]
    sections = {
        "features": params.features,
        "describe": params.describe,
        "updown": params.updown,
        "memcap": params.memcap,
        "saco_finetune": params.saco_finetune,
        "memcap_finetune": params.memcap_finetune,
        "baseline_finetune": params.baseline_finetune,
        "generate": params.generate,
    }
    settings = {name: section.model_dump() for name, section in sections.items()}
    parts = read_parts(paths.REPORT_PARTS, models)
    for model, part in zip(models, parts, strict=True):
        part["tuned"] = tuned_against(model, settings)
    photos, captions = read_photos(paths.PHOTOS), read_captions(paths.CAPTIONS)
    write_report(paths.REPORT, parts, photos, captions, Path(params.data.root))


if __name__ == "__main__":
    run_stage(saco, memcap, baseline, page)
