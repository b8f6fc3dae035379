"""The fairness audit: what tests still find in features, measured on held-out rows."""

import numpy as np

from dmmd_dash.stats.fairness.problem import Groups
from dmmd_dash.stats.learning.network import Adam, Network
from dmmd_dash.stats.learning.power import (
    backprop_distances,
    gaussian,
    hsic_power,
    nonzero_median,
    squared_distance_matrix,
)
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.permutation import p_value, relabellings, with_ties

BATCH, _BATCHES, _PERMUTATIONS, _ALPHA = 128, 60, 99, 0.05
_TUNING_STEPS = 400


def power(features: Array, groups: Groups, rng: np.random.Generator, scale: float | None = None) -> float:
    """Estimate how often a permutation test tells the groups apart in a batch. With two groups it is the MMD test."""
    rejections = 0
    for _ in range(_BATCHES):
        rows, group = groups.draw(BATCH, rng)
        distances, labels = (
            squared_distance_matrix(features[rows].astype(float)),
            relabellings(group, _PERMUTATIONS, rng),
        )
        kernel = gaussian(distances, scale or nonzero_median(distances))
        indicators = ((labels == value).astype(float) for value in range(len(groups.members)))
        statistics = sum(
            np.einsum("ir,ir->r", indicator, kernel @ indicator) / indicator[:, 0].sum() for indicator in indicators
        )
        rejections += p_value(with_ties(np.asarray(statistics), len(rows))) <= _ALPHA
    return rejections / _BATCHES


def audit_criterion(auditor: Network, features: Array, groups: Indices) -> tuple[float, list[Array]]:
    """Return the HSIC power criterion of the auditor's outputs, and its gradient in the auditor's parameters."""
    outputs, backward = auditor.forward(features)
    kernel = gaussian(squared_distance_matrix(outputs), 1)
    value, gradient = hsic_power(kernel, groups, 1e-6)
    return value, backward(backprop_distances(-gradient() * kernel, outputs))[0]


def fine_tuned(features: Array, groups: Groups, rng: np.random.Generator) -> Network:
    """Train a network on top of frozen features, so that a Gaussian of scale 1 tells the groups apart."""
    auditor = Network.random([features.shape[1], 32, 16], rng)
    optimiser = Adam(auditor.parameters, 3e-3)
    for _ in range(_TUNING_STEPS):
        rows, group = groups.draw(BATCH, rng)
        optimiser.ascend(audit_criterion(auditor, features[rows], group)[1])
    return auditor


def whitened(encoder: Network, rows: Array) -> Network:
    """Return the encoder with centred, uncorrelated outputs, so that nothing can hide by being small."""
    features = encoder(rows).astype(float)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(features.T)))
    axes /= np.sqrt(np.maximum(variances, 1e-6 * variances.max() + 1e-30))
    *body, weights, biases = encoder.parameters
    last_layer = weights @ axes, (biases - features.mean(axis=0)) @ axes
    return Network([*body, *(parameter.astype(np.float32) for parameter in last_layer)])


def gaps(predicted: Indices, target: Indices, values: Indices) -> tuple[float, float]:
    """Return the demographic parity gap and the equalised odds gap.

    Each is the largest difference between two groups in how often a class is predicted: overall, and within a true
    class.
    """

    def gap(among: Array) -> float:
        groups = Groups(values, among).members
        shares = [np.bincount(predicted[rows], minlength=predicted.max() + 1) / len(rows) for rows in groups]
        return float(np.ptp(shares, axis=0).max()) if shares else 0.0

    return gap(target >= 0), max(gap(target == true_class) for true_class in np.unique(target))
