"""Running a coreset algorithm by name, and its result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.coresets.greedy import RULES, Solution, grow
from dmmd_dash.stats.coresets.problem import Problem
from dmmd_dash.stats.coresets.swaps import thin
from dmmd_dash.stats.kernels.gaussian import GaussianKernel
from dmmd_dash.stats.kernels.means import KernelMeans
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.parallel import single_threaded_blas
from dmmd_dash.stats.rows import Array, Indices, take

ALGORITHMS = tuple(RULES)
Stop = Literal["satisfied", "limit", "no gain"]


@dataclass(frozen=True)
class Coreset:
    """The result of `coreset`: m exemplars shared by T datasets, and each dataset's weights on them.

    Attributes
    ----------
    indices : ndarray of shape (m,)
        The exemplars, as row numbers of the candidates: by default, the datasets stacked in order.
    weights : ndarray of shape (T, m)
        A row per dataset, in the order given. They are non-negative, and each row sums to 1.
    mmd2 : ndarray of shape (T,)
        The MMD² between each dataset and its weighted exemplars.
    mmd2_error : ndarray of shape (T,)
        The standard error of `mmd2`; zero up to 50,000 rows in all, where it is exact.
    history : ndarray of shape (m, T)
        The MMD² with the first 1, 2, … m exemplars.
    stop : {"satisfied", "limit", "no gain"}
        Why it ended: every dataset reached `eps2`, there are `max_exemplars`, or no candidate would help.
    kernel : GaussianKernel
        The kernel that MMD² was measured with.

    Examples
    --------
    >>> from dmmd_dash import coreset
    >>> fit = coreset({"a": [[0], [5], [9]], "b": [[0], [9]]})
    >>> fit.stop, fit.weights.shape, fit.history.shape
    ('satisfied', (2, 3), (3, 2))
    """

    indices: Indices
    weights: Array
    mmd2: Array
    mmd2_error: Array
    history: Array
    stop: Stop
    kernel: GaussianKernel


def solve(
    space: KernelSpace,
    sources: Sequence[Array],
    means: KernelMeans,
    thresholds: Array,
    algorithm: str,
    start: Sequence[int],
    limit: int,
    progress: Progress = silent,
) -> Coreset:
    """Find a coreset by the algorithm named.

    `start` and the result count rows through the stacked `sources`. A threshold of 0 is never met.
    """
    targets = np.where(thresholds > 0, thresholds - 2 * means.standard_error, -1)
    points = space.place(take(sources, means.candidates))
    problem = Problem(space, points, means.at_candidates, means.self_similarity, targets)
    first = np.searchsorted(means.candidates, start).tolist()
    with single_threaded_blas():
        solution = grow(problem, RULES[algorithm], first, limit, progress)
        if algorithm == "compact":
            solution = _compacted(problem, solution, first, limit, progress)
    stop: Stop = "satisfied" if solution.satisfies(problem) else "limit" if len(solution.chosen) >= limit else "no gain"
    history = np.maximum(solution.history, 0)
    indices = means.candidates[solution.chosen]
    return Coreset(indices, solution.weights, history[-1], means.standard_error, history, stop, space.kernel)


def check_algorithm(algorithm: str) -> None:
    """Raise `InputError` unless `algorithm` is one of `ALGORITHMS`."""
    if algorithm not in ALGORITHMS:
        raise InputError(f"There is no algorithm {algorithm!r}. Choose one of: {', '.join(ALGORITHMS)}.")


def _compacted(problem: Problem, grown: Solution, start: list[int], limit: int, progress: Progress) -> Solution:
    kept = problem.among(chosen := thin(problem, grown, len(start), progress))
    # Put the survivors in greedy order, so that every prefix is a good summary too.
    ordered = grow(replace(kept, targets=np.full(len(kept.targets), -1.0)), RULES["compact"], range(len(start)), limit)
    best = replace(ordered, chosen=chosen[ordered.chosen])
    if np.all(problem.targets > 0):
        # Greedy choices are not optimal: make sure that the simpler rule does not do it with fewer.
        fewer = len(best.chosen) - 1 if best.satisfies(problem) else limit
        if fewer >= max(len(start), 1) and (baseline := grow(problem, RULES["dmmd-opt"], start, fewer)).satisfies(
            problem
        ):
            return baseline
    return best
