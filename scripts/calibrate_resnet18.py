"""Find the range of each of ResNet-18's layers, for its 8-bit form: python -m scripts.calibrate_resnet18.

The ranges are shipped, and were made from the public images below. Other ranges give other vectors, so whoever writes
new ones must give int8 a new cache key, and keep the old ones for the comparisons that were made with them.
"""

import json

import numpy as np
from PIL import Image

from benchmarks.data import kinds_of_images
from dmmd_dash.data.images import decode
from dmmd_dash.encoders.convolutional import FullLayers
from dmmd_dash.encoders.resnet18 import RANGES, WEIGHTS, network

IMAGES_OF_A_KIND, SIZE = 8, 168
CLIPPED = 1e-5
"""The share of values left beyond each end, which makes the steps finer for all the others."""


def outputs_of(layer, weights, pixels):
    network(layers := FullLayers(weights))
    return layers.graph.embedder(layers.outputs[layer], SIZE)(pixels)


if __name__ == "__main__":
    # The last of each kind, since the benchmarks take the first.
    contents = [content for kind in kinds_of_images().values() for content in kind.contents[-IMAGES_OF_A_KIND:]]
    pixels = np.stack([decode(own, SIZE).resize((SIZE, SIZE), Image.Resampling.BICUBIC) for own in contents])
    weights, ranges = dict(WEIGHTS.load()), {}
    network(layers := FullLayers(weights))
    for layer in layers.outputs:
        low, high = np.quantile(outputs_of(layer, weights, pixels), [CLIPPED, 1 - CLIPPED]).tolist()
        ranges[layer] = round(min(low, 0), 2), round(high, 2)
    # What lies lower than the shortcut can ever make up for ends as 0 anyway.
    blocks = [layer.removesuffix(".conv2") for layer in ranges if layer.endswith(".conv2")]
    for before, block in zip(["conv1", *blocks], blocks, strict=False):
        (low, high), shortcut = ranges[f"{block}.conv2"], ranges.get(f"{block}.downsample.0", ranges[before])
        ranges[f"{block}.conv2"] = max(low, -shortcut[1]), high
    RANGES.write_text(json.dumps(ranges).replace("], ", "],\n ") + "\n")
