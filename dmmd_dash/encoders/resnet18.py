"""The ResNet-18 encoder (He et al. 2016) up to its pooled features, with the weights of Wightman et al. (2021)."""

from dmmd_dash.encoders.base import NETWORK_SIZES, Embed, Encoder
from dmmd_dash.encoders.runtime import Graph
from dmmd_dash.encoders.weights import Weights

_WEIGHTS = Weights(
    "resnet18",
    "timm/resnet18.a1_in1k",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)


def _load(size: int) -> Embed:
    """Build the network as an ONNX graph for images of `size` × `size` pixels."""
    weights, graph = _WEIGHTS.load(), Graph()

    def convolve(x: str, filters: str, norm: str, stride: int) -> str:
        kernel = weights[f"{filters}.weight"]
        x = graph.add("Conv", x, kernel, strides=[stride] * 2, pads=[kernel.shape[-1] // 2] * 4)
        statistics = (weights[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var"))
        return graph.add("BatchNormalization", x, *statistics)

    def block(x: str, name: str, stride: int) -> str:
        y = graph.add("Relu", convolve(x, f"{name}.conv1", f"{name}.bn1", stride))
        y = convolve(y, f"{name}.conv2", f"{name}.bn2", 1)
        shortcut = x if stride == 1 else convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return graph.add("Relu", graph.add("Add", y, shortcut))

    x = graph.add("Relu", convolve(graph.input, "conv1", "bn1", 2))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for layer in (1, 2, 3, 4):
        x = block(block(x, f"layer{layer}.0", 1 if layer == 1 else 2), f"layer{layer}.1", 1)
    return graph.embedder(graph.add("Flatten", graph.add("GlobalAveragePool", x)), size)


ENCODER = Encoder("resnet18", "ResNet-18", "a quick all-rounder", _WEIGHTS.revision, NETWORK_SIZES, _load, (_WEIGHTS,))
