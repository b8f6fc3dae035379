"""Fair representations of Adult, beside Deka and Sutherland's."""

from functools import partial

import numpy as np

import dmmd_dash as dmmd
from benchmarks.data import adult, balanced
from benchmarks.measuring import Figure, resumable, timed

# The ages that each ci-ratio marks, and the talk's power on the target / the attribute / that after fine-tuning.
CI_RATIOS = {
    "(0.1, 0.1)": (
        (32, 36),
        {
            "laftr": ".25 / .61 / 1.0",
            "cfair": ".25 / .61 / .89",
            "ffvae": ".18 / .64 / 1.0",
            "mmd-b-fair": "1.0 / .25 / .96",
        },
    ),
    "(0.33, 0.66)": (
        (38, 60),
        {
            "laftr": ".29 / .61 / 1.0",
            "cfair": ".29 / .61 / 1.0",
            "ffvae": ".96 / 1.0 / 1.0",
            "mmd-b-fair": "1.0 / .56 / .68",
        },
    ),
}


def by_sex(**options):
    """Accuracy and parity gap on the balanced test set, and seconds."""
    (rows, rich, male, _), (test_rows, test_rich, test_male, _) = adult()
    seconds, found = timed(dmmd.fair_representation, rows, target=rich, sensitive=male, **options)
    kept = balanced(test_rich, test_male)
    predicted, is_male = found.predict(test_rows[kept]), test_male[kept]
    return np.mean(predicted == test_rich[kept]), abs(predicted[is_male].mean() - predicted[~is_male].mean()), seconds


def by_age(method, ages):
    (rows, rich, _, age), _ = adult()
    found = dmmd.fair_representation(rows, target=rich, sensitive=(ages[0] <= age) & (age < ages[1]), method=method)
    return found.target.after, found.sensitive[0].after, found.sensitive[0].fine_tuned


def run():
    accuracy, gap, seconds = np.transpose([resumable(seed, partial(by_sex, seed=seed)) for seed in range(5)])
    measured = f"accuracy {accuracy.min():.3f} to {accuracy.max():.3f}, parity gap {gap.min():.3f} to {gap.max():.3f}"
    yield Figure("MMD-B-Fair on sex, 5 seeds", measured, "≥ 0.79, ≤ 0.06", accuracy.min() >= 0.79 and gap.max() <= 0.06)
    yield Figure("One representation, with its audit", f"{seconds.max():.0f} s", "≤ 45 s", seconds.max() <= 45)
    others = [
        {"weight": 0},
        {"criterion": "equalised-odds"},
        *({"method": each} for each in ("hsic", "laftr", "cfair", "ffvae")),
    ]
    for options in others:
        accuracy, gap, _ = resumable(options, partial(by_sex, **options))
        yield Figure(f"{options}, 1 seed", f"accuracy {accuracy:.3f}, parity gap {gap:.3f}")
    for ratio, (ages, published) in CI_RATIOS.items():
        for method in published:
            powers = " / ".join(f"{each:.2f}" for each in resumable((ratio, method), partial(by_age, method, ages)))
            yield Figure(f"ci-ratio {ratio}, `{method}`, 1 seed", powers, f"published: {published[method]}")
