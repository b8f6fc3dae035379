"""Meta-testing (Liu et al. 2021): where the samples are small, related tasks do most of the teaching."""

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
from dmmd_dash.stats.learning.power import distances_of, gaussian, mmd_terms, typical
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
    tested,
)

_MOST_TASKS, _TASK_ROWS = 100, 1_000
_BREADTH_ROWS = 1_500
"""Over the root of the number of tasks, so that the work is the same for any number."""
_STEPS, _TASKS_PER_STEP, _RATE = 500, 4, 3e-3
_INNER_STEPS, _INNER_RATE = 3, 0.05
_PER_TASK = Schedule(steps=25, rate=1e-3, batch=100, aside=0)
_STAGE = "Learning from the related tasks"
# The kernels' covariance comes from few rows, and is trusted only a little.
_SHRINKAGE = 3

MetaTrainer = Callable[[Sequence[RelatedTask], np.random.Generator, Progress], tuple[list[DeepKernel], Curve]]


def _meta(
    title: str, hint: str, study: MetaTrainer, adapt: Callable[[MetaKernels, TrainingSet], Kernel]
) -> TwoSampleMethod:
    def test(run: Run) -> Outcome:
        split = Split.of(run)
        held_out = np.vstack([each.array[each.rows] for each in split.held_out])
        unseen = fingerprints(held_out if equal_means_copied(held_out) else held_out[:0])
        prior = run.related if isinstance(run.related, MetaKernels) else _studied(run, split, unseen, title, study)
        if prior.method != title:
            raise InputError(f"These kernels were trained for {prior.method}, not for {title}.")
        if np.isin(unseen, prior.seen).any():
            raise InputError(
                "These kernels were trained on some of the rows to be tested. Give the related tasks instead."
            )
        outcome = tested(
            run,
            split,
            prior.frame,
            lambda training_set: kernel_fit(adapt(prior, training_set), training_set, prior.curve),
        )
        return replace(outcome, kernels=prior)

    return TwoSampleMethod(title, hint, test, least_units=2 * LEAST_UNITS, family="meta")


def _studied(run: Run, split: Split, unseen: Array, title: str, study: MetaTrainer) -> MetaKernels:
    # Its own generator, so that a test with these kernels given goes just as one that trains them.
    rng = run.rng.spawn(1)[0]
    given = run.related(*split.training) if callable(run.related) else []
    some = (
        [each[sample(len(each), _TASK_ROWS, rng)] for each in given[i]] for i in sample(len(given), _MOST_TASKS, rng)
    )
    apart = ([rng.permutation(each[~np.isin(fingerprints(each), unseen)]) for each in task] for task in some)
    tasks = [task for task in apart if min(map(len, task)) >= LEAST_UNITS]
    if not tasks:
        raise InputError(
            f"{title} needs related tasks: pairs of other samples, each with at least {LEAST_UNITS} rows that are not "
            "among those tested."
        )
    rows = np.vstack([each for task in tasks for each in task])
    frame = InputScaler.of(batch(rows, 2_000, rng), DIMENSIONS)
    with single_threaded_blas(), np.errstate(all="ignore"):
        kernels, curve = study([(frame(x), frame(y)) for x, y in tasks], rng, run.progress)
    return MetaKernels(title, frame, kernels, curve, np.unique(fingerprints(rows)), len(tasks))


def _common_breadth(tasks: Sequence[RelatedTask]) -> float | None:
    """The broadest multiple of the median, up to 1, that serves the tasks nearly as well as any."""
    most = min(int(_BREADTH_ROWS / len(tasks) ** 0.5), 500)
    seen = [(x[:most], y[:most]) for x, y in tasks]
    powers = np.sum([bandwidth_powers(np.vstack([x, y]), len(x))[1] for x, y in seen], axis=0)
    if powers.max() < 3.7 * sum(1 / min(map(len, task)) for task in seen) ** 0.5:
        return None  # They are too faint to say; and on few rows J is biased towards the narrowest kernels.
    return min(float(SCALES[powers >= 0.7 * powers.max()].max()), 1)


