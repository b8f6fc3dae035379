"""What tests still find in some features, measured on rows that nothing was trained on."""

import numpy as np

from dmmd_dash.stats.fairness.problem import Groups
from dmmd_dash.stats.learning.network import Adam, Network
from dmmd_dash.stats.learning.power import distances_of, gaussian, hsic_power, through_distances, typical
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.permutation import p_value, relabellings, with_ties

BATCH, _BATCHES, _PERMUTATIONS, _ALPHA = 128, 60, 99, 0.05
_TUNING_STEPS = 400


def power(features: Array, groups: Groups, rng: np.random.Generator, scale: float | None = None) -> float:
    """How often a permutation test tells the groups apart in a batch of rows. With two groups it is MMD's."""
    rejections = 0
    for _ in range(_BATCHES):
        rows, group = groups.draw(BATCH, rng)
        distances, labels = distances_of(features[rows].astype(float)), relabellings(group, _PERMUTATIONS, rng)
        kernel = gaussian(distances, scale or typical(distances))
        members = ((labels == each).astype(float) for each in range(len(groups.members)))
        statistics = sum(np.einsum("ir,ir->r", each, kernel @ each) / each[:, 0].sum() for each in members)
        rejections += p_value(with_ties(np.asarray(statistics), len(rows))) <= _ALPHA
    return rejections / _BATCHES


def audit_criterion(auditor: Network, features: Array, groups: Indices) -> tuple[float, list[Array]]:
    outputs, backward = auditor.traced(features)
    kernel = gaussian(distances_of(outputs), 1)
    value, gradient = hsic_power(kernel, groups, 1e-6)
    return value, backward(through_distances(-gradient() * kernel, outputs))[0]


def fine_tuned(features: Array, groups: Groups, rng: np.random.Generator) -> Network:
    """A network on top of frozen features, trained so that a Gaussian of scale 1 tells the groups apart."""
    auditor = Network.random([features.shape[1], 32, 16], rng)
    optimiser = Adam(auditor.parameters, 3e-3)
    for _ in range(_TUNING_STEPS):
        rows, group = groups.draw(BATCH, rng)
        optimiser.ascend(audit_criterion(auditor, features[rows], group)[1])
    return auditor


def whitened(encoder: Network, rows: Array) -> Network:
    """The same encoder, with outputs that are centred and uncorrelated: nothing can hide by being small."""
    features = encoder(rows).astype(float)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(features.T)))
    axes /= np.sqrt(np.maximum(variances, 1e-6 * variances.max() + 1e-30))
    *body, weights, biases = encoder.parameters
    last = weights @ axes, (biases - features.mean(axis=0)) @ axes
    return Network([*body, *(each.astype(np.float32) for each in last)])


def gaps(predicted: Indices, target: Indices, values: Indices) -> tuple[float, float]:
    """The largest difference between two groups in how often a class is predicted: overall, and within a true class."""

    def gap(among: Array) -> float:
        groups = Groups(values, among).members
        shares = [np.bincount(predicted[rows], minlength=predicted.max() + 1) / len(rows) for rows in groups]
        return float(np.ptp(shares, axis=0).max()) if shares else 0.0

    return gap(target >= 0), max(gap(target == each) for each in np.unique(target))
