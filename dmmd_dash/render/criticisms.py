"""Criticisms: what the summary misses (the paper's Figure 19)."""

from collections.abc import Sequence

from dmmd_dash.analysis.result import Result
from dmmd_dash.render.causes import duplicate_cards
from dmmd_dash.render.scene import Block, Scene

KINDS = {"missed": "Under-covered", "outliers": "Outliers", "duplicates": "Duplicates"}
_MOST_CARDS = 24


def kinds_of(result: Result) -> dict[str, str]:
    return {kind: title for kind, title in KINDS.items() if kind != "duplicates" or result.has_images}


def draw(scene: Scene, shown: Sequence[int], kind: str) -> list[Block]:
    datasets = scene.result.datasets
    if kind == "duplicates":
        cases = [each for each in scene.result.duplicates if {each.a, each.b} <= {datasets[t].name for t in shown}]
        cards = duplicate_cards(scene, sorted(cases, key=lambda each: -each.exact - each.near)[:_MOST_CARDS])
        return [scene.html("duplicates.html", cards=cards, more=len(cases) - len(cards))]
    found = {t: datasets[t].outliers if kind == "outliers" else datasets[t].criticisms for t in shown}
    return [scene.html("criticisms.html", found=found, kind=kind)]
