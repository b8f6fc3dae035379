"""Two-sample tests with fixed kernels, the k-sample test and HSIC."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import binom

import dmmd_dash as dmmd
from dmmd_dash.stats.two_sample import binned, grams
from dmmd_dash.stats.two_sample.interface import METHODS
from dmmd_dash.stats.two_sample.permutation import holm, relabellings, sums, unbiased_mmd2
from dmmd_dash.stats.two_sample.samples import PooledSample, Sample
from dmmd_dash.stats.two_sample.witness import most_typical
from tests.helpers import naive_kernel

CLASSIC = ["fuse", "agg", "mmd", "block", "linear", "quick"]
each_method = pytest.mark.parametrize("method", CLASSIC)


def normal(seed, *sizes, features=3):
    """Draw a standard normal sample of each size."""
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(size, features)) for size in sizes]


def naive_unbiased(kernel, in_x, unit):
    """Compute the unbiased MMD² from a whole kernel matrix, leaving out pairs within a unit."""
    apart = unit[:, None] != unit
    x, y = kernel[np.outer(in_x, in_x) & apart], kernel[np.outer(~in_x, ~in_x) & apart]
    return x.mean() + y.mean() - 2 * kernel[np.outer(in_x, ~in_x)].mean()


def assert_calibrated(p_values):
    """Check that small p-values are neither too many, nor so few that the test could not be seeing anything."""
    p_values = np.array(p_values)
    assert np.sum(p_values <= 0.05) <= binom.ppf(0.995, len(p_values), 0.05)
    assert abs(np.mean(p_values) - 0.5) < 1 / len(p_values) ** 0.5


@pytest.mark.parametrize("largest_group", [1, 9])
def test_every_relabelling_equals_a_naive_computation(largest_group):
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, largest_group + 1, 900 // largest_group)
    unit, (rows,) = np.repeat(np.arange(len(sizes)), sizes), normal(0, sizes.sum())
    members = relabellings(np.arange(len(sizes)) < 30, 4, rng)
    fast = unbiased_mmd2(sums(grams.of_rows(rows, unit, [2], [3]), members), sizes, members)
    kernels = [naive_kernel(rows, rows, [2]), np.exp(-np.abs(rows[:, None] - rows).sum(axis=2) / 3)]
    np.testing.assert_allclose(
        fast, [[naive_unbiased(k, m[unit], unit) for m in members.T] for k in kernels], atol=1e-11
    )


def test_bins_sum_the_same_kernel_exactly_or_by_random_features():
    x, y = normal(0, 700, 420)
    pool = PooledSample([Sample.of(x).binned(35), Sample.of(y).binned(35)], np.random.default_rng(0))
    rows, everything = pool.standardised(slice(None)), slice(None)
    exact = [naive_kernel(rows, rows, [s]).reshape(32, 35, 32, 35).sum(axis=(1, 3)) for s in grams.BIN_SCALES]
    np.testing.assert_allclose(grams.bin_sums(pool).tiles(everything, everything), exact)
    approximate = grams.bin_features(pool, np.random.default_rng(0), lambda *_: None).tiles(everything, everything)
    np.testing.assert_allclose(approximate / 35**2, np.array(exact) / 35**2, atol=0.035)


def test_the_p_value_approaches_that_of_all_relabellings_with_ties():
    rows = np.array([0, 0, 0, 1, 0, 1, 1, 2, 1, 2.0])[:, None]
    kernel, unit = naive_kernel(rows, rows, [1]), np.arange(10)
    every = np.array([naive_unbiased(kernel, np.isin(unit, chosen), unit) for chosen in combinations(unit, 4)])
    outcome = dmmd.two_sample_test(rows[:4], rows[4:], method="mmd", permutations=40_000)
    assert outcome.effect == pytest.approx(every[0])
    assert outcome.p_value == pytest.approx(np.mean(every >= every[0] - 1e-9), abs=0.01)


@each_method
def test_false_alarms_are_rare_with_unequal_sizes(method):
    assert_calibrated(
        [dmmd.two_sample_test(*normal(s, 45, 16), method=method, permutations=99, seed=s).p_value for s in range(150)]
    )


@pytest.mark.thorough
def test_false_alarms_are_rare_in_bins_and_in_many_blocks(monkeypatch):
    monkeypatch.setattr(binned, "ROWS_PERMUTED", 10)
    for method, runs in [("quick", 100), ("block", 60)]:
        options = {"method": method, "permutations": 99}
        assert_calibrated([dmmd.two_sample_test(*normal(s, 403, 430), seed=s, **options).p_value for s in range(runs)])


@pytest.mark.parametrize("method", ["quick", "block", "linear"])
def test_groups_keep_related_rows_from_raising_false_alarms(method):
    def p_value(seed, grouped):
        rng = np.random.default_rng(seed)
        groups = [np.repeat(np.arange(12) + first, rng.integers(2, 9, 12)) for first in (0, 12)]
        patients = rng.normal(size=(24, 3))
        x, y = (patients[labels] + 0.2 * rng.normal(size=(len(labels), 3)) for labels in groups)
        return dmmd.two_sample_test(
            x, y, method=method, groups=groups if grouped else None, permutations=99, seed=seed
        ).p_value

    assert np.mean([p_value(seed, False) <= 0.05 for seed in range(20)]) > 0.3
    assert_calibrated([p_value(seed, True) for seed in range(100)])


@each_method
def test_a_shift_is_found_at_any_offset_and_scale_and_p_is_never_zero(method):
    x, y = normal(0, 500, 420)
    plain = dmmd.two_sample_test(x, y + 0.6, method=method, permutations=199)
    moved = dmmd.two_sample_test(1e-3 * x + 1e4, 1e-3 * (y + 0.6) + 1e4, method=method, permutations=199)
    assert 0 < plain.p_value <= 0.005
    assert moved.effect == pytest.approx(plain.effect, rel=1e-3)


@pytest.mark.parametrize("method", ["fuse", "agg"])
def test_adaptive_tests_see_fine_detail_that_the_median_misses(method):
    (x, y), corners = normal(0, 300, 300, features=2), np.tile([[20, 20], [20, -20], [-20, 20], [-20, -20]], (75, 1))
    samples = corners + x, corners + 1.7 * y
    assert dmmd.two_sample_test(*samples, method="mmd").p_value > 0.2
    assert dmmd.two_sample_test(*samples, method=method, permutations=299).p_value <= 0.01


@each_method
@pytest.mark.parametrize("size", [6, 450])
def test_constant_data_gives_a_p_value_of_one(method, size):
    assert (
        dmmd.two_sample_test(
            np.full((size, 2), 0.1), np.full((size + 1, 2), 0.1), method=method, permutations=99
        ).p_value
        == 1
    )


def test_rows_left_out_are_stated():
    assert dmmd.two_sample_test(*normal(0, 9000, 83), method="quick", permutations=9).rows_used == (2000, 82)


@pytest.mark.parametrize(
    ("sizes", "options", "message"),
    [
        ((1, 5), {}, "at least 2 rows in each sample, but X has 1"),
        ((4, 4), {"groups": ([1, 1, 2, 2], [3] * 4)}, "at least 2 groups in each sample, but Y has 1"),
        ((4, 4), {"groups": ([1, 1, 2, 2], [2, 3, 4, 5])}, "group '2' is in more than one sample"),
        ((4, 4), {"groups": ([1, 2], [3, 4])}, "X has 4 rows"),
        ((4, 4), {"method": "t-test"}, "no method 't-test'"),
        ((4, 4), {"permutations": 0}, "permutations"),
        ((METHODS["fuse"].most_rows, 4), {}, "at most 12,000 rows.*'linear'"),
    ],
)
def test_bad_input_says_what_is_needed(sizes, options, message):
    with pytest.raises(dmmd.InputError, match=message):
        dmmd.two_sample_test(*normal(0, *sizes), **options)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_witnesses_are_what_only_one_side_has():
    x, y = normal(0, 200, 200)
    x[:60] += [9, 0, 0]
    y[:60] -= [9, 0, 0]
    assert np.max(most_typical(Sample.of(x), Sample.of(y), 6, np.random.default_rng(0))) < 60


def test_the_k_sample_test_is_calibrated_and_finds_one_odd_sample():
    assert_calibrated([dmmd.k_sample_test(normal(s, 20, 9, 30), permutations=99, seed=s).p_value for s in range(150)])
    a, b, c = normal(0, 60, 40, 50)
    assert dmmd.k_sample_test({"a": a, "b": b, "c": c + 0.7}).p_value <= 0.005
    assert dmmd.k_sample_test([np.ones((5, 2))] * 3).p_value == 1


def test_hsic_equals_its_formula_and_finds_dependence_without_correlation():
    x, noise = normal(0, 120, 120, features=1)
    y = x**2 + 0.3 * noise
    k, m = (naive_kernel(variable, variable, [np.median(pdist(variable, "sqeuclidean"))]) for variable in (x, y))
    centring = np.eye(120) - 1 / 120
    outcome = dmmd.hsic_test(x, y[:, 0])
    assert outcome.statistic == pytest.approx(np.trace(centring @ k @ centring @ m) / 120**2)
    assert outcome.p_value == 0.001
    assert dmmd.hsic_test(x, np.where(np.abs(x[:, 0]) > 1, "far", "near")).p_value == 0.001
    assert dmmd.hsic_test(x, np.ones(120)).p_value == 1


def test_hsic_is_calibrated_and_unbiased_also_in_groups():
    outcomes = [dmmd.hsic_test(*normal(s, 20, 20), permutations=99, seed=s) for s in range(150)]
    assert_calibrated([outcome.p_value for outcome in outcomes])
    assert abs(np.mean([outcome.effect for outcome in outcomes])) < 4e-4
    groups = np.repeat(np.arange(15), 4)
    repeated = ([variable[groups] for variable in normal(s, 15, 15)] for s in range(100))
    assert_calibrated([dmmd.hsic_test(*pair, groups=groups, permutations=99).p_value for pair in repeated])
    with pytest.raises(dmmd.InputError, match="same for all the rows of a group"):
        dmmd.hsic_test(*normal(0, 60, 60), groups=groups)
