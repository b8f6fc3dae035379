"""The DINOv2-small encoder (Oquab et al. 2023), whose vector is the class token."""

import numpy as np

from dmmd_dash.encoders.base import NETWORK_SIZES, Embed, Encoder
from dmmd_dash.encoders.transformer import Transformer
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
    graph = Transformer(weights := _WEIGHTS.load(), _WIDTH, _HEADS)
    linear, norm = graph.linear, graph.norm

    def attend(x: str, name: str) -> str:
        context = graph.attend(*(linear(x, f"{name}.attention.{role}") for role in ("query", "key", "value")))
        return linear(context, f"{name}.output.dense")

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
    x = graph.add("Transpose", graph.reshape(x, 0, _WIDTH, -1), perm=[0, 2, 1])

    # Make room for the class token in front of the patches, and put it there.
    token = np.pad(weights["embeddings.cls_token"] + positions[:, :1], ((0, 0), (0, grid**2), (0, 0)))
    x = graph.add("Add", graph.add("Pad", x, np.array([0, 1, 0, 0, 0, 0], np.int64)), token)
    for layer in range(_LAYERS):
        x = block(x, f"encoder.layer.{layer}")
    return graph.embedder(norm(graph.add("Gather", x, np.array(0, np.int64), axis=1), "layernorm"), size)


ENCODER = Encoder(
    "dinov2",
    "DINOv2",
    "better at subject matter; slower",
    _WEIGHTS.revision,
    NETWORK_SIZES,
    _load,
    (_WEIGHTS,),
    least_size=224,
)
