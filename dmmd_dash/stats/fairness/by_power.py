"""MMD-B-Fair (Deka and Sutherland 2023): raise a block test's power on the target, and lower it on the attributes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from dmmd_dash.stats.fairness.problem import STAGE, FairnessMethod, FairnessProblem, Groups
from dmmd_dash.stats.learning.network import Adam, Network, balanced_weights, cross_entropy
from dmmd_dash.stats.learning.power import backprop_distances, gaussian, hsic_power, mmd_power, squared_distance_matrix
from dmmd_dash.stats.rows import Array, Indices, sample

SCALES = (0.1**2, 0.2**2, 0.3**2, 0.4**2, 0.5**2)
BATCH = 128
_INITIAL_WEIGHT_FACTOR = 6
_STEPS, _RATE, _DECAY = 1_500, 1e-3, 0.1
_THRESHOLD, _RIDGE = float(ndtri(0.95)), 1e-6


def block_power(batches: Sequence[tuple[Array, Indices]], blocks: float, by_hsic: bool) -> tuple[float, list[Array]]:
    """Estimate a block test's power ρ, and its gradient in each batch's features.

    It is the mean over batches of (features, groups), at the scale where that is largest.
    """
    distances, options = [squared_distance_matrix(features) for features, _ in batches], []
    for scale in SCALES:
        kernels = [gaussian(squared, scale) for squared in distances]
        criteria = [
            hsic_power(kernel, groups, _RIDGE)
            if by_hsic or groups[-1] > 1
            else mmd_power(kernel, int((groups == 0).sum()), _RIDGE)
            for kernel, (_, groups) in zip(kernels, batches, strict=True)
        ]
        scores = blocks**0.5 * np.array([power for power, _ in criteria]) - _THRESHOLD
        options.append((float(ndtr(scores).mean()), scale, kernels, criteria, scores))
    power, scale, kernels, criteria, scores = max(options, key=lambda option: option[0])
    slopes = (np.exp(-(scores**2) / 2) * (blocks / (2 * np.pi)) ** 0.5 / len(batches)).tolist()
    return power, [
        backprop_distances(gradient() * kernel * (-slope / scale), features)
        for (_, gradient), kernel, slope, (features, _) in zip(criteria, kernels, slopes, batches, strict=True)
    ]


def loss(
    encoder: Network,
    head: Network,
    task: FairnessProblem,
    draws: Sequence[Sequence[tuple[Indices, Indices]]],
    blocks: float,
    by_hsic: bool,
) -> tuple[float, list[Array]]:
    """Return weight·ρ(attributes) − ρ(target) + cross-entropy, and its gradients in encoder and head.

    `draws` are (rows, groups): first one by target, and then for each attribute one per stratum.
    """
    rows = np.concatenate([chosen for drawn in draws for chosen, _ in drawn])
    features, backward = encoder.forward(task.rows[rows])
    total, gradients, start = 0.0, [], 0
    for position, variable_draws in enumerate(draws):
        batches = []
        for _, groups in variable_draws:
            batches.append((features[start : start + len(groups)], groups))
            start += len(groups)
        factor = task.weight / (len(draws) - 1) if position else -1
        power, batch_grads = block_power(batches, blocks, by_hsic and position > 0)
        total += factor * power
        gradients += [factor * gradient for gradient in batch_grads]
    logits, head_backward = head.forward(features)
    entropy, logits_grad = cross_entropy(logits, task.target[rows], balanced_weights(task.target[rows]))
    head_grads, features_grad = head_backward(logits_grad)
    return total + entropy, [*backward(np.vstack(gradients) + features_grad)[0], *head_grads]


def _train(task: FairnessProblem, by_hsic: bool) -> tuple[Network, Network]:
    rng = task.rng
    encoder, head = (
        Network.random([task.rows.shape[1], 256, 128, 64, 32, 16], rng),
        Network.random([16, task.classes], rng),
    )
    optimiser = Adam([*encoder.parameters, *head.parameters], _RATE, _DECAY)
    strata = [task.strata == stratum for stratum in np.unique(task.strata)]
    attribute_groups = [
        [stratum_groups for in_stratum in strata if (stratum_groups := Groups(values, in_stratum))]
        for values in task.attributes
    ]
    groups = [[Groups(task.target)], *filter(None, attribute_groups)]
    # As in the authors' code. With more, ρ reaches 0 or 1 and learning stops.
    blocks, steps = int((len(task.rows) / 2) ** 0.5), task.steps(_STEPS, BATCH)
    for step in range(steps):
        task.progress(STAGE, step, steps)
        optimiser.rate = _RATE * min(1, 2 * (1 - step / steps))
        draws = [[by_stratum[i].draw(BATCH, rng) for i in sample(len(by_stratum), 2, rng)] for by_stratum in groups]
        # Once ρ is near 1 it has no gradient, so the fairness weight is highest before the network uses the attributes.
        reweighted = replace(task, weight=task.weight * max(1, _INITIAL_WEIGHT_FACTOR * (1 - 2 * step / steps)))
        optimiser.descend(loss(encoder, head, reweighted, draws, blocks, by_hsic)[1])
    return encoder, head


MMD_B_FAIR = FairnessMethod(
    "MMD-B-Fair", "trains against a kernel test; the first choice", partial(_train, by_hsic=False), 0.2
)
HSIC = FairnessMethod(
    "HSIC", "the same against a test of independence, which suits many values", partial(_train, by_hsic=True), 0.2
)
