"""Fit: how good the summary is and how it was made (the paper's Figures 4 to 6)."""

from collections.abc import Sequence

import plotly.graph_objects as go

from dmmd_dash.analysis.settings import SETTINGS
from dmmd_dash.analysis.tasks.algorithms import Trial
from dmmd_dash.render.charts import chart, label
from dmmd_dash.render.presenter import Block, Chart, Presenter

ALGORITHM_TITLES = {"compact": "Compact", "dmmd": "DMMD", "dmmd-opt": "DMMD-OPT", "protodash": "ProtoDash"}
# Told apart by dash and marker, since colours belong to datasets.
_STYLES = {
    "compact": ("#b0179a", "solid", "circle"),
    "dmmd": ("#8c8c8c", "solid", "square"),
    "dmmd-opt": ("#8c8c8c", "dash", "diamond"),
    "protodash": ("#8c8c8c", "dot", "x"),
}
_LOG = {"type": "log", "dtick": "D2", "tickformat": ".2~g", "minorloglabels": "complete"}


def draw(presenter: Presenter, trials: Sequence[Trial]) -> list[Block]:
    blocks: list[Block] = [
        presenter.html("fit.html"),
        history_chart(presenter),
        presenter.html("fit_details.html", settings=SETTINGS.dump(presenter.result.settings)),
        presenter.html("algorithms.html", trials=trials, titles=ALGORITHM_TITLES),
    ]
    return [*blocks, *_algorithm_charts(trials)] if trials else blocks


def history_chart(presenter: Presenter) -> Chart:
    datasets, count = presenter.result.datasets, len(presenter.result.exemplars)
    curves = [
        go.Scatter(
            x=list(range(1, count + 1)),
            y=[max(mmd2, 1e-6) for mmd2 in dataset.history],
            name=label(dataset.name, 24),
            mode="lines" if count > 1 else "markers",
            line_color=colour,
            hovertemplate="%{y:.3g} with %{x} exemplars",
        )
        for dataset, colour in zip(datasets, presenter.colours, strict=True)
    ]
    thresholds = [
        {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": dataset.eps2, "y1": dataset.eps2, "layer": "below"}
        | {"line": {"dash": "dot", "width": 1.5, "color": "#8c8c8c" if shared else colour}}
        for dataset, colour in zip(datasets, presenter.colours, strict=True)
        for shared in [dataset.eps2 == presenter.result.settings.eps2]
        if dataset.eps2
    ]
    x, y = {"title": "Number of exemplars"}, _LOG | {"title": "MMD²"}
    description = "MMD² against the number of exemplars, per dataset"
    return chart(curves, description, height=420, shapes=thresholds, showlegend=True, xaxis=x, yaxis=y)


def _algorithm_charts(trials: Sequence[Trial]) -> list[Chart]:
    quality, seconds, size = [], [], []
    for algorithm, (colour, dash, symbol) in _STYLES.items():
        own = [trial for trial in trials if trial.algorithm == algorithm]
        met = [trial for trial in own if trial.satisfied]
        style = {"name": ALGORITHM_TITLES[algorithm], "line": {"color": colour, "dash": dash}}
        marked = style | {"marker": {"symbol": symbol, "size": 8}, "mode": "lines+markers"}
        quality.append(go.Scatter(style, y=own[-1].history, x0=1, mode="lines"))
        seconds.append(go.Scatter(marked, x=[trial.exemplars for trial in own], y=[trial.seconds for trial in own]))
        size.append(go.Scatter(marked, x=[trial.eps2 for trial in met], y=[trial.exemplars for trial in met]))
    count, eps2 = {"title": "Number of exemplars"}, {"type": "log", "tickvals": [trial.eps2 for trial in trials]}
    return [
        chart(traces, f"{y['title']} against {x['title']}, per algorithm", height=320, in_row=True, xaxis=x, yaxis=y)
        for traces, x, y in (
            (size, eps2 | {"title": "ε²"}, count | {"rangemode": "tozero"}),
            (quality, count, _LOG | {"title": "Mean MMD²"}),
            (seconds, count, {"title": "Seconds", "rangemode": "tozero"}),
        )
    ]
