"""With a shift planted in two classes, how many confirmed exemplars come from the other eight?"""

import numpy as np
from scipy.spatial.distance import cdist

import dmmd_dash as dmmd
from benchmarks.data import embedded, photos, real
from benchmarks.measuring import Figure
from dmmd_dash.examples import EXAMPLES

RUNS = 40


def run():
    digits, fashion = np.load(real("usps/usps.npz")), embedded(EXAMPLES["fashion"].archive)
    clothes = np.unique([label for each in fashion for label in each.values("label")], return_inverse=True)[1]
    yield planted("Fashion-MNIST, ResNet-18", np.vstack([each.rows for each in fashion]), clothes, 39)
    yield planted("USPS, pixels", digits["images"].reshape(-1, 256) / 255, digits["labels"], 150)
    yield planted("CIFAR-10, ResNet-18", *photos(), 150)


def planted(name, rows, labels, per_class):
    """A has `per_class` of each class. B has twice as many of one, and none of another."""
    strays, faithful = [], []
    for seed in range(RUNS):
        rng = np.random.default_rng(seed)
        order, touched, counts = rng.permutation(len(rows)), rng.choice(10, 2, replace=False), np.full(10, per_class)
        counts[touched] = 2 * per_class, 0
        classes = [order[labels[order] == label] for label in range(10)]
        drawn = {
            "a": np.concatenate([own[:per_class] for own in classes]),
            "b": np.concatenate([own[per_class:][:count] for own, count in zip(classes, counts, strict=True)]),
        }
        found = dmmd.compare({side: rows[own] for side, own in drawn.items()}, criticisms=0, seed=seed).to_dict()
        exemplars = np.array([drawn[exemplar["dataset"]][exemplar["row"]] for exemplar in found["exemplars"]])
        strays += [labels[exemplars[i]] not in touched for i in found["pairs"][0]["confirmed"]]
        nearest = cdist(rows[drawn["a"]], rows[exemplars]).argmin(axis=1)
        faithful.append(np.mean(labels[exemplars[nearest]] == labels[drawn["a"]]))
    measured = f"{sum(strays)} of {len(strays)} = {np.mean(strays):.0%}"
    measured += f"; {np.mean(faithful):.0%} of images share their nearest exemplar's class"
    return Figure(f"Confirmed from untouched classes: {name}", measured, "≤ 10%", np.mean(strays) <= 0.1)
