"""The time and memory that tests take."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import dmmd_dash as dmmd
from benchmarks.data import embedded, watercolours, write_lookalikes
from benchmarks.measuring import Figure, in_new_process, timed
from dmmd_dash.analysis.cache import NoCache
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.mean_embeddings import mean_embeddings
from dmmd_dash.analysis.pair_tests import PairTests
from dmmd_dash.analysis.pipeline import fit_reference
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.progress import silent

LOOPED = 30


def loop_per_permutation(rows):
    """Seconds for 999 permutations that each reorder the kernel matrix, from the first few."""
    squared = cdist(rows, rows, "sqeuclidean")
    kernel, rng, m = np.exp(-squared / np.median(squared)), np.random.default_rng(0), len(rows) // 2

    def statistic(order):
        k = kernel[order][:, order]
        return k[:m, :m].mean() + k[m:, m:].mean() - 2 * k[:m, m:].mean()

    return timed(lambda: [statistic(rng.permutation(len(rows))) for _ in range(LOOPED)])[0] * 999 / LOOPED


def large_test(path):
    rows = np.load(path, mmap_mode="r")
    return timed(dmmd.two_sample_test, rows[::2], rows[1::2], method="quick")[0]


def run():
    rows = np.vstack(list(watercolours().values()))[:4000]
    ours = min(timed(dmmd.two_sample_test, rows[::2], rows[1::2], method="mmd")[0] for _ in range(3))
    looped = loop_per_permutation(rows)
    measured = f"{ours:.2f} s; a loop per permutation takes {looped:.0f} s = {looped / ours:.0f}×"
    yield Figure("`mmd`, 2,000 v 2,000 × 512, 999 permutations", measured, "about 1 s", ours <= 1.3)
    fuse, quick = (timed(dmmd.two_sample_test, rows[::2], rows[1::2], method=name)[0] for name in ("fuse", "quick"))
    yield Figure(
        "`quick` against `fuse`, the same rows", f"{quick:.2f} s against {fuse:.0f} s", "cheaper", quick < fuse
    )

    dated = [dataset for dataset in embedded("watercolours/by_decade") if dataset.period]
    decades = mean_embeddings(data := Inputs(dated), fit_reference(data, Settings()))
    fit = decades.coreset(decades.thresholds(0.01, noise_aware=True), "compact", 500)
    tests = PairTests(decades, fit.indices, fit.weights, Settings(), NoCache())
    seconds, (pairs, _) = timed(lambda: (tests.pairs(silent), tests.intervals()))
    yield Figure(f"All {len(pairs)} watercolour pairs, with intervals", f"{seconds:.1f} s", "≤ 15 s", seconds <= 15)

    with tempfile.TemporaryDirectory() as folder:
        write_lookalikes(path := Path(folder, "rows.npy"), 400_000)
        seconds, memory = in_new_process(large_test, path, field="RssAnon")
    yield Figure(
        "200,000 v 200,000 × 512", f"{seconds:.0f} s, {memory:.0f} MB beyond the data", "< 1,000 MB", memory < 1000
    )
