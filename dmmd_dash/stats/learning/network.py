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
"""Backpropagation: from the gradient in the outputs, those in the parameters and in the inputs."""

DIVERGED = "The training diverged, so there is no result. Look for extreme values in the data, or try another seed."
_NEGATIVE_SLOPE = 0.01


@dataclass(frozen=True)
class Network:
    """A multilayer perceptron with a linear last layer."""

    parameters: list[Array]
    """Each layer's weights, then its biases. Training changes them in place."""
    activation: Literal["softplus", "leaky"] = "leaky"

    @staticmethod
    def random(
        widths: Sequence[int], rng: np.random.Generator, activation: Literal["softplus", "leaky"] = "leaky"
    ) -> "Network":
        """Build a network with the given layer widths, inputs first, and parameters uniform within ±1/√fan-in."""
        shapes = [(fan_in, shape) for fan_in, fan_out in pairwise(widths) for shape in ((fan_in, fan_out), (fan_out,))]
        return Network(
            [(rng.uniform(-1, 1, shape) / fan_in**0.5).astype(np.float32) for fan_in, shape in shapes], activation
        )

    def __call__(self, rows: Array) -> Array:
        """Return the outputs for any number of rows, computed in batches."""
        return np.vstack([self.forward(rows[part])[0] for part in slices(len(rows), 4096)])

    def forward(self, rows: Array) -> tuple[Array, Backward]:
        """Run the forward pass, and return the outputs and the function that backpropagates a gradient in them."""
        weights, biases = self.parameters[::2], self.parameters[1::2]
        inputs, preactivations = [rows], []
        for weight, bias in zip(weights, biases, strict=True):
            preactivations.append(inputs[-1] @ weight + bias)
            if len(preactivations) < len(weights):
                inputs.append(self._activated(preactivations[-1]))

        def backward(gradient: Array) -> tuple[list[Array], Array]:
            parameter_grads: list[Array] = []
            gradient = gradient.astype(preactivations[-1].dtype, copy=False)
            for layer in reversed(range(len(weights))):
                parameter_grads[:0] = inputs[layer].T @ gradient, gradient.sum(axis=0)
                gradient = gradient @ weights[layer].T
                if layer:
                    gradient *= self._activation_derivative(preactivations[layer - 1])
            return parameter_grads, gradient

        return preactivations[-1], backward

    def _activated(self, preactivations: Array) -> Array:
        if self.activation == "leaky":
            return np.maximum(preactivations, _NEGATIVE_SLOPE * preactivations)
        return np.maximum(preactivations, 0) + np.log1p(np.exp(-np.minimum(np.abs(preactivations), 30)))

    def _activation_derivative(self, preactivations: Array) -> Array:
        return (
            expit(preactivations)
            if self.activation == "softplus"
            else (preactivations > 0) * preactivations.dtype.type(1 - _NEGATIVE_SLOPE) + _NEGATIVE_SLOPE
        )


class Adam:
    """The Adam optimiser (Kingma and Ba 2015), with decoupled weight decay."""

    def __init__(self, parameters: Sequence[Array], rate: float, decay: float = 0) -> None:
        self._parameters, self.rate, self._decay = parameters, rate, decay
        self._moments = [(np.zeros_like(values), np.zeros_like(values)) for values in parameters]
        self._steps = 0

    def descend(self, gradients: Sequence[Array]) -> None:
        """Take one step against the gradients, changing the parameters in place."""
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
        """Take one step along the gradients, changing the parameters in place."""
        self.descend([-gradient for gradient in gradients])


def cross_entropy(logits: Array, classes: Array, weights: Array) -> tuple[float, Array]:
    """Return the weighted sum of the rows' cross-entropies, and its gradient in the logits."""
    log_probabilities, rows = log_softmax(logits, axis=1), np.arange(len(logits))
    gradient = np.exp(log_probabilities)
    gradient[rows, classes] -= 1
    return -float(weights @ log_probabilities[rows, classes]), gradient * weights[:, None]


def balanced_weights(groups: Array) -> Array:
    """Return row weights that add up to 1, and give every group that is present the same share."""
    counts = np.bincount(groups)
    return 1 / (counts[groups] * np.count_nonzero(counts))


def summed(*gradients: Sequence[Array]) -> list[Array]:
    """Add several lists of gradients, parameter by parameter."""
    return [sum(terms[1:], terms[0]) for terms in zip(*gradients, strict=True)]


def clipped(gradients: Sequence[Array], max_norm: float) -> list[Array]:
    """Scale the gradients down so that their joint Euclidean norm is at most `max_norm`."""
    norm = sum(float(np.vdot(gradient, gradient)) for gradient in gradients) ** 0.5
    return [gradient * (max_norm / max(norm, max_norm)) for gradient in gradients]
