"""The table of a study's claims, each with its verdict, from the file that the study wrote."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.claims.studies import Study
from stylecap.store.files import read_json


def verdict(low: float, high: float, claimed: float | None) -> str:
    """Judges a difference by its interval. Without a `claimed` size, it should be positive."""
    if claimed is not None and claimed < 0:
        return verdict(-high, -low, -claimed)
    if low > 0:
        return "**holds**"
    if high < 0:
        return "**fails**: the opposite holds"
    return "**fails**" if claimed is not None and high < claimed else "not shown"


def claims(name: str, study: Study, results: Path) -> Iterator[Sequence[str]]:
    gains = read_json(results / f"claims/{name}.json")["gains"]
    yield "Claim", "Paper", "Ours", "Verdict"
    for claim in study.claims:
        gain, low, high = gains[claim.key]
        claimed = claim.paper[0] - claim.paper[1] if claim.paper else None
        yield (
            claim.says + " †" * claim.rewarded,
            f"{claimed:+.1f}" if claimed else "",
            f"{gain:+.1f} <sub>{low:.1f} to {high:.1f}</sub>",
            verdict(low, high, claimed),
        )
