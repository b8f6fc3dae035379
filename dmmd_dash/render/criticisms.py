"""Criticisms: what the summary misses (the paper's Figure 19)."""

from collections.abc import Sequence

from dmmd_dash.analysis.findings.evidence import duplicates_of
from dmmd_dash.analysis.result import Result
from dmmd_dash.render.diagnostics import duplicate_cards
from dmmd_dash.render.presenter import Block, Presenter

KINDS = {"missed": "Under-covered", "outliers": "Outliers", "duplicates": "Duplicates"}
_MOST_CARDS = 24


def kinds_of(result: Result) -> dict[str, str]:
    return {kind: title for kind, title in KINDS.items() if kind != "duplicates" or result.has_images}


def draw(presenter: Presenter, shown: Sequence[int], kind: str) -> list[Block]:
    datasets = presenter.result.datasets
    if kind == "duplicates":
        cases = duplicates_of(presenter.result, shown)
        cards = duplicate_cards(presenter, cases[:_MOST_CARDS])
        return [presenter.html("duplicates.html", cards=cards, more=len(cases) - len(cards))]
    found = {t: datasets[t].outliers if kind == "outliers" else datasets[t].criticisms for t in shown}
    return [presenter.html("criticisms.html", found=found, kind=kind)]
