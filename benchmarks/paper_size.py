"""From vectors to a coreset at the paper's size, against one matrix product of the same data."""

import tempfile
from pathlib import Path

import numpy as np

import dmmd_dash as dmmd
from benchmarks.data import YEARBOOK_SIZES, twelve_datasets, write_lookalikes
from benchmarks.measuring import Figure, in_new_process, timed

REPEATS = 3


def product(path):
    rows = np.load(path)
    # With a copy, NumPy cannot notice the symmetry: this is the full product.
    return timed(np.matmul, rows, rows.T.copy())[0], None


def coreset(path, algorithm):
    seconds, fit = timed(dmmd.coreset, twelve_datasets(np.load(path)), eps2=0.005, algorithm=algorithm)
    assert fit.stop == "satisfied"
    return seconds, len(fit.indices)


def run():
    with tempfile.TemporaryDirectory() as folder:
        write_lookalikes(path := Path(folder, "rows.npy"), int(YEARBOOK_SIZES.sum()))
        tasks = [(product, path), (coreset, path, "dmmd"), (coreset, path, "compact")]
        rounds = [[in_new_process(*task) for task in tasks] for _ in range(REPEATS)]
    ((baseline, _), _), *fastest = (min(runs) for runs in zip(*rounds, strict=True))
    yield Figure("One float32 X·Xᵀ, 20,248 × 512", f"{baseline:.2f} s")
    for name, allowed, ((seconds, count), memory) in zip(("DMMD", "Compact"), (1.5, 4), fastest, strict=True):
        measured = f"{seconds:.2f} s = {seconds / baseline:.2f}×, {memory:.0f} MB, {count} exemplars"
        yield Figure(name, measured, f"≤ {allowed}×, < 600 MB", seconds <= allowed * baseline and memory < 600)
