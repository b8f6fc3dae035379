"""The DINOv2-small encoder (Oquab et al. 2023), whose vector is the class token."""

import numpy as np

from dmmd_dash.encoders.base import NETWORK_SIZES, Embed, Encoder
from dmmd_dash.encoders.runtime import Graph
from dmmd_dash.encoders.weights import Weights

_WEIGHTS = Weights(
    "dinov2",
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
_WIDTH, _HEADS, _LAYERS, _PATCH, _TRAINED_GRID = 384, 6, 12, 14, 37


def _load(size: int) -> Embed:
    """Build the network as an ONNX graph for images of `size` × `size` pixels."""
    weights, graph = _WEIGHTS.load(), Graph()

    def reshape(x: str, *shape: int) -> str:
        return graph.add("Reshape", x, np.array(shape, np.int64))

    def linear(x: str, name: str) -> str:
        return graph.add("Add", graph.add("MatMul", x, weights[f"{name}.weight"].T), weights[f"{name}.bias"])

    def norm(x: str, name: str) -> str:
        return graph.add("LayerNormalization", x, weights[f"{name}.weight"], weights[f"{name}.bias"], epsilon=1e-6)

    def attend(x: str, name: str) -> str:
        def heads(role: str, *order: int) -> str:
            split = reshape(linear(x, f"{name}.attention.{role}"), 0, 0, _HEADS, -1)
            return graph.add("Transpose", split, perm=order)

        scores = graph.add("MatMul", heads("query", 0, 2, 1, 3), heads("key", 0, 2, 3, 1))
        attention_weights = graph.add(
            "Softmax", graph.add("Mul", scores, np.array((_WIDTH / _HEADS) ** -0.5, np.float32))
        )
        context = graph.add(
            "Transpose", graph.add("MatMul", attention_weights, heads("value", 0, 2, 1, 3)), perm=[0, 2, 1, 3]
        )
        return linear(reshape(context, 0, 0, _WIDTH), f"{name}.output.dense")

    def block(x: str, name: str) -> str:
        y = attend(norm(x, f"{name}.norm1"), f"{name}.attention")
        x = graph.add("Add", x, graph.add("Mul", y, weights[f"{name}.layer_scale1.lambda1"]))
        y = linear(graph.add("Gelu", linear(norm(x, f"{name}.norm2"), f"{name}.mlp.fc1")), f"{name}.mlp.fc2")
        return graph.add("Add", x, graph.add("Mul", y, weights[f"{name}.layer_scale2.lambda1"]))

    # The positions were learnt on a larger grid of patches, and are resampled to ours.
    positions, grid = weights["embeddings.position_embeddings"], size // _PATCH
    trained = positions[:, 1:].reshape(1, _TRAINED_GRID, _TRAINED_GRID, _WIDTH).transpose(0, 3, 1, 2)
    resampled = graph.add("Resize", trained, "", "", np.array([1, _WIDTH, grid, grid], np.int64), mode="cubic")
    projection = (weights[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
    x = graph.add("Add", graph.add("Conv", graph.input, *projection, strides=[_PATCH] * 2), resampled)
    x = graph.add("Transpose", reshape(x, 0, _WIDTH, -1), perm=[0, 2, 1])

    # Make room for the class token in front of the patches, and put it there.
    token = np.pad(weights["embeddings.cls_token"] + positions[:, :1], ((0, 0), (0, grid**2), (0, 0)))
    x = graph.add("Add", graph.add("Pad", x, np.array([0, 1, 0, 0, 0, 0], np.int64)), token)
    for layer in range(_LAYERS):
        x = block(x, f"encoder.layer.{layer}")
    return graph.embedder(norm(graph.add("Gather", x, np.array(0, np.int64), axis=1), "layernorm"), size)


ENCODER = Encoder("dinov2", "DINOv2", "better at subject matter; slower", _WEIGHTS.revision, NETWORK_SIZES, _load)
