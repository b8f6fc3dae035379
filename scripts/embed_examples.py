"""Write the examples' vectors: python -m scripts.embed_examples. A test says when they are out of date."""

import numpy as np

from dmmd_dash.analysis.cache import RunCache
from dmmd_dash.analysis.vectors.embedding import choose_encoding, embed
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.sources import Source
from dmmd_dash.encoders import resnet18
from dmmd_dash.examples import EXAMPLES
from dmmd_dash.examples.vectors import FILE
from dmmd_dash.examples.weekly import weeks
from dmmd_dash.progress import silent

if __name__ == "__main__":
    datasets = [*weeks(), *(own for example in EXAMPLES.values() for own in discover(Source(example.archive).files()))]
    encoding = choose_encoding(datasets, resnet18.ENCODER, fast=False, precision="int8")
    embedded = embed(datasets, resnet18.ENCODER, encoding, RunCache(), silent)
    rows = {digest: row for own in embedded for digest, row in zip(own.pictures(), own.rows, strict=True)}
    values, places = np.unique(list(rows.values()), return_inverse=True)
    digests = np.frombuffer(bytes.fromhex("".join(rows)), np.uint8).reshape(len(rows), -1)
    places = places.reshape(len(rows), -1).astype(np.min_scalar_type(len(values)))
    np.savez_compressed(FILE, encoding=encoding.cache_key, digests=digests, values=values, places=places)
