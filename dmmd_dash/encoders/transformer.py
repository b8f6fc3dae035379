"""The layers that transformers share."""

from collections.abc import Callable, Mapping

import numpy as np

from dmmd_dash.encoders.runtime import Graph
from dmmd_dash.stats.rows import Array


class Transformer(Graph):
    """A graph whose layers take their `weights` by name. The linear ones that `int8` picks multiply whole numbers."""

    def __init__(
        self, weights: Mapping[str, Array], width: int, heads: int, int8: Callable[[str], bool] = lambda name: False
    ) -> None:
        super().__init__()
        self.weights, self._width, self._heads, self._int8 = weights, width, heads, int8

    def reshape(self, x: str, *shape: int) -> str:
        return self.add("Reshape", x, np.array(shape, np.int64))

    def norm(self, x: str, name: str) -> str:
        return self.add("LayerNormalization", x, *self._parameters(name), epsilon=1e-6)

    def linear(self, x: str, name: str) -> str:
        weight, bias = self._parameters(name)
        product = self._int8_product(x, weight.T) if self._int8(name) else self.add("MatMul", x, weight.T)
        return self.add("Add", product, bias)

    def attend(self, queries: str, keys: str, values: str) -> str:
        """Take three of shape (batch, tokens, width), and return the heads' outputs side by side."""

        def heads(x: str, *order: int) -> str:
            return self.add("Transpose", self.reshape(x, 0, 0, self._heads, -1), perm=order)

        scores = self.add("MatMul", heads(queries, 0, 2, 1, 3), heads(keys, 0, 2, 3, 1))
        shares = self.add("Softmax", self.add("Mul", scores, np.array((self._width / self._heads) ** -0.5, np.float32)))
        context = self.add("Transpose", self.add("MatMul", shares, heads(values, 0, 2, 1, 3)), perm=[0, 2, 1, 3])
        return self.reshape(context, 0, 0, self._width)

    def _parameters(self, name: str) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def _int8_product(self, x: str, matrix: Array) -> str:
        """Each token has a scale of its own, so that neither a loud token nor the rest of the batch affects it."""
        # The matrix keeps to 7 bits, since processors without VNNI add pairs of products in 16.
        steps = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 63
        step, zero = np.array(1 / 127, np.float32), np.array(128, np.uint8)
        largest = self.add("ReduceMax", self.add("Abs", x), np.array([-1], np.int64))
        rounded = self.add("QuantizeLinear", self.add("Div", x, largest), step, zero)
        whole = np.rint(matrix / steps).astype(np.int8)
        product = self.add("MatMulIntegerToFloat", rounded, whole, step, steps, zero, domain="com.microsoft")
        return self.add("Mul", product, largest)
