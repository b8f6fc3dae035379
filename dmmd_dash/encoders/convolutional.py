"""The layers of a residual network, as an ONNX graph in full precision or in 8-bit integers."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dmmd_dash.encoders.base import Embed
from dmmd_dash.encoders.runtime import IMAGENET_DEVIATION, IMAGENET_MEAN, Graph
from dmmd_dash.stats.rows import Array

_POOL = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
_STATISTICS, _EPSILON = ("weight", "bias", "running_mean", "running_var"), 1e-5
_LARGEST_WEIGHT = 63
"""Seven bits, since AVX2 adds two products in 16 bits. Eight would overflow there, and give other vectors."""


class FullLayers:
    """Each method takes and returns the names of values. `outputs` holds every layer's, for calibration."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.graph, self.outputs, self._weights = Graph(), dict[str, str](), weights
        self.input = self.graph.input

    def convolve(self, x: str, filters: str, norm: str, stride: int, *, relu: bool) -> str:
        kernel = self._weights[f"{filters}.weight"]
        x = self.graph.add("Conv", x, kernel, strides=[stride] * 2, pads=[kernel.shape[-1] // 2] * 4)
        x = self.graph.add("BatchNormalization", x, *(self._weights[f"{norm}.{part}"] for part in _STATISTICS))
        return self.outputs.setdefault(filters, self.graph.add("Relu", x) if relu else x)

    def join(self, x: str, shortcut: str, block: str) -> str:
        return self.outputs.setdefault(block, self.graph.add("Relu", self.graph.add("Add", x, shortcut)))

    def pool(self, x: str) -> str:
        return self.graph.add("MaxPool", x, **_POOL)

    def embedder(self, x: str, size: int) -> Embed:
        return self.graph.embedder(self.graph.add("Flatten", self.graph.add("GlobalAveragePool", x)), size)


class _Grid(NamedTuple):
    """A byte b stands for (b − zero) × step."""

    step: Array
    zero: Array


class Int8Layers:
    """The same layers in integers, by static quantisation, with a step for each filter's weights.

    `ranges` gives each layer's least and greatest output. A range that starts at 0 does the work of a ReLU.
    """

    def __init__(self, weights: Mapping[str, Array], ranges: Mapping[str, tuple[float, float]]) -> None:
        self._graph, self._weights, self._ranges = Graph(), weights, ranges
        self.input = self._graph.add("Transpose", self._graph.input, perm=[0, 3, 1, 2])
        self._grids = {self.input: _Grid(np.array(1, np.float32), np.array(0, np.uint8))}

    def convolve(self, x: str, filters: str, norm: str, stride: int, *, relu: bool) -> str:
        gain, bias, mean, variance = (self._weights[f"{norm}.{part}"].astype(float) for part in _STATISTICS)
        gain /= np.sqrt(variance + _EPSILON)
        kernel, bias = self._weights[f"{filters}.weight"] * gain[:, None, None, None], bias - gain * mean
        margin = kernel.shape[-1] // 2
        if x == self.input:  # It takes the pixels as they are, in a margin of the mean colour.
            kernel, margin = kernel / (255 * IMAGENET_DEVIATION), 0
            bias -= (kernel * 255 * IMAGENET_MEAN).sum(axis=(1, 2, 3))
            kernel = np.pad(kernel, [(0, 0), (0, 1), (0, 0), (0, 0)])  # The quick routines take channels in fours.
        source, target = self._grids[x], self._grid(filters)
        # A dead filter still has its bias, which must fit into 32 bits.
        steps = np.maximum(np.abs(kernel).max(axis=(1, 2, 3)) / _LARGEST_WEIGHT, np.abs(bias) / source.step / 2**30)
        steps = np.maximum(steps, 1e-12).astype(np.float32)
        rounded = _rounded(kernel / steps[:, None, None, None]), steps, np.zeros(len(steps), np.int8)
        offsets = np.rint(bias / steps / source.step).astype(np.int32)
        y = self._graph.add(
            "QLinearConv", x, *source, *rounded, *target, offsets, strides=[stride] * 2, pads=[margin] * 4
        )
        self._grids[y] = target
        return y

    def join(self, x: str, shortcut: str, block: str) -> str:
        parts, target = (x, *self._grids[x], shortcut, *self._grids[shortcut]), self._grid(block)
        self._grids[y := self._graph.add("QLinearAdd", *parts, *target, domain="com.microsoft")] = target
        return y

    def pool(self, x: str) -> str:
        self._grids[y := self._graph.add("MaxPool", x, **_POOL)] = self._grids[x]
        return y

    def embedder(self, x: str, size: int) -> Embed:
        graph, margin = self._graph, 3
        blank = np.full((size + 2 * margin, size + 2 * margin, 4), [*np.rint(255 * IMAGENET_MEAN.ravel()), 0], np.uint8)
        x = graph.add("GlobalAveragePool", graph.add("DequantizeLinear", x, *self._grids[x]))
        run = graph.compiled(graph.add("Flatten", x), *blank.shape, dtype=np.uint8)

        def embed(pixels: Array) -> Array:
            framed = np.repeat(blank[None], len(pixels), axis=0)
            for channel in range(3):  # Several times as fast as all three at once.
                framed[:, margin:-margin, margin:-margin, channel] = pixels[..., channel]
            return run(framed)

        return embed

    def _grid(self, layer: str) -> _Grid:
        low, high = self._ranges[layer]
        step = (high - low) / 255
        return _Grid(np.array(step, np.float32), np.array(round(-low / step), np.uint8))


def _rounded(kernel: Array) -> Array:
    """Round so that the errors within each small window cancel, since neighbouring inputs are much alike."""
    running = np.rint(np.cumsum(kernel.reshape(*kernel.shape[:2], -1), axis=2))
    return np.diff(running, axis=2, prepend=0).reshape(kernel.shape).astype(np.int8)
