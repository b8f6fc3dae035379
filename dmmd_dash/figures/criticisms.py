"""Criticisms: what the summary misses (the paper's Figure 19)."""

from collections.abc import Sequence

from dmmd_dash.figures.scene import Block, Scene

KINDS = {"missed": "Under-covered", "outliers": "Outliers"}


def draw(scene: Scene, shown: Sequence[int], kind: str) -> list[Block]:
    datasets = scene.result.datasets
    found = {t: datasets[t].outliers if kind == "outliers" else datasets[t].criticisms for t in shown}
    return [scene.html("criticisms.html", found=found, kind=kind)]
