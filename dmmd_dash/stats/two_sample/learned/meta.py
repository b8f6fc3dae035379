"""Meta two-sample tests (Liu et al. 2021): for small samples, kernels are trained mostly on related tasks."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.learning.kernels import SCALES, DeepKernel, bandwidth_powers
from dmmd_dash.stats.learning.network import Adam, clipped, summed
from dmmd_dash.stats.learning.power import gaussian, mmd_terms, nonzero_median, squared_distance_matrix
from dmmd_dash.stats.learning.scaler import InputScaler
from dmmd_dash.stats.learning.training import Curve, Schedule, batch, train
from dmmd_dash.stats.parallel import single_threaded_blas
from dmmd_dash.stats.rows import Array, equal_means_copied, fingerprints, sample
from dmmd_dash.stats.two_sample.base import MetaKernels, Outcome, RelatedTask, Run, TwoSampleMethod
from dmmd_dash.stats.two_sample.grams import squared_distances
from dmmd_dash.stats.two_sample.learned.classifier_tests import classifier_kernel
from dmmd_dash.stats.two_sample.learned.kernel_tests import feature_network
from dmmd_dash.stats.two_sample.learned.splitting import (
    DIMENSIONS,
    LEAST_UNITS,
    Kernel,
    Split,
    TrainingSet,
    kernel_fit,
    train_and_test,
)

_MOST_TASKS, _TASK_ROWS = 100, 1_000
_BANDWIDTH_ROWS = 1_500
"""Rows per sample for choosing a bandwidth. Divided by √tasks, so that the work is the same for any number."""
_STEPS, _TASKS_PER_STEP, _RATE = 500, 4, 3e-3
_INNER_STEPS, _INNER_RATE = 3, 0.05
_PER_TASK = Schedule(steps=25, rate=1e-3, batch=100, aside=0)
_STAGE = "Learning from the related tasks"
# The kernels' covariance comes from few rows, and is trusted only a little.
_SHRINKAGE = 3

MetaTrainer = Callable[[Sequence[RelatedTask], np.random.Generator, Progress], tuple[list[DeepKernel], Curve]]


def _meta(
    title: str, hint: str, meta_train: MetaTrainer, adapt: Callable[[MetaKernels, TrainingSet], Kernel]
) -> TwoSampleMethod:
    def test(run: Run) -> Outcome:
        split = Split.of(run)
        held_out = np.vstack([side.array[side.rows] for side in split.held_out])
        held_out_hashes = fingerprints(held_out if equal_means_copied(held_out) else held_out[:0])
        prior = (
            run.related
            if isinstance(run.related, MetaKernels)
            else _meta_trained(run, split, held_out_hashes, title, meta_train)
        )
        if prior.method != title:
            raise InputError(f"These kernels were trained for {prior.method}, not for {title}.")
        if np.isin(held_out_hashes, prior.seen).any():
            raise InputError(
                "These kernels were trained on some of the rows to be tested. Give the related tasks instead."
            )
        outcome = train_and_test(
            run,
            split,
            prior.frame,
            lambda training_set: kernel_fit(adapt(prior, training_set), training_set, prior.curve),
        )
        return replace(outcome, kernels=prior)

    return TwoSampleMethod(title, hint, test, least_units=2 * LEAST_UNITS, family="meta")


def _meta_trained(run: Run, split: Split, held_out_hashes: Array, title: str, meta_train: MetaTrainer) -> MetaKernels:
    # Its own generator, so that a test with these kernels given goes just as one that trains them.
    rng = run.rng.spawn(1)[0]
    given = run.related(*split.training) if callable(run.related) else []
    subsampled = (
        [side[sample(len(side), _TASK_ROWS, rng)] for side in given[i]] for i in sample(len(given), _MOST_TASKS, rng)
    )
    disjoint = (
        [rng.permutation(side[~np.isin(fingerprints(side), held_out_hashes)]) for side in task] for task in subsampled
    )
    tasks = [task for task in disjoint if min(map(len, task)) >= LEAST_UNITS]
    if not tasks:
        raise InputError(
            f"{title} needs related tasks: pairs of other samples, each with at least {LEAST_UNITS} rows that are not "
            "among those tested."
        )
    rows = np.vstack([side for task in tasks for side in task])
    scaler = InputScaler.of(batch(rows, 2_000, rng), DIMENSIONS)
    with single_threaded_blas(), np.errstate(all="ignore"):
        kernels, curve = meta_train([(scaler(x), scaler(y)) for x, y in tasks], rng, run.progress)
    return MetaKernels(title, scaler, kernels, curve, np.unique(fingerprints(rows)), len(tasks))


def _common_bandwidth(tasks: Sequence[RelatedTask]) -> float | None:
    """Return the largest multiple of the median, up to 1, that serves the tasks nearly as well as any."""
    row_limit = min(int(_BANDWIDTH_ROWS / len(tasks) ** 0.5), 500)
    subsamples = [(x[:row_limit], y[:row_limit]) for x, y in tasks]
    powers = np.sum([bandwidth_powers(np.vstack([x, y]), len(x))[1] for x, y in subsamples], axis=0)
    if powers.max() < 3.7 * sum(1 / min(map(len, task)) for task in subsamples) ** 0.5:
        return None  # Their signal is too weak to say; and on few rows J is biased towards the narrowest kernels.
    return min(float(SCALES[powers >= 0.7 * powers.max()].max()), 1)


def _shared_kernel(
    tasks: Sequence[RelatedTask], rng: np.random.Generator, progress: Progress, adapts: bool
) -> tuple[list[DeepKernel], Curve]:
    """Train one kernel for all the tasks; with `adapts`, as a starting point for adaptation, by first-order MAML."""
    rows, powers = np.vstack(tasks[0]), []
    kernel = DeepKernel.around(feature_network(rows.shape[1], rng), rows, _common_bandwidth(tasks) or 0.25)
    optimiser = Adam(kernel.parameters, _RATE)
    for step in range(_STEPS):
        progress(_STAGE, step, _STEPS)
        criteria = []
        for i in rng.integers(len(tasks), size=_TASKS_PER_STEP):
            x, y = (rng.permutation(batch(side, 150, rng)) for side in tasks[i])
            m, n = (len(side) // 3 if adapts else 0 for side in (x, y))
            criteria.append((_adapted(kernel, x[:m], y[:n]) if adapts else kernel).criterion(x[m:], y[n:]))
        optimiser.ascend(summed(*(gradients for _, gradients in criteria)))
        powers.append(np.mean([power for power, _ in criteria]))
    return [kernel], [(step, float(np.mean(powers[step : step + 10])), None) for step in range(0, _STEPS, 10)]


def _adapted(kernel: DeepKernel, x: Array, y: Array) -> DeepKernel:
    """Return a copy of the kernel after a few steps of clipped gradient ascent in its network's weights."""
    adapted = deepcopy(kernel)
    for _ in range(_INNER_STEPS):
        gradients = clipped(adapted.criterion(x[:500], y[:500])[1][:-1], 1)
        for values, gradient in zip(adapted.network.parameters, gradients, strict=True):
            values += _INNER_RATE * gradient
    return adapted


