"""The combined test, its groups, and families of near-copies."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binom, fisher_exact, power_divergence

import dmmd_dash as dmmd
from dmmd_dash.stats.near_copies import families_of_rows
from dmmd_dash.stats.neighbours import nearest_others
from dmmd_dash.stats.proportions import best_prefix, evidence, fisher_p_value
from dmmd_dash.stats.rows import take
from dmmd_dash.stats.two_sample.base import Run
from dmmd_dash.stats.two_sample.samples import Sample
from dmmd_dash.stats.two_sample.scan import windows
from dmmd_dash.stats.two_sample.scan.groups import groups, members
from dmmd_dash.stats.two_sample.scan.test import Ratios, scan
from dmmd_dash.stats.two_sample.scan.views import View, of_vectors
from dmmd_dash.stats.two_sample.scan.windows import tails
from tests.helpers import embeddings


def scanned(x, y, seed=0):
    view = View("content", [of_vectors(lambda numbers: take([x, y], numbers))])
    return scan(Run(Sample.of(x), Sample.of(y), 999, np.random.default_rng(seed)), [view])


def in_bursts(rng, count):
    """A quarter of the rows are in bursts of ten."""
    firsts = embeddings(rng, count // 40)
    bursts = np.repeat(firsts, 10, axis=0) + 0.02 * rng.normal(size=(10 * len(firsts), firsts.shape[1]))
    return np.vstack([embeddings(rng, count - len(bursts)), bursts])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: (embeddings(rng, 30), embeddings(rng, 30)),
        lambda rng: (embeddings(rng, 300), embeddings(rng, 20)),
        lambda rng: (in_bursts(rng, 120), in_bursts(rng, 120)),
        lambda rng: (rng.integers(3, size=(80, 2)), rng.integers(3, size=(50, 2))),
    ],
    ids=["small", "unequal", "bursts", "ties"],
)
def test_false_alarms_are_rare(draw):
    outcomes = (
        dmmd.two_sample_test(*draw(np.random.default_rng(seed)), method="scan", permutations=99, seed=seed)
        for seed in range(120)
    )
    assert sum(outcome.p_value <= 0.05 for outcome in outcomes) <= binom.ppf(0.99, 120, 0.05)


def test_a_small_group_that_mmd_misses_is_found():
    found = {"scan": 0, "quick": 0}
    for seed in range(10):
        rng = np.random.default_rng(seed)
        x, y = embeddings(rng, 500), embeddings(rng, 500, {20: 22})
        for method in found:
            found[method] += dmmd.two_sample_test(x, y, method=method, seed=seed).p_value <= 0.05
    assert found["scan"] >= 9
    assert found["quick"] <= 6


def test_two_groups_are_two_and_hold_the_planted_rows():
    rng = np.random.default_rng(0)
    outcome = scanned(embeddings(rng, 400, {20: 40}), embeddings(rng, 400, {21: 40}))
    found = sorted(groups(outcome, 0.05), key=lambda group: group.more_in_y)
    assert [group.more_in_y for group in found] == [False, True]
    for own, planted in zip(members(outcome, found, np.arange(800), whole_rules=False), (360, 760), strict=True):
        assert len(np.setxor1d(own, np.arange(planted, planted + 40))) <= 4


def test_a_group_of_the_stated_least_size_is_found_about_as_often_as_not_and_a_larger_one_always():
    rng = np.random.default_rng(0)
    least = scanned(embeddings(rng, 300), embeddings(rng, 300)).least_group(0.05)[1]

    def found(size):
        return sum(
            scanned(embeddings(rng, 300), embeddings(rng, 300, {20: size})).outcome.p_value <= 0.05 for _ in range(10)
        )

    assert found(least // 2) <= 4 <= found(least)
    assert found(3 * least // 2) >= 9


def test_constant_rows_give_1_and_the_scale_of_the_rows_does_not_matter():
    assert dmmd.two_sample_test(np.ones((20, 40)), np.ones((9, 40)), method="scan").p_value == 1
    x, y = np.split(np.random.default_rng(0).normal(size=(120, 3)), 2)
    p_values = [dmmd.two_sample_test(k * x, k * y, method="scan").p_value for k in (1, 1e-30, 1e30)]
    assert p_values == pytest.approx([p_values[0]] * 3, abs=0.02)


def test_ratios_of_plain_windows_follow_the_binomial_likelihood():
    rng = np.random.default_rng(0)
    values, labels = rng.normal(size=200), rng.random((200, 3)) < 0.3
    windows, _ = tails([values], [False])
    ratios, _ = Ratios(windows, np.arange(200), 200)(labels)
    for window, found in zip(windows.toarray() > 0, ratios, strict=True):
        size, inside, usual = window.sum(), labels[window].sum(axis=0), labels.mean(axis=0)
        naive = binom.logpmf(inside, size, inside / size) - binom.logpmf(inside, size, usual)
        assert found == pytest.approx(naive * 200 / (200 - size), abs=0.01)


def test_neighbours_and_proportions_agree_with_scipy():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1500, 4))
    assert (nearest_others(points, 5) == np.argsort(cdist(points, points), axis=1)[:, 1:6]).all()
    for a, b, c, d in rng.integers(1, 40, size=(20, 4)):
        table = np.array([[a, b], [c, d]])
        tail = min(fisher_exact(table, side).pvalue for side in ("less", "greater"))
        assert fisher_p_value(a, a + b, c, c + d) == pytest.approx(min(1, 2 * tail))
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        g = power_divergence(table.ravel(), expected.ravel(), lambda_="log-likelihood").statistic
        assert abs(evidence(a, a + b, c, c + d)) == pytest.approx(g / 2, abs=1e-9)


def test_a_cut_never_parts_equal_scores():
    assert best_prefix(np.array([3.0, 2, 2, 2, 1, 1]), np.array([1, 1, 1, 0, 0, 0], bool), 5)[0] == 4


def test_bursts_are_families_but_kinds_and_common_values_are_not():
    rng = np.random.default_rng(0)
    family = families_of_rows([in_bursts(rng, 200), embeddings(rng, 100)], rng)
    assert sorted(np.unique(family, return_counts=True)[1]) == [1] * 250 + [10] * 5
    kinds = [rng.normal(size=(20, 8))[rng.integers(20, size=300)] for rng in map(np.random.default_rng, (1, 1))]
    zeros = [embeddings(rng, 200), np.vstack([embeddings(rng, 150), np.zeros((50, 64))])]
    for datasets in (kinds, zeros, [embeddings(rng, 200), 100 + embeddings(rng, 200)]):
        assert len(np.unique(families_of_rows(datasets, rng))) == sum(map(len, datasets))


def test_rows_that_are_equal_by_chance_are_no_family():
    rng = np.random.default_rng(0)
    datasets = [np.column_stack([rng.integers(50, size=150) / 15, np.eye(3)[rng.integers(3, size=150)]]) for _ in "ab"]
    assert len(np.unique(families_of_rows(datasets, rng))) == 300


def test_a_scan_that_mmd_settles_gives_a_bound_on_the_whole_tests_p_value():
    settled = 0
    for seed in range(20):
        rows = np.random.default_rng(seed).normal(size=(120, 5))
        rows[60:] += 0.4
        views = [View(name, [of_vectors(rows.__getitem__)]) for name in ("content", "other")]
        x, y = Sample.of(rows[:60]), Sample.of(rows[60:])
        whole, short = (scan(Run(x, y, 199, np.random.default_rng(seed)), views, enough=own) for own in (0, 0.05))
        assert whole.outcome.p_value <= short.outcome.p_value + 1e-12
        assert short.outcome.p_value <= 0.05 if not short.views else short.outcome.p_value == whole.outcome.p_value
        settled += not short.views
    assert 5 <= settled < 20


def test_the_walk_in_strips_equals_the_dense_one(monkeypatch):
    monkeypatch.setattr(windows, "_STRIP", 64)
    points, k = np.random.default_rng(0).normal(size=(150, 5)), windows.NEIGHBOURS
    near = np.maximum(1 - cdist(points, points).argsort(axis=1).argsort(axis=1) / (k + 1), 0)
    edges = (near + near.T > 0) * (near @ near.T) ** 2
    np.fill_diagonal(edges, 0)
    np.fill_diagonal(edges, edges.max(axis=1))
    assert windows.random_walk(points).toarray() == pytest.approx(edges / edges.sum(axis=1, keepdims=True), abs=1e-6)
