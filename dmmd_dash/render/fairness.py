"""Fairness: can features keep one difference and hide another?"""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from dmmd_dash.analysis.tasks.fairness import Sweep, hiding_outcome, least_hidden
from dmmd_dash.render.charts import chart
from dmmd_dash.render.presenter import Block, Chart, Presenter
from dmmd_dash.stats.fairness.interface import METHODS, DetectionPower, FairRepresentation

_OUTCOMES = {
    "faint": "was hard to find to begin with",
    "harder": "is harder to find in these features",
    "unchanged": "is no harder to find in these features",
    "easier": "is easier to find in these features",
}


def draw(
    presenter: Presenter, target: str, sensitive: Sequence[str], method: str, sweep: Sweep | None, level: int
) -> list[Block]:
    if not sensitive:
        return [presenter.html("empty.html", message="Choose at least one column to hide, other than the one to keep.")]
    found, unhidden = (sweep.representations[level], sweep.representations[0]) if sweep else (None, None)
    values: dict[str, Any] = {"method": METHODS[method], "found": found, "unhidden": unhidden}
    if found:
        worst = least_hidden(found)
        values |= {"worst": worst, "verdict": verdict(worst)}
    blocks: list[Block] = [presenter.html("fairness.html", target=target, sensitive=sensitive, **values)]
    if sweep:
        blocks += [
            presenter.html("fairness_trade.html", target=target, several=len(sensitive) > 1),
            *_trade_off(sweep.representations),
        ]
    return blocks


def verdict(power: DetectionPower) -> str:
    outcome, recoverable = hiding_outcome(power)
    return _OUTCOMES[outcome] + (", but can be recovered by someone who tries" if recoverable else "")


def _trade_off(found: Sequence[FairRepresentation]) -> list[Chart]:
    def worst(name: str) -> list[float]:
        return [max(getattr(attribute, name) for attribute in representation.sensitive) for representation in found]

    def lines(description: str, series: dict[str, tuple[list[float], str]]) -> Chart:
        weights = [f"{representation.weight:g}" for representation in found]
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
        "Accuracy": ([representation.accuracy for representation in found], "#0072b2"),
        "Parity gap": (worst("parity_gap"), "#d55e00"),
        "Odds gap": (worst("odds_gap"), "#8c8c8c"),
    }
    powers = {
        "Kept column found": ([representation.target.after for representation in found], "#0072b2"),
        "Hidden column found": (worst("after"), "#d55e00"),
        "By the auditor": (worst("fine_tuned"), "#b0179a"),
    }
    return [lines("Accuracy and gaps by strength", cost), lines("Test power by strength", powers)]
