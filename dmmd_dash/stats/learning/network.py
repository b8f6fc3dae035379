"""A multilayer perceptron and Adam. Every learned method uses these, with gradients derived by hand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from scipy.special import expit, log_softmax

from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, slices

Backward = Callable[[Array], tuple[list[Array], Array]]
"""From the gradient in the outputs, those in the parameters and in the inputs."""

DIVERGED = "The training diverged, so there is no result. Look for extreme values in the data, or try another seed."
_LEAK = 0.01


@dataclass(frozen=True)
class Network:
    parameters: list[Array]
    """Each layer's weights, then its biases. Training changes them in place."""
    activation: Literal["softplus", "leaky"] = "leaky"

    @staticmethod
    def random(
        widths: Sequence[int], rng: np.random.Generator, activation: Literal["softplus", "leaky"] = "leaky"
    ) -> "Network":
        shapes = [(a, shape) for a, b in pairwise(widths) for shape in ((a, b), (b,))]
        return Network([(rng.uniform(-1, 1, shape) / a**0.5).astype(np.float32) for a, shape in shapes], activation)

    def __call__(self, rows: Array) -> Array:
        return np.vstack([self.traced(rows[part])[0] for part in slices(len(rows), 4096)])

    def traced(self, rows: Array) -> tuple[Array, Backward]:
        weights, biases = self.parameters[::2], self.parameters[1::2]
        inputs, sums = [rows], []
        for weight, bias in zip(weights, biases, strict=True):
            sums.append(inputs[-1] @ weight + bias)
            if len(sums) < len(weights):
                inputs.append(self._activated(sums[-1]))

        def backward(gradient: Array) -> tuple[list[Array], Array]:
            found: list[Array] = []
            gradient = gradient.astype(sums[-1].dtype, copy=False)
            for layer in reversed(range(len(weights))):
                found[:0] = inputs[layer].T @ gradient, gradient.sum(axis=0)
                gradient = gradient @ weights[layer].T
                if layer:
                    gradient *= self._slope(sums[layer - 1])
            return found, gradient

        return sums[-1], backward

    def _activated(self, sums: Array) -> Array:
        if self.activation == "leaky":
            return np.maximum(sums, _LEAK * sums)
        return np.maximum(sums, 0) + np.log1p(np.exp(-np.minimum(np.abs(sums), 30)))

    def _slope(self, sums: Array) -> Array:
        return expit(sums) if self.activation == "softplus" else (sums > 0) * sums.dtype.type(1 - _LEAK) + _LEAK


class Adam:
    """Kingma and Ba (2015), with weight decay apart from the gradient."""

    def __init__(self, parameters: Sequence[Array], rate: float, decay: float = 0) -> None:
        self._parameters, self.rate, self._decay = parameters, rate, decay
        self._moments = [(np.zeros_like(each), np.zeros_like(each)) for each in parameters]
        self._steps = 0

    def descend(self, gradients: Sequence[Array]) -> None:
        self._steps += 1
        rate = self.rate * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for values, gradient, (mean, square) in zip(self._parameters, gradients, self._moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            if not np.isfinite(square.sum()):
                raise InputError(DIVERGED)
            values -= rate * mean / (np.sqrt(square) + 1e-8)
            if self._decay and values.ndim == 2:
                values *= 1 - self.rate * self._decay

    def ascend(self, gradients: Sequence[Array]) -> None:
        self.descend([-each for each in gradients])


def cross_entropy(logits: Array, classes: Array, weights: Array) -> tuple[float, Array]:
    """The weighted sum over rows, and its gradient in the logits."""
    logs, rows = log_softmax(logits, axis=1), np.arange(len(logits))
    gradient = np.exp(logs)
    gradient[rows, classes] -= 1
    return -float(weights @ logs[rows, classes]), gradient * weights[:, None]


def balancing(groups: Array) -> Array:
    """Weights that add up to 1, and give every group that is present the same share."""
    counts = np.bincount(groups)
    return 1 / (counts[groups] * np.count_nonzero(counts))


def summed(*gradients: Sequence[Array]) -> list[Array]:
    return [sum(each[1:], each[0]) for each in zip(*gradients, strict=True)]


def clipped(gradients: Sequence[Array], longest: float) -> list[Array]:
    length = sum(float(np.vdot(each, each)) for each in gradients) ** 0.5
    return [each * (longest / max(length, longest)) for each in gradients]
