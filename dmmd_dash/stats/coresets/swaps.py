"""Compact's local search: drop an exemplar, swap the others until the fit is good again, and repeat."""

from collections import deque
from dataclasses import replace

import numpy as np

from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.coresets.exemplar_set import ExemplarSet
from dmmd_dash.stats.coresets.greedy import Solution
from dmmd_dash.stats.coresets.problem import Problem
from dmmd_dash.stats.rows import Indices

_SHORTLIST = 1000
_FAILED_TRIALS = 3
_FORCED_SWAPS = 3
_WORK_BUDGET = 2e8
_MOST_ROUNDS = 120


def thin(problem: Problem, solution: Solution, pinned: int, progress: Progress = silent) -> Indices:
    """Return the smallest satisfying selection found, or if there is none, the best fit of the same size.

    The first `pinned` exemplars stay. The work is counted, not timed, so that results can be reproduced.
    """
    points, targets = problem.points[solution.chosen], problem.targets
    normalisers = targets if np.all(targets > 1e-6) else np.full(len(targets), 0.01)
    gram = problem.space.precisely_between(points, points)
    current, best = ExemplarSet(problem, solution.chosen, gram, solution.weights, normalisers), None
    rounds_per_sweep = -(-len(problem.points) // _SHORTLIST)
    rounds = min(int(_WORK_BUDGET / current.weights.size / (_SHORTLIST + len(gram) ** 2 / 20)), _MOST_ROUNDS)
    promising: Indices = np.empty(0, np.intp)
    tabu: deque[int] = deque(maxlen=_FORCED_SWAPS)
    stalled = 0
    for turn in range(rounds + 1):
        while np.all(current.mmd2 <= targets):
            best, stalled = current, 0
            if len(current.chosen) <= max(pinned, 1):
                return current.chosen
            current = current.without(pinned + int(current.objective_after_drop()[pinned:].argmin()))
        if turn == rounds or len(current.chosen) == pinned or (best is None and stalled == rounds_per_sweep):
            break
        progress("Thinning exemplars", turn, rounds)
        shortlist = np.union1d(np.arange(turn % rounds_per_sweep, len(problem.points), rounds_per_sweep), promising)
        if best and stalled == 2:
            current, stalled = _perturbed(_rebalanced(current), shortlist, pinned, tabu), 0
        improved, promising = _swapped(current, shortlist, pinned, tabu)
        current, stalled = improved, stalled + 1 if improved is current else 0
    return (best or current).chosen


def _proposals(current: ExemplarSet, shortlist: Indices, pinned: int, tabu: deque[int]) -> list[tuple[float, int, int]]:
    """Return (estimated objective, position, candidate) for each exemplar's best replacement, best first."""
    estimate = current.objective_after_swap(shortlist)
    estimate[:, np.isin(shortlist, tabu)] = np.inf
    objectives, candidates = estimate.min(axis=1).tolist(), shortlist[estimate.argmin(axis=1)].tolist()
    return sorted((objectives[i], i, candidates[i]) for i in range(pinned, len(objectives)) if objectives[i] < np.inf)


def _swapped(current: ExemplarSet, shortlist: Indices, pinned: int, tabu: deque[int]) -> tuple[ExemplarSet, Indices]:
    """Make the swaps that really help. Also returns the candidates that are worth another look."""
    proposals = _proposals(current, shortlist, pinned, tabu)
    threshold, failed = current.objective * (1 - 1e-3), 0
    for estimate, position, candidate in proposals:
        if estimate > threshold or failed == _FAILED_TRIALS:
            break
        if candidate not in current.chosen:
            trial = current.replacing(position, candidate)
            current, failed = (trial, failed) if trial.objective < current.objective else (current, failed + 1)
    return current, np.array([candidate for _, _, candidate in proposals], np.intp)


def _rebalanced(stuck: ExemplarSet) -> ExemplarSet:
    """Let datasets with room to spare give way to those that are over their target."""
    targets = stuck.problem.targets
    load = np.maximum(stuck.mmd2 / targets, 1e-9)
    slack = stuck.allowance / targets * np.minimum(load.max() / load, 1.1)
    return replace(stuck, allowance=targets * slack / slack.min())


def _perturbed(stuck: ExemplarSet, shortlist: Indices, pinned: int, tabu: deque[int]) -> ExemplarSet:
    """Leave a local minimum by the least harmful swaps, and make the exemplars that they remove tabu."""
    for _, position, candidate in _proposals(stuck, shortlist, pinned, tabu)[:_FORCED_SWAPS]:
        if candidate not in stuck.chosen:
            tabu.append(stuck.chosen[position])
            stuck = stuck.replacing(position, candidate)
    return stuck
