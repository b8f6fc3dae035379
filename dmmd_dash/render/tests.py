"""Tests: what a chosen test finds on a pair."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from dmmd_dash.analysis.tasks.two_sample import PairTest, TwoSampleParameters, p_values
from dmmd_dash.render.charts import chart
from dmmd_dash.render.presenter import Block, Chart, Presenter
from dmmd_dash.render.words import figure
from dmmd_dash.stats.learning.training import Curve
from dmmd_dash.stats.two_sample.interface import METHODS

FAMILIES = {
    "fixed": ("Ready to use", "Start here. They need no training, and are hard to beat."),
    "learned": ("Learned", "For large datasets whose difference is of an unusual kind. Try MMD-D first."),
    "meta": (
        "Learned from related tasks",
        "For small datasets, when there are labels or other datasets to learn from.",
    ),
}


def draw(presenter: Presenter, tests: Sequence[PairTest], asked: TwoSampleParameters) -> list[Block]:
    a, b = asked.a, asked.b
    if a == b:
        return [presenter.html("empty.html", message="Choose two different datasets.")]
    done = {test.parameters: test for test in tests}
    test, adjusted = done.get(asked), p_values(presenter.result, tests, a, b)
    values = {"a": a, "b": b, "methods": METHODS, "asked": asked, "test": test, "p_values": adjusted}
    blocks: list[Block] = [presenter.html("test.html", **values)]
    if test:
        blocks += [presenter.html("test_evidence.html", **values), _null_histogram(test)]
        blocks += [_training_curve(test.learned.curve, asked.method)] if test.learned else []
    return [*blocks, presenter.html("tests_run.html", done=done, families=FAMILIES, **values)]


def _training_curve(curve: Curve, method: str) -> Chart:
    steps, trained, aside = zip(*curve, strict=True)
    lines = [
        go.Scatter(x=steps, y=values, name=name, mode="lines", line_color=colour)
        for name, values, colour in (("Training rows", trained, "#8c8c8c"), ("Rows set aside", aside, "#b0179a"))
        if values[0] is not None
    ]
    across = "Scale, in doublings from the median" if method == "mmd-o" else "Training step"
    axes: dict[str, Any] = {"xaxis": {"title": across}, "yaxis": {"title": "Separation"}}
    return chart(
        lines, "How well the datasets were told apart during training", height=280, in_row=True, showlegend=True, **axes
    )


def _null_histogram(test: PairTest) -> Chart:
    edges = np.array(test.null_edges)
    bars = go.Bar(
        x=((edges[1:] + edges[:-1]) / 2).tolist(),
        y=test.null_counts,
        width=np.diff(edges).tolist(),
        marker={"color": "#8c8c8c", "line": {"color": "#8c8c8c", "width": 1}},
        name="If there were no difference",
        hoverinfo="skip",
    )
    # On one scale with a clear difference, the bars would shrink to a sliver. So the axis is broken.
    low, high = edges[[0, -1]].tolist()
    is_far, gap = test.statistic > high + 2 * (high - low), (high - low) / 5
    place = high + 2 * gap if is_far else test.statistic
    ticks = {low: figure(low), high: figure(high), high + gap: "· · ·", place: figure(test.statistic)}
    observed = go.Scatter(
        x=[place] * 2,
        y=[0, max(test.null_counts)],
        mode="lines",
        line={"color": "#b0179a", "width": 3},
        name="These datasets, far off this scale" if is_far else "These datasets",
        hoverinfo="skip" if is_far else "x",
    )
    broken = {"tickvals": list(ticks), "ticktext": list(ticks.values()), "range": [low - gap, place + gap]}
    return chart(
        [bars, observed],
        "The test statistic of these datasets, beside its spread by chance",
        height=280,
        in_row=True,
        xaxis={"title": "Test statistic"} | (broken if is_far else {}),
        yaxis={"visible": False},
    )
