from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.findings.trends import exemplar_dates, time_axis, trends
from dmmd_dash.analysis.findings.weight_changes import weight_changes
from dmmd_dash.analysis.result_format import load_result
from dmmd_dash.data.dates import parse_period
from dmmd_dash.render import differences, words
from dmmd_dash.render.fairness import verdict
from dmmd_dash.render.presenter import Presenter
from dmmd_dash.render.tests import _null_histogram
from dmmd_dash.stats.fairness.interface import DetectionPower


def result_with(weights, dates=()):
    """A real result, with these weights by dataset name and these dates on its exemplars."""
    count = len(next(iter(weights.values())))
    rows = {name: np.random.default_rng(0).normal(size=(20, 5)) for name in weights}
    result = load_result(dmmd.compare(rows, exemplars=count).to_dict())
    exemplars = [
        replace(
            each,
            weights={name: row[i] for name, row in weights.items()},
            date=parse_period(dates[i]) if dates else None,
        )
        for i, each in enumerate(result.exemplars)
    ]
    return replace(result, exemplars=[replace(exemplar, intervals=None) for exemplar in exemplars])


def test_galleries_split_at_the_ratio_and_never_divide_by_zero():
    result = result_with({"a": [0.1, 0.4, 0.2, 0.0, 0.3, 0], "b": [0.3, 0.1, 0.4, 0.2, 0.0, 0]})
    found = weight_changes(result, [0], [1], ratio=2)
    assert {shift.exemplar: shift.ratio for shift in found.more_in_b} == {0: pytest.approx(3), 3: None}
    assert {shift.exemplar: shift.ratio for shift in found.more_in_a} == {1: 4, 4: None}
    assert [shift.exemplar for shift in found.alike] == [2]
    presenter = Presenter(replace(result, findings=[]), None, lambda *_: "x")
    vars(presenter).update(marks={}, counts=np.ones((2, 6), int))
    assert "<b>far more</b>" in differences.draw(presenter, [0], [1], 2)[0]


def test_a_side_of_several_datasets_is_their_average():
    result = result_with({"a": [1, 0], "b": [0.5, 0.5], "c": [0.1, 0.9]})
    (shift,) = weight_changes(result, [0, 1], [2], ratio=2).more_in_b
    assert (shift.a, shift.b) == (0.25, 0.9)


def test_the_time_axis_is_sorted_truly_spaced_and_leaves_undated_datasets_off():
    axis = time_axis(result_with({name: [0.5, 0.5] for name in ("1990s", "undated", "1900s", "1910s")}))
    assert (axis.datasets, [axis.along(place) for place in axis.places]) == ([2, 3, 0], [5, 15, 95])


def test_an_exemplar_of_the_undated_is_not_given_to_a_decade():
    result = result_with({"1900s": [0.9, 0.1], "1910s": [0.8, 0.2], "undated": [0.1, 0.9]})
    assert [each.peak for each in trends(result, time_axis(result))] == [0, 2]


def test_two_undated_datasets_have_no_timeline_but_three_have_an_order():
    assert time_axis(result_with({"a": [1], "b": [1]})) is None
    assert not time_axis(result_with({"a": [1], "b": [1], "c": [1]})).dated


def test_exemplar_dates_are_weighted_among_the_dated():
    result = result_with({"1900s": [0.375, 0.125, 0.5], "1910s": [0, 0, 1]}, dates=["1900", "1904", "none"])
    assert exemplar_dates(result, time_axis(result)) == {0: pytest.approx((1901.5, 3**0.5))}


@pytest.mark.parametrize(("statistic", "ticks"), [(0.02, None), (0.9, ["−0.01", "0.01", "· · ·", "0.9"])])
def test_a_statistic_far_beyond_chance_leaves_the_bars_their_width(statistic, ticks):
    found = SimpleNamespace(null_edges=[-0.01, 0, 0.01], null_counts=[5, 4], statistic=statistic)
    chart = _null_histogram(found)
    assert chart["layout"]["xaxis"].get("ticktext") == ticks
    assert 0.01 < chart["data"][1]["x"][0] <= 0.02


@pytest.mark.parametrize(("ratio", "said"), [(2, "2×"), (2.99, "2.9×"), (41.7, "41×"), (1e9, "over 100×")])
def test_ratios_are_never_overstated(ratio, said):
    assert words.times(ratio) == said


@pytest.mark.parametrize(
    ("powers", "words"),
    [
        ((1, 0.05, 0.9), "is harder to find in these features, but can be recovered by someone who tries"),
        ((0.24, 0.05, 0.1), "is harder to find in these features"),
        ((1, 0.95, 1), "is no harder to find in these features"),
        ((0.05, 0.9, 1), "is easier to find in these features"),
        ((0.05, 0.08, 0.07), "was hard to find to begin with"),
    ],
)
def test_the_fairness_verdict_follows_its_numbers(powers, words):
    assert verdict(DetectionPower("sex", *powers)) == words
