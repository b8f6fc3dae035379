"""FUSE and Agg on the four-corners problem, beside the stored results of Biggs, Schrab and Gretton (2023)."""

import numpy as np

import dmmd_dash as dmmd
from benchmarks.measuring import Figure

PUBLISHED_RUNS = 200
PERMUTATIONS = 299
# Rows per side: our runs, then the published power of FUSE and of Agg.
PLAN = {500: (200, 0.18, 0.19), 1000: (100, 0.38, 0.385), 2000: (40, 0.765, 0.785), 3000: (15, 0.97, 0.99)}


def corners(rng, count, last_spread):
    corner = rng.integers(4, size=count)
    centres = 20 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    return centres[corner] + np.where(corner == 3, last_spread, 1)[:, None] * rng.normal(size=(count, 2))


def rejects(method, count, seed):
    rng = np.random.default_rng(seed)
    x, y = corners(rng, count, 1), corners(rng, count, 1.3)
    return dmmd.two_sample_test(x, y, method=method, permutations=PERMUTATIONS, seed=seed).p_value <= 0.05


def run():
    for count, (runs, *published) in PLAN.items():
        for method, theirs in zip(("fuse", "agg"), published, strict=True):
            ours = np.mean([rejects(method, count, seed) for seed in range(runs)])
            both = (ours * runs + theirs * PUBLISHED_RUNS) / (runs + PUBLISHED_RUNS)
            error = np.sqrt(both * (1 - both) * (1 / runs + 1 / PUBLISHED_RUNS))
            target = f"published {theirs}, less 2 standard errors"
            yield Figure(
                f"{method}, {count:,} a side", f"{ours:.2f} in {runs} runs", target, ours >= theirs - 2 * error
            )
