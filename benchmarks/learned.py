"""Level, power and time of the learned tests. As in the papers, each fit is tested on many fresh draws."""

from functools import partial

import numpy as np

import dmmd_dash as dmmd
from benchmarks.data import photos
from benchmarks.generators import blobs, class_shares, mixture
from benchmarks.measuring import Figure, resumable, timed
from dmmd_dash.progress import silent
from dmmd_dash.stats.learning.scaler import InputScaler
from dmmd_dash.stats.two_sample.interface import METHODS
from dmmd_dash.stats.two_sample.learned.splitting import DIMENSIONS, TrainingSet
from dmmd_dash.stats.two_sample.permutation import p_value, relabellings

LEARNED = [name for name, method in METHODS.items() if method.family == "learned"]
PUBLISHED = {
    "Blobs": {"c2st-s": 0.84, "c2st-l": 0.94, "c2st-d": 0.90, "mmd-l": 0.95, "mmd-d": 0.99},
    "Mixture": {"c2st-s": 0.47, "c2st-l": 0.59, "c2st-d": 0.29, "mmd-l": 0.64, "mmd-d": 0.66},
}


def rejections(method, draw, size, tests, seed):
    rng = np.random.default_rng(seed)
    x, y = draw(rng, size)
    frame = InputScaler.of(np.vstack([x, y]), DIMENSIONS)
    fit = METHODS[method].run.keywords["learn"](TrainingSet(frame(x), frame(y), rng))
    unit = np.arange(2 * size)
    statistics = (
        fit.statistics(frame(np.vstack(draw(rng, size))), unit, relabellings(unit < size, 199, rng), silent)
        for _ in range(tests)
    )
    return float(np.mean([p_value(each) <= 0.05 for each in statistics]))


def rate(problem, method, draw, size, fits, tests):
    return np.mean(
        [
            resumable((problem, method, seed), partial(rejections, method, draw, size, tests, seed))
            for seed in range(fits)
        ]
    )


def run():
    rows, labels = photos()
    for method in LEARNED:
        seconds, _ = timed(dmmd.two_sample_test, rows[:1000], rows[1000:2000], method=method)
        yield Figure(f"`{method}`, 1,000 v 1,000 × 512", f"{seconds:.1f} s", "≤ 15 s", seconds <= 15)
    for method in LEARNED:
        level = rate("null", method, partial(class_shares, rows, labels, shift=0), 100, 5, 100)
        yield Figure(f"`{method}`, no difference, 5 × 100 runs", f"{level:.3f}", "≤ 0.07", level <= 0.07)
    for method in LEARNED:
        power, least = rate("Blobs", method, blobs, 360, 10, 20), 0.9 * (method in ("mmd-d", "mmd-o"))
        target = f"published: {PUBLISHED['Blobs'].get(method, 'none')}" + f"; ≥ {least}" * bool(least)
        yield Figure(f"`{method}`, Blobs, 10 × 20 runs", f"{power:.2f}", target, power >= least)
    for method, published in PUBLISHED["Mixture"].items():
        yield Figure(
            f"`{method}`, mixture, 5 × 12 runs",
            f"{rate('Mixture', method, mixture, 2000, 5, 12):.2f}",
            f"published: {published}",
        )
    # Its own draws, since a fresh one from the same 10,000 images would hold some of the training rows.
    shifted = [class_shares(rows, labels, np.random.default_rng(seed), 600) for seed in range(30)]
    for method in ["mmd", *LEARNED]:
        p_values = resumable(
            ("CIFAR", method),
            lambda method=method: [
                dmmd.two_sample_test(*pair, method=method, permutations=199).p_value for pair in shifted
            ],
        )
        yield Figure(
            f"`{method}`, CIFAR-10 class shares, 600 v 600 in all, 30 runs",
            f"{np.mean(np.less_equal(p_values, 0.05)):.2f}",
        )
