"""Optimal weights and the closed forms for greedy gains, drops and swaps, against exact solves."""

import numpy as np
import pytest
from scipy.optimize import minimize

from dmmd_dash.stats.coresets import simplex
from dmmd_dash.stats.coresets.exemplar_set import ExemplarSet
from dmmd_dash.stats.coresets.mixture import Mixture
from dmmd_dash.stats.coresets.problem import Problem
from dmmd_dash.stats.kernels.gaussian import median_kernel
from dmmd_dash.stats.kernels.space import KernelSpace
from tests.helpers import clusters, naive_kernel


@pytest.mark.parametrize("pivots", [12, 0], ids=["pivoting", "fallback"])
@pytest.mark.parametrize("seed", range(4))
def test_best_weights_equal_a_general_solvers(seed, pivots, monkeypatch):
    monkeypatch.setattr(simplex, "_PIVOTS", pivots)
    rows, exemplars = clusters(seed, sizes=(50, 15), features=3).values()
    gram, mean = naive_kernel(exemplars, exemplars, [8]), naive_kernel(rows, exemplars, [8]).mean(axis=0)
    (weights,) = simplex.best_weights(gram, mean[None], np.random.default_rng(seed).random((1, 15)) < 0.5)
    general = minimize(
        lambda w: w @ gram @ w - 2 * w @ mean,
        np.full(15, 1 / 15),
        bounds=[(0, 1)] * 15,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-14,
    )
    np.testing.assert_allclose(weights, general.x, atol=1e-4)


@pytest.fixture
def grown():
    """Return a coreset of six exemplars, as a `Mixture` and as an `ExemplarSet`."""
    rows = np.random.default_rng(0).normal(size=(80, 20))
    space = KernelSpace(kernel := median_kernel([rows], seed=0), [rows])
    matrix = kernel(rows, rows)
    problem = Problem(space, space.place(rows), matrix.mean(axis=0)[None], matrix.mean()[None], np.array([0.05]))
    mixture = Mixture(problem, 10)
    for candidate in range(6):
        mixture.refit_with(candidate)
    assert mixture.weights.min() > 0, "the closed forms are exact only while no weight is held at zero"
    return mixture, ExemplarSet(problem, mixture.chosen, mixture.gram, mixture.weights, problem.targets)


def test_compacts_score_is_the_true_gain(grown):
    mixture, _ = grown
    before, promised = mixture.mmd2[0], mixture.slope(np.array([0]))[0, 40] ** 2 / mixture.hull_distance()[40]
    mixture.refit_with(40)
    assert before - mixture.mmd2[0] == pytest.approx(promised, rel=1e-3)


def test_estimates_of_drops_and_swaps_equal_refitting(grown):
    _, selection = grown
    np.testing.assert_allclose(
        selection.objective_after_drop(), [selection.without(j).objective for j in range(6)], 1e-3
    )
    refitted = [[selection.replacing(j, u).objective for u in range(6, 20)] for j in range(6)]
    np.testing.assert_allclose(selection.objective_after_swap(np.arange(6, 20)), refitted, 2e-3)
