"""Fast kernel evaluation and kernel means, against naive computations."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from dmmd_dash import GaussianKernel, InputError
from dmmd_dash.stats.kernels.gaussian import median_kernel
from dmmd_dash.stats.kernels.means import choose_candidates, kernel_means
from dmmd_dash.stats.kernels.quadrature import fewest_terms
from dmmd_dash.stats.kernels.space import KernelSpace
from tests.helpers import clusters, naive_kernel


def test_scales_are_the_pooled_median_then_each_datasets_own():
    a, b = clusters(0, sizes=(40, 30)).values()
    constant = np.ones((4, 6))
    pooled = pdist(np.vstack([a, constant, b]), "sqeuclidean")
    expected = [np.median(pooled[pooled > 0]), *(np.median(pdist(rows, "sqeuclidean")) for rows in (a, b))]
    assert median_kernel([a, constant, b], seed=0).scales == pytest.approx(expected)


@pytest.mark.parametrize("scales", [[], [0], [1, -1], [np.inf], ["wide"]])
def test_senseless_scales_are_refused(scales):
    with pytest.raises(InputError, match="scales"):
        GaussianKernel(scales)


@pytest.mark.parametrize("spread", [0.01, 0.2, 1, 5])
def test_quadrature_keeps_the_kernel(spread):
    rates = np.exp(spread * np.random.default_rng(0).normal(size=13))
    nodes, shares = fewest_terms(rates)
    squared = np.geomspace(1e-6, 1e6, 5000)[:, None]
    np.testing.assert_allclose(np.exp(-squared * nodes) @ shares, np.exp(-squared * rates).mean(axis=1), atol=2e-6)
    assert len(nodes) <= (5 if spread < 1 else 13)


@pytest.mark.parametrize("candidates", [np.arange(1730), np.arange(5, 1730, 3)], ids=["all rows", "some rows"])
def test_tiled_means_equal_naive_ones(candidates):
    datasets = list(clusters(1, sizes=(1100, 600, 30)).values())
    kernel = median_kernel(datasets, seed=0)
    means = kernel_means(KernelSpace(kernel, datasets), datasets, datasets, candidates, np.random.default_rng(0))
    offered = np.vstack(datasets)[candidates]
    own = [naive_kernel(rows, rows, kernel.scales).mean(axis=0) for rows in datasets]
    expected = [naive_kernel(rows, offered, kernel.scales).mean(axis=0) for rows in datasets]
    np.testing.assert_allclose(means.at_candidates, expected, atol=2e-6)
    np.testing.assert_allclose(means.at_own_rows, np.concatenate(own), atol=2e-6)
    np.testing.assert_allclose(means.self_similarity, [row_means.mean() for row_means in own], atol=2e-6)
    assert not means.standard_error.any()


def test_the_reported_error_of_an_estimate_is_its_real_spread():
    rows = clusters(2, sizes=(3000,))["set0"]
    rows = rows[rows[:, 0].argsort()]  # Sorted data must not fool the blocks.
    kernel = median_kernel([rows], seed=0)
    space, exact = KernelSpace(kernel, [rows]), kernel(rows, rows).mean()
    runs = [kernel_means(space, [rows], [rows], np.arange(3), np.random.default_rng(s), 100) for s in range(150)]
    scores = [(run.self_similarity[0] - exact) / run.standard_error[0] for run in runs]
    assert abs(np.mean(scores)) < 0.3
    assert 0.75 < np.std(scores) < 1.2


def test_large_data_offers_a_sample_in_which_small_datasets_have_a_say():
    rng = np.random.default_rng(0)
    chosen = choose_candidates([1_000_000, 300, 5000], [True, True, False], np.array([1_000_400]), rng, 50_000)
    assert np.histogram(chosen, [0, 1_000_000, 1_000_300, 2_000_000])[0].tolist() == [4500, 300, 1]
