"""Memory-mapped vectors up to a million rows, and how far the estimates made there are from the truth."""

import tempfile
from pathlib import Path

import numpy as np

import dmmd_dash as dmmd
from benchmarks.data import twelve_datasets, write_lookalikes
from benchmarks.measuring import Figure, in_new_process, timed
from dmmd_dash.analysis.result_format import dump_result
from dmmd_dash.stats.coresets.solve import solve
from dmmd_dash.stats.kernels.gaussian import median_kernel
from dmmd_dash.stats.kernels.means import choose_candidates, kernel_means
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.rows import take


def compare(path):
    seconds, comparison = timed(dmmd.compare, twelve_datasets(np.load(path, mmap_mode="r")))
    found = dump_result(comparison.result)
    assert found["findings"]
    assert all(dataset["criticisms"] and dataset["outliers"] for dataset in found["datasets"])
    return seconds, len(found["exemplars"]), max(dataset["mmd2_error"] for dataset in found["datasets"])


def run():
    with tempfile.TemporaryDirectory() as folder:
        path, pace = Path(folder, "rows.npy"), None
        for count in (100_000, 300_000, 1_000_000):
            write_lookalikes(path, count)
            (seconds, exemplars, error), memory = in_new_process(compare, path, field="RssAnon")
            pace = pace or seconds / count
            yield Figure(
                f"{count:,} × 512 → coreset, criticisms and findings",
                f"{seconds:.0f} s ({seconds / count / pace:.2f}× the time per row at 100,000), {memory:.0f} MB, "
                f"{exemplars} exemplars, standard error ≤ {error:.1g}",
                "≤ 180 s, linear, ≤ 1,000 MB",
                seconds <= 180 and seconds / count <= 1.2 * pace and memory <= 1000,
            )
        write_lookalikes(path, 50_000)
        yield against_exact(twelve_datasets(np.load(path)))


def against_exact(named):
    """Take the route for large data on 50,000 rows, where the exact answer can still be had."""
    datasets, rng, eps2 = list(named.values()), np.random.default_rng(0), 0.005
    space = KernelSpace(kernel := median_kernel(datasets, seed=0), datasets)
    candidates = choose_candidates([*map(len, datasets)], [True] * 12, np.empty(0, int), rng, exact_rows=0)
    means = kernel_means(space, datasets, datasets, candidates, rng, exact_rows=10_000)
    fit = solve(space, datasets, means, np.full(12, eps2), "compact", (), 500)

    exemplars = take(datasets, fit.indices)
    own = kernel_means(space, datasets, datasets, np.arange(50_000), rng).self_similarity
    cross = [kernel(rows, exemplars).mean(axis=0) for rows in datasets]
    exact = own + np.sum(fit.weights * (fit.weights @ kernel(exemplars, exemplars) - 2 * np.array(cross)), axis=1)
    errors = np.abs(fit.mmd2 - exact)
    return Figure(
        "Estimated against exact MMD², 50,000 rows",
        f"off by ≤ {errors.max():.1g} (stated standard error ≤ {fit.mmd2_error.max():.1g}); "
        f"exact MMD² ≤ {exact.max():.5f}; "
        f"{len(fit.indices)} exemplars against {len(dmmd.coreset(named, eps2=eps2).indices)} on the exact route",
        "within 3 standard errors",
        bool(np.all(errors <= 3 * fit.mmd2_error + 1e-5)),
    )
