"""Tests: what a chosen test finds on a pair."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from dmmd_dash.analysis.further.tests import PairTest
from dmmd_dash.figures.charts import chart
from dmmd_dash.figures.scene import Block, Chart, Scene
from dmmd_dash.stats.two_sample.interface import METHODS
from dmmd_dash.stats.two_sample.permutation import holm


def draw(scene: Scene, a: int, b: int, method: str, done: Sequence[PairTest]) -> list[Block]:
    """`done` are all the tests that were run on this pair."""
    if a == b:
        return [scene.html("empty.html", message="Choose two different datasets.")]
    test = next((each for each in done if each.method == method), None)
    adjusted = dict(zip((each.method for each in done), holm([each.p_value for each in done]), strict=True))
    values = {"a": min(a, b), "b": max(a, b), "method": METHODS[method], "test": test, "adjusted": adjusted}
    blocks: list[Block] = [scene.html("test.html", **values)]
    if test:
        blocks += [_null_histogram(test), scene.html("tests_run.html", done=done, methods=METHODS, **values)]
    return blocks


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
    observed = go.Scatter(
        x=[test.statistic] * 2,
        y=[0, max(test.null_counts)],
        mode="lines",
        line={"color": "#b0179a", "width": 3},
        name="These datasets",
        hoverinfo="x",
    )
    description = "The test statistic of these datasets, beside its spread by chance"
    return chart([bars, observed], description, height=280, xaxis={"title": "Test statistic"}, yaxis={"visible": False})
