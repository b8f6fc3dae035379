"""Greedy selection of exemplars: one loop, and the rules that make it four algorithms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.coresets.mixture import Mixture
from dmmd_dash.stats.coresets.problem import Problem
from dmmd_dash.stats.rows import Array, Indices

# Kernel means are good to about 1e-7, so a smaller slope is rounding.
_SMALLEST_SLOPE = 1e-6


@dataclass(frozen=True)
class Rule:
    """A greedy algorithm: how it scores candidates, and how it adds the best one."""

    score: Callable[[Mixture, Array], Array]
    """Rates every candidate, for the datasets that are not yet satisfied."""
    add: Callable[[Mixture, int], None]


@dataclass(frozen=True)
class Solution:
    """The chosen candidates, with their (T, m) weights."""

    chosen: Indices
    weights: Array
    history: Array
    """(m, T) MMD² after each exemplar."""

    def satisfies(self, problem: Problem) -> bool:
        """Tell whether every dataset's MMD² is within its target."""
        return bool(np.all(self.history[-1] <= problem.targets))


def _line_search_gain(mixture: Mixture, datasets: Array) -> Array:
    slope, curvature = mixture.slope(datasets), mixture.curvature(datasets)
    share = np.minimum(slope / curvature, 1)
    return np.sum(share * (2 * slope - share * curvature), axis=0)


def _summed_witness(mixture: Mixture, datasets: Array) -> Array:
    return mixture.witness(datasets).sum(axis=0)


def _gain_with_free_weights(mixture: Mixture, datasets: Array) -> Array:
    return np.sum(mixture.slope(datasets) ** 2, axis=0) / mixture.hull_distance()


RULES = {
    "compact": Rule(_gain_with_free_weights, Mixture.refit_with),
    "dmmd": Rule(_line_search_gain, Mixture.mix_in),
    "dmmd-opt": Rule(_line_search_gain, Mixture.refit_with),
    "protodash": Rule(_summed_witness, Mixture.refit_with),
}


def grow(problem: Problem, rule: Rule, start: Sequence[int], limit: int, progress: Progress = silent) -> Solution:
    """Grow a coreset greedily from `start`, until all datasets are satisfied, nothing helps, or `limit` is reached."""
    mixture = Mixture(problem, min(limit, len(problem.points)))
    history = []
    for candidate in start or [int(problem.means.sum(axis=0).argmax())]:
        rule.add(mixture, candidate)
        history.append(mixture.mmd2)
    while len(history) < limit and (unsatisfied := np.flatnonzero(history[-1] > problem.targets)).size:
        # MMD² falls about as 1/m, which gives an estimate of the progress.
        fraction_done = np.min(problem.targets[unsatisfied] / np.maximum(history[-1][unsatisfied], 1e-12))
        progress("Choosing exemplars", max(fraction_done, len(history) / limit), 1)
        improving = mixture.available & (mixture.slope(unsatisfied).max(axis=0) > _SMALLEST_SLOPE)
        if not improving.any():
            # With few distinct rows, DMMD runs out of candidates while better weights are still to be had.
            mixture.refit(mixture.weights > 0)
            history[-1] = mixture.mmd2
            break
        rule.add(mixture, int(np.where(improving, rule.score(mixture, unsatisfied), -np.inf).argmax()))
        history.append(mixture.mmd2)
    return Solution(mixture.chosen, mixture.weights, np.array(history))
