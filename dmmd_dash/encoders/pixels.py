"""The pixels encoder, whose vector is the image itself, shrunk to 16 × 16."""

import numpy as np

from dmmd_dash.encoders.base import Encoder
from dmmd_dash.stats.rows import Array


def _embed(pixels: Array) -> Array:
    return pixels.reshape(len(pixels), -1) / np.float32(255)


ENCODER = Encoder("pixels", "Pixels", "colour and layout only; no download", "1", (16,), lambda size: _embed)
