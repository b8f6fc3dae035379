"""How often the quick test cries wolf on random splits of real embeddings."""

import numpy as np
from scipy.stats import binom

from benchmarks.data import watercolours
from benchmarks.measuring import Figure
from dmmd_dash.analysis.sampling import EligibleRows, matched
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.items import Item, item_rows
from dmmd_dash.stats.two_sample.interface import run_test

SPLITS = 500


def alarm(rows, m, n, copied, seed):
    """With `copied`, that share of each dataset repeats its own files, and a tenth of A is in B as well."""
    rng = np.random.default_rng(seed)
    a, b = np.split(rng.choice(len(rows), m + n, replace=False), [m])
    if copied:
        b = np.append(b, a[: m // 10])
        a, b = (np.append(own, rng.choice(own, int(len(own) * copied / (1 - copied)))) for own in (a, b))
    sides = [
        Dataset("", item_rows("", [Item(path="", digest=str(row)) for row in own]), vectors=rows[own]) for own in (a, b)
    ]
    both = matched(*(EligibleRows.of(side, None) for side in sides), seed)
    return run_test("quick", both.a, both.b, seed).p_value <= 0.05


def run():
    rows = np.vstack(list(watercolours().values()))
    for m, n, copied in [(30, 30, 0), (250, 250, 0), (2000, 100, 0), (250, 250, 0.25), (2000, 600, 0)]:
        alarms, most = sum(alarm(rows, m, n, copied, seed) for seed in range(SPLITS)), binom.ppf(0.975, SPLITS, 0.05)
        what = f"False alarms, {m:,} v {n:,}" + (f", {copied:.0%} copied files" if copied else "")
        yield Figure(what, f"{alarms / SPLITS:.1%} of {SPLITS}", f"≤ {most / SPLITS:.1%}", alarms <= most)
