"""Fairness: can features keep one difference and hide another?"""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from dmmd_dash.analysis.tasks.fairness import WELL_HIDDEN, Sweep
from dmmd_dash.render.charts import chart
from dmmd_dash.render.scene import Block, Chart, Scene
from dmmd_dash.stats.fairness.interface import METHODS, DetectionPower, FairRepresentation

_CHANGE = 0.1
"""A power from 60 batches moves by this much on its own."""


def draw(
    scene: Scene, target: str, sensitive: Sequence[str], method: str, sweep: Sweep | None, level: int
) -> list[Block]:
    if not sensitive:
        return [scene.html("empty.html", message="Choose at least one column to hide, other than the one to keep.")]
    found, unhidden = (sweep.representations[level], sweep.representations[0]) if sweep else (None, None)
    values: dict[str, Any] = {"method": METHODS[method], "found": found, "unhidden": unhidden}
    if found:
        worst = max(found.sensitive, key=lambda each: (max(each.after, each.fine_tuned or 0), each.after))
        values |= {"worst": worst, "verdict": verdict(worst)}
    blocks: list[Block] = [scene.html("fairness.html", target=target, sensitive=sensitive, **values)]
    if sweep:
        blocks += [
            scene.html("fairness_trade.html", target=target, several=len(sensitive) > 1),
            *_trade_off(sweep.representations),
        ]
    return blocks


def verdict(found: DetectionPower) -> str:
    is_recovered = (found.fine_tuned or 0) > max(WELL_HIDDEN, found.after + _CHANGE)
    caveat = ", but can be recovered by someone who tries" * is_recovered
    if max(found.before, found.after) <= WELL_HIDDEN:
        return f"was hard to find to begin with{caveat}"
    if found.after < found.before - _CHANGE:
        return f"is harder to find in these features{caveat}"
    return f"is {'easier' if found.after > found.before + _CHANGE else 'no harder'} to find in these features"


def _trade_off(found: Sequence[FairRepresentation]) -> list[Chart]:
    def worst(name: str) -> list[float]:
        return [max(getattr(attribute, name) for attribute in each.sensitive) for each in found]

    def lines(description: str, series: dict[str, tuple[list[float], str]]) -> Chart:
        weights = [f"{each.weight:g}" for each in found]
        traces = [
            go.Scatter(x=weights, y=values, name=name, mode="lines+markers", line_color=colour, cliponaxis=False)
            for name, (values, colour) in series.items()
        ]
        axes: dict[str, Any] = {
            "xaxis": {"title": "Strength", "type": "category"},
            "yaxis": {"tickformat": ".0%", "range": [0, 1.02]},
        }
        return chart(traces, description, height=300, in_row=True, **axes)

    cost = {
        "Accuracy": ([each.accuracy for each in found], "#0072b2"),
        "Parity gap": (worst("parity_gap"), "#d55e00"),
        "Odds gap": (worst("odds_gap"), "#8c8c8c"),
    }
    powers = {
        "Kept column found": ([each.target.after for each in found], "#0072b2"),
        "Hidden column found": (worst("after"), "#d55e00"),
        "By the auditor": (worst("fine_tuned"), "#b0179a"),
    }
    return [lines("Accuracy and gaps by strength", cost), lines("Test power by strength", powers)]
