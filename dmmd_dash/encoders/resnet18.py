"""The ResNet-18 encoder (He et al. 2016) up to its pooled features, with the weights of Wightman et al. (2021)."""

import json
from pathlib import Path

from dmmd_dash.encoders.base import NETWORK_SIZES, Embed, Encoder
from dmmd_dash.encoders.convolutional import FullLayers, Int8Layers
from dmmd_dash.encoders.weights import Weights

RANGES = Path(__file__).with_name("resnet18_ranges.json")
"""What `scripts/calibrate_resnet18.py` found. Cached vectors and stored comparisons rely on it staying as it is."""
WEIGHTS = Weights(
    "resnet18",
    "timm/resnet18.a1_in1k",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)


def network(layers: FullLayers | Int8Layers) -> str:
    """Lay out the layers, and return the last one's output."""

    def block(x: str, name: str, stride: int) -> str:
        y = layers.convolve(x, f"{name}.conv1", f"{name}.bn1", stride, relu=True)
        y = layers.convolve(y, f"{name}.conv2", f"{name}.bn2", 1, relu=False)
        if stride > 1:
            x = layers.convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride, relu=False)
        return layers.join(y, x, name)

    x = layers.pool(layers.convolve(layers.input, "conv1", "bn1", 2, relu=True))
    for layer in (1, 2, 3, 4):
        x = block(block(x, f"layer{layer}.0", 1 if layer == 1 else 2), f"layer{layer}.1", 1)
    return x


def _load(size: int) -> Embed:
    layers = FullLayers(WEIGHTS.load())
    return layers.embedder(network(layers), size)


def _load_int8(size: int) -> Embed:
    layers = Int8Layers(WEIGHTS.load(), json.loads(RANGES.read_bytes()))
    return layers.embedder(network(layers), size)


ENCODER = Encoder(
    "resnet18", "ResNet-18", "a quick all-rounder", WEIGHTS.revision, NETWORK_SIZES, _load, (WEIGHTS,), _load_int8
)