def _one_for_all(
    tasks: Sequence[RelatedTask], rng: np.random.Generator, progress: Progress, adapts: bool
) -> tuple[list[DeepKernel], Curve]:
    """With `adapts`, a starting point for adaptation, by first-order MAML."""
    rows, powers = np.vstack(tasks[0]), []
    kernel = DeepKernel.around(feature_network(rows.shape[1], rng), rows, _common_breadth(tasks) or 0.25)
    optimiser = Adam(kernel.parameters, _RATE)
    for step in range(_STEPS):
        progress(_STAGE, step, _STEPS)
        found = []
        for i in rng.integers(len(tasks), size=_TASKS_PER_STEP):
            x, y = (rng.permutation(batch(each, 150, rng)) for each in tasks[i])
            m, n = (len(each) // 3 * adapts for each in (x, y))
            found.append((_adapted(kernel, x[:m], y[:n]) if adapts else kernel).criterion(x[m:], y[n:]))
        optimiser.ascend(summed(*(gradients for _, gradients in found)))
        powers.append(np.mean([power for power, _ in found]))
    return [kernel], [(step, float(np.mean(powers[step : step + 10])), None) for step in range(0, _STEPS, 10)]


def _adapted(kernel: DeepKernel, x: Array, y: Array) -> DeepKernel:
    """A few steps of plain ascent in the network's weights, each of limited length."""
    adapted = deepcopy(kernel)
    for _ in range(_INNER_STEPS):
        gradients = clipped(adapted.criterion(x[:500], y[:500])[1][:-1], 1)
        for values, gradient in zip(adapted.network.parameters, gradients, strict=True):
            values += _INNER_RATE * gradient
    return adapted


def _one_for_each(
    tasks: Sequence[RelatedTask], rng: np.random.Generator, progress: Progress
) -> tuple[list[DeepKernel], Curve]:
    """A faint task teaches nothing on its own, so each kernel starts from what all the tasks have in common."""
    x, y = (rng.permutation(np.vstack(side)) for side in zip(*tasks, strict=True))
    starts = [classifier_kernel(TrainingSet(x, y, rng, progress))[0]]
    if breadth := _common_breadth(tasks):  # Tasks that point opposite ways cancel when pooled, but share a scale.
        starts.append(DeepKernel.around(starts[0].network, np.vstack([x, y]), breadth))
    kernels: list[DeepKernel] = []
    curves = []
    for task in tasks:
        progress(_STAGE, len(kernels), len(tasks))
        kernels.append(deepcopy(starts[len(kernels) % len(starts)]))
        curves.append(np.array(train(kernels[-1], *task, _PER_TASK, rng), float))
    return kernels, [(step, power, None) for step, power, _ in np.mean(curves, axis=0).tolist()]


def best_mixture(matrices: Sequence[Array], m: int, shrinkage: float = 0) -> Array:
    """The shares, from 0 up and adding to 1, of the kernels whose sum has the largest J between m rows and the rest."""
    n = len(matrices[0]) - m
    mmd2, deviations = map(np.array, zip(*(mmd_terms(each, m) for each in matrices), strict=True))
    spread = 8 * m * n / (m + n) * (deviations / np.repeat([m, n], [m, n]) ** 2) @ deviations.T
    factor = cholesky(spread + np.diag(shrinkage * spread.diagonal() + 1e-8))
    shares = nnls(factor, solve_triangular(factor, mmd2, trans="T"), maxiter=100 * len(mmd2))[0]
    return shares / shares.sum() if shares.any() else np.full(len(shares), 1 / len(shares))


def _mixed(prior: MetaKernels, training_set: TrainingSet) -> Kernel:
    x, y = training_set.x[:300], training_set.y[:300]
    rows = np.vstack([x, y])
    median = typical(distances_of(rows))
    kernels: list[Kernel] = [*prior.kernels, lambda x, y: gaussian(squared_distances(x, y), median)]
    shares = best_mixture([each(rows, rows).astype(float) for each in kernels], len(x), _SHRINKAGE)
    used = [(float(share), each) for share, each in zip(shares, kernels, strict=True) if share > 0]
    return lambda x, y: sum((share * each(x, y) for share, each in used), np.zeros(()))


METHODS = {
    "agt-kl": _meta(
        "AGT-KL",
        "one kernel for all the related tasks, used as it is; for the smallest samples",
        partial(_one_for_all, adapts=False),
        lambda prior, training_set: prior.kernels[0],
    ),
    "meta-kl": _meta(
        "Meta-KL",
        "learns from the related tasks how to adapt a kernel quickly",
        partial(_one_for_all, adapts=True),
        lambda prior, training_set: _adapted(prior.kernels[0], training_set.x, training_set.y),
    ),
    "meta-mkl": _meta(
        "Meta-MKL", "mixes a kernel from each related task; the first choice for small samples", _one_for_each, _mixed
    ),
}
