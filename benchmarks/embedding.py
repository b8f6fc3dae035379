"""From a folder to vectors, against bare inference; and a comparison repeated."""

import subprocess
import sys
import tempfile

import numpy as np

from benchmarks.data import real
from benchmarks.measuring import Figure, timed
from dmmd_dash.analysis.vectors.embedding import choose_encoding, embed
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.sources import Source
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.progress import silent
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.store import Store

ENCODER = BUILT_IN["resnet18"]


def bare_rate(size):
    """Images a second through the network on all cores, from pixels that are ready."""
    network, batch = ENCODER.load(size), np.random.default_rng(0).integers(0, 255, (8, size, size, 3), np.uint8)
    network(batch)
    return 8 * 100 / timed(lambda: list(in_parallel(network, [batch] * 100)))[0]


def folder_to_vectors(folder, data):
    datasets = discover(Source(folder).files())
    encoding = choose_encoding(datasets, ENCODER, fast=False)
    return sum(len(each.rows) for each in embed(datasets, ENCODER, encoding, Store(data).cache, silent))


def run():
    folder = real("watercolours/by_decade")
    size = choose_encoding(discover(Source(folder).files()), ENCODER, fast=False).input_size
    with tempfile.TemporaryDirectory() as data:
        before, (seconds, count), after = bare_rate(size), timed(folder_to_vectors, folder, data), bare_rate(size)
    share = count / seconds / np.mean([before, after])
    measured = f"{count / seconds:.0f} images/s at {size} px = {share:.0%} of bare inference"
    yield Figure("Folder → vectors, watercolours", measured, "≥ 80%", share >= 0.8)

    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-m", "dmmd_dash", "compare", folder, "--data-dir", data]
        first, repeat = (timed(subprocess.run, command, check=True, capture_output=True)[0] for _ in range(2))
    measured = f"{first:.0f} s, then {repeat:.1f} s = {first / repeat:.0f}× faster"
    yield Figure("`dmmd compare` twice, start-up included", measured, "≥ 20×", first >= 20 * repeat)
