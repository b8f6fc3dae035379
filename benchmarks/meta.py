"""Meta-testing with 100 training rows a side, against MMD-D with the same."""

from functools import partial
from itertools import combinations

import numpy as np

import dmmd_dash as dmmd
from benchmarks.data import photos
from benchmarks.generators import class_shares, mixture
from benchmarks.measuring import Figure, resumable

METHODS = ("mmd-d", "agt-kl", "meta-kl", "meta-mkl")
TRAINING, RUNS = 100, 60


def rates(method, related, draws):
    """The kernels are trained once, and reused."""
    found = []
    for draw, tested, runs in draws:
        rejected = 0
        for seed in range(runs):
            options = {"related": related} if method != "mmd-d" else {}
            pair = draw(np.random.default_rng(seed), TRAINING + tested)
            outcome = dmmd.two_sample_test(
                *pair, method=method, training=TRAINING, permutations=99, seed=seed, **options
            )
            related, rejected = outcome.kernels, rejected + (outcome.p_value <= 0.05)
        found.append(rejected / runs)
    return found


def run():
    rng, (rows, labels) = np.random.default_rng(0), photos()
    by_class = [rows[:3000][labels[:3000] == each] for each in range(10)]
    problems = {
        "Synthetic, 250 test rows": (
            [mixture(rng, 100, 2, 0.3 + 0.001 * t) for t in range(100)],
            partial(mixture, dimensions=2, tilt=0.7),
            partial(mixture, dimensions=2, tilt=0),
            250,
        ),
        "CIFAR-10 class shares, 300 test rows": (
            list(combinations(by_class, 2)),
            *(partial(class_shares, rows[3000:], labels[3000:], shift=shift) for shift in (0.7, 0)),
            300,
        ),
    }
    for name, (related, shifted, same, tested) in problems.items():
        power = {}
        for method in METHODS:
            draws = [(shifted, tested, RUNS), *[(same, 50, 200)] * (method != "mmd-d")]
            power[method], *level = resumable((name, method), partial(rates, method, related, draws))
            if level:
                yield Figure(
                    f"`{method}`, {name.partition(',')[0]}, no difference, 200 runs",
                    f"{level[0]:.3f}",
                    "≤ 0.08",
                    level[0] <= 0.08,
                )
        measured = ", ".join(f"{method} {each:.2f}" for method, each in power.items())
        yield Figure(
            f"{name}, {RUNS} runs", measured, "Meta-MKL ≥ MMD-D + 0.1", power["meta-mkl"] >= power["mmd-d"] + 0.1
        )
