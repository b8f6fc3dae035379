"""The examples' vectors are shipped, so that an example opens at once and downloads no encoder."""

from pathlib import Path

import numpy as np

from dmmd_dash.stats.rows import Array

FILE = Path(__file__).with_name("vectors.npz")
"""`scripts/embed_examples.py` writes it. An int8 network gives few distinct values, so each is kept once."""


def shipped_vectors() -> tuple[str, dict[str, Array]]:
    """Return the cache key of their encoding, and the vectors by digest."""
    with np.load(FILE) as kept:
        digests = (digest.tobytes().hex() for digest in kept["digests"])
        return str(kept["encoding"]), dict(zip(digests, kept["values"][kept["places"]], strict=True))
