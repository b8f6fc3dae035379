"""Kernels that can be trained for power. Each has `parameters`, and a `criterion` to be raised."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from dmmd_dash.stats.learning.network import Network
from dmmd_dash.stats.learning.power import (
    backprop_distances,
    gaussian,
    mmd_power,
    nonzero_median,
    squared_distance_matrix,
)
from dmmd_dash.stats.rows import Array
from dmmd_dash.stats.two_sample.grams import squared_distances

SCALES = 2.0 ** np.arange(-10, 4.5, 0.5)
"""Bandwidths to try, as multiples of the median squared distance."""


def bandwidth_powers(rows: Array, m: int) -> tuple[float, Array]:
    """Return the median squared distance, and the power criterion J of the Gaussian at each of `SCALES` times that.

    The first `m` rows are one sample, and the rest the other.
    """
    distances = squared_distance_matrix(rows)
    median = nonzero_median(distances[:: 1 + len(rows) // 300])
    return median, np.array([mmd_power(gaussian(distances, median * factor), m)[0] for factor in SCALES.tolist()])


@dataclass(frozen=True)
class DeepKernel:
    """A deep kernel (Liu et al. 2020): [(1 − ε)·κ + ε]·q, for Gaussians κ on a network's features and q on the rows."""

    network: Network
    settings: Array
    """log ℓ of κ, log ℓ of q, and logit ε."""

    @staticmethod
    def around(network: Network, rows: Array, factor: float = 1) -> "DeepKernel":
        """Build a deep kernel on `network`, with both bandwidths at twice `factor` times their median on `rows`."""
        subsample = rows[:: 1 + len(rows) // 300]
        medians = [nonzero_median(squared_distance_matrix(vectors)) for vectors in (network(subsample), subsample)]
        return DeepKernel(network, np.array([*np.log(2 * factor * np.array(medians)), logit(0.1)], rows.dtype))

    @property
    def parameters(self) -> list[Array]:
        """The arrays that training changes: the network's, then `settings`."""
        return [*self.network.parameters, self.settings]

    def __call__(self, x: Array, y: Array) -> Array:
        """Return the kernel matrix between the rows of `x` and of `y`."""
        feature_scale, row_scale, epsilon = self._values
        first, second = self.network(x), self.network(y)
        centre = first.mean(axis=0)
        deep = gaussian(squared_distances(first - centre, second - centre), feature_scale)
        return ((1 - epsilon) * deep + epsilon) * gaussian(squared_distances(x, y), row_scale)

    def embedded(self, rows: Array) -> Array:
        """Map rows to vectors on which a Gaussian of scale 1 approximates this kernel.

        That Gaussian is κ^(1 − ε)·q, which matches this kernel for near rows, and at ε = 0 or 1.
        """
        feature_scale, row_scale, epsilon = self._values
        return np.hstack([self.network(rows) * ((1 - epsilon) / feature_scale) ** 0.5, rows / row_scale**0.5])

    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]:
        """Return the power criterion J between `x` and `y`, and its gradient in each of `parameters`."""
        feature_scale, row_scale, epsilon = self._values
        rows = np.vstack([x, y])
        features, backward = self.network.forward(rows)
        feature_distances, row_distances = squared_distance_matrix(features), squared_distance_matrix(rows)
        row_kernel = gaussian(row_distances, row_scale)
        deep = gaussian(feature_distances, feature_scale) * row_kernel
        kernel = (1 - epsilon) * deep + epsilon * row_kernel
        power, gradient = mmd_power(kernel, len(x))
        kernel_grad = gradient()
        log_deep_grad = kernel_grad * deep
        settings_grad = [
            (1 - epsilon) * np.vdot(log_deep_grad, feature_distances) / feature_scale,
            np.vdot(kernel_grad * kernel, row_distances) / row_scale,
            epsilon * (1 - epsilon) * (np.vdot(kernel_grad, row_kernel) - log_deep_grad.sum()),
        ]
        network_grads, _ = backward(backprop_distances(log_deep_grad, features) * (-(1 - epsilon) / feature_scale))
        return power, [*network_grads, np.array(settings_grad, self.settings.dtype)]

    @property
    def _values(self) -> tuple[float, float, float]:
        return float(np.exp(self.settings[0])), float(np.exp(self.settings[1])), float(expit(self.settings[2]))


@dataclass(frozen=True)
class LinearKernel:
    """A linear kernel on a network's features: their inner product."""

    network: Network

    @property
    def parameters(self) -> list[Array]:
        """The arrays that training changes."""
        return self.network.parameters

    def __call__(self, x: Array, y: Array) -> Array:
        """Return the kernel matrix between the rows of `x` and of `y`."""
        return self.network(x).astype(float) @ self.network(y).T

    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]:
        """Return the power criterion J between `x` and `y`, and its gradient in each of `parameters`."""
        features, backward = self.network.forward(np.vstack([x, y]))
        centred = features - features.mean(axis=0)  # It changes no MMD, and spares float32.
        power, gradient = mmd_power(centred @ centred.T, len(x))
        features_grad = 2 * gradient() @ centred
        return power, backward(features_grad - features_grad.mean(axis=0))[0]
