"""How often the verdict cries wolf on random splits of real embeddings, and what it confirms wrongly."""

import numpy as np
from scipy.stats import binom

import dmmd_dash as dmmd
from benchmarks.data import photos, watercolours
from benchmarks.measuring import Figure
from dmmd_dash.analysis.sampling import Testable, matched
from dmmd_dash.ingest.items import Dataset, Item
from dmmd_dash.stats.two_sample.interface import run_test

SPLITS = 500
PLANTED_RUNS = 40


def alarm(rows, m, n, copied, seed):
    """With `copied`, that share of each dataset repeats its own files, and a tenth of A is in B as well."""
    rng = np.random.default_rng(seed)
    a, b = np.split(rng.choice(len(rows), m + n, replace=False), [m])
    if copied:
        b = np.append(b, a[: m // 10])
        a, b = (np.append(own, rng.choice(own, int(len(own) * copied / (1 - copied)))) for own in (a, b))
    sides = [Dataset("", [Item(path="", digest=str(row)) for row in own], rows[own]) for own in (a, b)]
    both = matched(*(Testable.of(side, None) for side in sides), seed)
    return run_test("quick", both.a, both.b, seed).p_value <= 0.05


def run():
    rows = np.vstack(list(watercolours().values()))
    for m, n, copied in [(30, 30, 0), (250, 250, 0), (2000, 100, 0), (250, 250, 0.25), (2000, 600, 0)]:
        alarms, most = sum(alarm(rows, m, n, copied, seed) for seed in range(SPLITS)), binom.ppf(0.975, SPLITS, 0.05)
        what = f"False alarms, {m:,} v {n:,}" + (f", {copied:.0%} copied files" if copied else "")
        yield Figure(what, f"{alarms / SPLITS:.1%} of {SPLITS}", f"≤ {most / SPLITS:.1%}", alarms <= most)
    yield wrongly_confirmed()


def wrongly_confirmed():
    """B has 18% of one class and 2% of another, where A has 10% of each; the other eight are untouched."""
    (rows, labels), confirmed = photos(), []
    for seed in range(PLANTED_RUNS):
        rng = np.random.default_rng(seed)
        order, touched = rng.permutation(len(rows)), rng.choice(10, 2, replace=False)
        counts = np.full(10, 150)
        counts[touched] = 270, 30
        a, rest = order[:1500], order[1500:]
        b = np.concatenate([rest[labels[rest] == label][:count] for label, count in enumerate(counts)])
        found = dmmd.compare({"a": rows[a], "b": rows[b]}, criticisms=0, seed=seed).to_dict()
        for exemplar in (found["exemplars"][i] for i in found["pairs"][0]["confirmed"]):
            confirmed.append(labels[{"a": a, "b": b}[exemplar["dataset"]][exemplar["row"]]] not in touched)
    measured = f"{sum(confirmed)} of {len(confirmed)} = {np.mean(confirmed):.1%}, in {PLANTED_RUNS} comparisons"
    return Figure("Confirmed exemplars from untouched classes", measured, "≤ 10%", np.mean(confirmed) <= 0.1)