def _kernel_per_task(
    tasks: Sequence[RelatedTask], rng: np.random.Generator, progress: Progress
) -> tuple[list[DeepKernel], Curve]:
    """Train a kernel per task. A task with a weak signal teaches nothing alone, so each starts from all pooled."""
    x, y = (rng.permutation(np.vstack(side)) for side in zip(*tasks, strict=True))
    starts = [classifier_kernel(TrainingSet(x, y, rng, progress))[0]]
    if factor := _common_bandwidth(tasks):  # Tasks that point opposite ways cancel when pooled, but share a scale.
        starts.append(DeepKernel.around(starts[0].network, np.vstack([x, y]), factor))
    kernels: list[DeepKernel] = []
    curves = []
    for task in tasks:
        progress(_STAGE, len(kernels), len(tasks))
        kernels.append(deepcopy(starts[len(kernels) % len(starts)]))
        curves.append(np.array(train(kernels[-1], *task, _PER_TASK, rng), float))
    return kernels, [(step, power, None) for step, power, _ in np.mean(curves, axis=0).tolist()]


def best_mixture(matrices: Sequence[Array], m: int, shrinkage: float = 0) -> Array:
    """Return the convex combination of kernels with the largest J between the first m rows and the rest."""
    n = len(matrices[0]) - m
    mmd2, deviations = map(np.array, zip(*(mmd_terms(matrix, m) for matrix in matrices), strict=True))
    covariance = 8 * m * n / (m + n) * (deviations / np.repeat([m, n], [m, n]) ** 2) @ deviations.T
    factor = cholesky(covariance + np.diag(shrinkage * covariance.diagonal() + 1e-8))
    shares = nnls(factor, solve_triangular(factor, mmd2, trans="T"), maxiter=100 * len(mmd2))[0]
    return shares / shares.sum() if shares.any() else np.full(len(shares), 1 / len(shares))


def _mixed(prior: MetaKernels, training_set: TrainingSet) -> Kernel:
    x, y = training_set.x[:300], training_set.y[:300]
    rows = np.vstack([x, y])
    median = nonzero_median(squared_distance_matrix(rows))
    kernels: list[Kernel] = [*prior.kernels, lambda x, y: gaussian(squared_distances(x, y), median)]
    shares = best_mixture([kernel(rows, rows).astype(float) for kernel in kernels], len(x), _SHRINKAGE)
    used = [(float(share), kernel) for share, kernel in zip(shares, kernels, strict=True) if share > 0]
    return lambda x, y: sum((share * kernel(x, y) for share, kernel in used), np.zeros(()))


METHODS = {
    "agt-kl": _meta(
        "AGT-KL",
        "one kernel for all the related tasks, used as it is; for the smallest samples",
        partial(_shared_kernel, adapts=False),
        lambda prior, training_set: prior.kernels[0],
    ),
    "meta-kl": _meta(
        "Meta-KL",
        "learns from the related tasks how to adapt a kernel quickly",
        partial(_shared_kernel, adapts=True),
        lambda prior, training_set: _adapted(prior.kernels[0], training_set.x, training_set.y),
    ),
    "meta-mkl": _meta(
        "Meta-MKL",
        "mixes a kernel from each related task; the first choice for small samples",
        _kernel_per_task,
        _mixed,
    ),
}
