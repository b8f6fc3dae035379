"""Kernels that can be trained for power. Each has `parameters`, and a `criterion` to be raised."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from dmmd_dash.stats.learning.network import Network
from dmmd_dash.stats.learning.power import distances_of, gaussian, mmd_power, through_distances, typical
from dmmd_dash.stats.rows import Array
from dmmd_dash.stats.two_sample.grams import squared_distances

SCALES = 2.0 ** np.arange(-10, 4.5, 0.5)
"""Bandwidths to try, as multiples of the median squared distance."""


def bandwidth_powers(rows: Array, m: int) -> tuple[float, Array]:
    """The median squared distance, and J for the Gaussian at each of `SCALES` times that."""
    distances = distances_of(rows)
    median = typical(distances[:: 1 + len(rows) // 300])
    return median, np.array([mmd_power(gaussian(distances, median * each), m)[0] for each in SCALES.tolist()])


@dataclass(frozen=True)
class DeepKernel:
    """[(1 − ε)·κ + ε]·q, where κ is a Gaussian on a network's features and q one on the rows (Liu et al. 2020)."""

    network: Network
    settings: Array
    """log ℓ of κ, log ℓ of q, and logit ε."""

    @staticmethod
    def around(network: Network, rows: Array, breadth: float = 1) -> "DeepKernel":
        """With both bandwidths at `breadth` times their median."""
        some = rows[:: 1 + len(rows) // 300]
        medians = [typical(distances_of(each)) for each in (network(some), some)]
        return DeepKernel(network, np.array([*np.log(2 * breadth * np.array(medians)), logit(0.1)], rows.dtype))

    @property
    def parameters(self) -> list[Array]:
        return [*self.network.parameters, self.settings]

    def __call__(self, x: Array, y: Array) -> Array:
        of_features, of_rows, epsilon = self._values
        first, second = self.network(x), self.network(y)
        centre = first.mean(axis=0)
        deep = gaussian(squared_distances(first - centre, second - centre), of_features)
        return ((1 - epsilon) * deep + epsilon) * gaussian(squared_distances(x, y), of_rows)

    def embedded(self, rows: Array) -> Array:
        """Vectors on which the Gaussian of scale 1 is κ^(1 − ε)·q: this kernel for near rows, and at ε = 0 or 1."""
        of_features, of_rows, epsilon = self._values
        return np.hstack([self.network(rows) * ((1 - epsilon) / of_features) ** 0.5, rows / of_rows**0.5])

    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]:
        of_features, of_rows, epsilon = self._values
        rows = np.vstack([x, y])
        features, backward = self.network.traced(rows)
        apart, plainly_apart = distances_of(features), distances_of(rows)
        plain = gaussian(plainly_apart, of_rows)
        deep = gaussian(apart, of_features) * plain
        kernel = (1 - epsilon) * deep + epsilon * plain
        power, gradient = mmd_power(kernel, len(x))
        in_kernel = gradient()
        in_deep = in_kernel * deep
        of_settings = [
            (1 - epsilon) * np.vdot(in_deep, apart) / of_features,
            np.vdot(in_kernel * kernel, plainly_apart) / of_rows,
            epsilon * (1 - epsilon) * (np.vdot(in_kernel, plain) - in_deep.sum()),
        ]
        of_network, _ = backward(through_distances(in_deep, features) * (-(1 - epsilon) / of_features))
        return power, [*of_network, np.array(of_settings, self.settings.dtype)]

    @property
    def _values(self) -> tuple[float, float, float]:
        return float(np.exp(self.settings[0])), float(np.exp(self.settings[1])), float(expit(self.settings[2]))


@dataclass(frozen=True)
class LinearKernel:
    """The product of a network's features."""

    network: Network

    @property
    def parameters(self) -> list[Array]:
        return self.network.parameters

    def __call__(self, x: Array, y: Array) -> Array:
        return self.network(x).astype(float) @ self.network(y).T

    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]:
        features, backward = self.network.traced(np.vstack([x, y]))
        centred = features - features.mean(axis=0)  # It changes no MMD, and spares float32.
        power, gradient = mmd_power(centred @ centred.T, len(x))
        in_features = 2 * gradient() @ centred
        return power, backward(in_features - in_features.mean(axis=0))[0]
