"""The time and memory that tests take."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import dmmd_dash as dmmd
from benchmarks.data import watercolours, write_lookalikes
from benchmarks.measuring import Figure, in_new_process, timed

LOOPED = 30


def loop_per_permutation(rows):
    """Seconds for 999 permutations that each reorder the kernel matrix, from the first few."""
    squared = cdist(rows, rows, "sqeuclidean")
    kernel, rng, m = np.exp(-squared / np.median(squared)), np.random.default_rng(0), len(rows) // 2

    def statistic(order):
        k = kernel[order][:, order]
        return k[:m, :m].mean() + k[m:, m:].mean() - 2 * k[:m, m:].mean()

    return timed(lambda: [statistic(rng.permutation(len(rows))) for _ in range(LOOPED)])[0] * 999 / LOOPED


def large_test(path, method):
    rows = np.load(path, mmap_mode="r")
    return timed(dmmd.two_sample_test, rows[::2], rows[1::2], method=method)[0]


def run():
    rows = np.vstack(list(watercolours().values()))[:4000]
    ours = min(timed(dmmd.two_sample_test, rows[::2], rows[1::2], method="mmd")[0] for _ in range(3))
    looped = loop_per_permutation(rows)
    measured = f"{ours:.2f} s; a loop per permutation takes {looped:.0f} s = {looped / ours:.0f}×"
    yield Figure("`mmd`, 2,000 v 2,000 × 512, 999 permutations", measured, "about 1 s", ours <= 1.3)
    fuse, quick, scan = (
        timed(dmmd.two_sample_test, rows[::2], rows[1::2], method=name)[0] for name in ("fuse", "quick", "scan")
    )
    measured = f"{quick:.2f}, {scan:.1f} and {fuse:.0f} s"
    yield Figure("`quick`, `scan` and `fuse`, the same rows", measured, "each cheaper", quick < scan < fuse)

    with tempfile.TemporaryDirectory() as folder:
        write_lookalikes(path := Path(folder, "rows.npy"), 1_000_000)
        for method in ("quick", "scan"):
            seconds, memory = in_new_process(large_test, path, method, field="RssAnon")
            measured = f"{seconds:.0f} s, {memory:.0f} MB beyond the data"
            yield Figure(f"`{method}`, 500,000 v 500,000 × 512", measured, "< 1,000 MB", memory < 1000)
