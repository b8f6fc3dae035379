"""How often the verdict finds a shift planted in real images, beside MMD alone."""

import numpy as np

import dmmd_dash as dmmd
from benchmarks.data import photos
from benchmarks.measuring import Figure

RUNS = 100
BLURRED = 4_000


def draw(rng, pool, count):
    return rng.choice(pool, count, replace=False)


def new_class(rng, m, n):
    (rows, labels), novel = photos(), rng.integers(10)
    usual, extra = (
        draw(rng, np.flatnonzero(labels != novel), m + n),
        draw(rng, np.flatnonzero(labels == novel), n // 20),
    )
    return rows[usual[:m]], rows[np.append(usual[m + len(extra) :], extra)]


def class_shares(rng, m, n):
    """Five classes rise from 10% to 12%, and five fall to 8%."""
    rows, labels = photos()
    order, odds = rng.permutation(len(rows)), rng.permutation([1.2] * 5 + [0.8] * 5)
    chances = odds[labels[order[m:]]]
    return rows[order[:m]], rows[rng.choice(order[m:], n, replace=False, p=chances / chances.sum())]


def slight_blur(rng, m, n):
    """A Gaussian of a quarter of a pixel, on 32-pixel images."""
    chosen = draw(rng, BLURRED, m + n)
    return photos()[0][chosen[:m]], photos(0.25, BLURRED)[0][chosen[m:]]


def run():
    for shift in (new_class, class_shares, slight_blur):
        for m, n in [(500, 500), (2000, 100), (2500, 500)]:
            found = np.zeros(2)
            for seed in range(RUNS):
                x, y = shift(np.random.default_rng(seed), m, n)
                found += [
                    dmmd.two_sample_test(x, y, method=name, seed=seed).p_value <= 0.05 for name in ("scan", "quick")
                ]
            verdict, quick = found / RUNS
            what = f"Power, {shift.__name__.replace('_', ' ')}, {m:,} v {n:,}"
            yield Figure(what, f"{verdict:.2f}; quick {quick:.2f}", "≤ 0.05 lower", verdict >= quick - 0.05001)
