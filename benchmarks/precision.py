"""What 8-bit arithmetic and the input size cost in quality, on every kind of image that we have."""

import numpy as np

import dmmd_dash as dmmd
from benchmarks.data import kinds_of_images
from benchmarks.measuring import Figure
from benchmarks.planted import as_dataset, compared, picture, shared_cache, with_planted
from dmmd_dash.analysis.vectors.embedding import choose_encoding, embed
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.encoders.base import Encoding
from dmmd_dash.progress import silent
from dmmd_dash.stats.neighbours import closeness

MOST, RUNS, SIDE, MOVED = 2_000, 500, 50, 0.3
CALIBRATED_ON, HALVINGS, DRAWS = 8, 100, 60


def first(kind, most):
    count = min(most, len(kind.contents) - CALIBRATED_ON)
    return as_dataset("a", [picture(content, "") for content in kind.contents[:count]]), kind.labels[:count]


def vectors(dataset, name, **chosen):
    encoding = Encoding(**vars(choose_encoding([dataset], BUILT_IN[name], fast=False)) | chosen)
    return embed([dataset], BUILT_IN[name], encoding, shared_cache(), silent)[0].rows


def accuracy(rows, labels):
    """Of the nearest neighbour in one half of the images, on the other half, over many halvings."""
    near, rng = closeness(rows, rows), np.random.default_rng(0)
    halves = (np.array_split(rng.permutation(len(rows)), 2) for _ in range(HALVINGS))
    return np.mean([np.mean(labels[a][near[np.ix_(b, a)].argmax(axis=1)] == labels[b]) for a, b in halves])


def alarms(rows, labels, moved):
    """The share of draws in which the test rejects, where one side has `moved` more of one class."""
    rng, rejected, extra = np.random.default_rng(0), [], round(moved * SIDE)
    classes = [name for name, count in zip(*np.unique(labels, return_counts=True), strict=True) if count >= extra]
    for seed in range(RUNS):
        planted = rng.permutation(np.flatnonzero(labels == rng.choice(classes)))[:extra]
        drawn = np.append(planted, rng.permutation(np.setdiff1d(np.arange(len(rows)), planted)))
        x, y = rows[drawn[:SIDE]], rows[drawn[SIDE : 2 * SIDE]]
        rejected.append(dmmd.two_sample_test(x, y, method="scan", permutations=199, seed=seed).p_value <= 0.05)
    return np.mean(rejected)


def precisions():
    for name, kind in kinds_of_images().items():
        dataset, labels = first(kind, MOST)
        full, int8 = both = [vectors(dataset, "resnet18", precision=own) for own in ("full", "int8")]
        cosine = np.mean(np.sum(full * int8, axis=1) / np.prod(np.linalg.norm(both, axis=2), axis=0))
        scores = np.array([[accuracy(own, labels), alarms(own, labels, MOVED), alarms(own, labels, 0)] for own in both])
        told = (
            f"{what} {a:.1%} → {b:.1%}" for what, a, b in zip(("1-NN", "power", "false alarms"), *scores, strict=True)
        )
        measured, is_met = f"cosine {cosine:.3f}; {', '.join(told)}", np.ptp(scores, axis=0).max() <= 0.02
        yield Figure(f"Full → int8, {len(labels):,} {name}", measured, "within 2 points", is_met)


def small_groups():
    """The whole comparison, where it is least sure."""
    for genus in ("Persea", "Fragaria"):
        draws = [with_planted("watercolours", np.random.default_rng(seed), 500, {genus: 25}) for seed in range(DRAWS)]
        full, int8 = (
            sum(compared(draw, seed, precision=own).result.pairs[0].differs for seed, draw in enumerate(draws))
            for own in ("full", "int8")
        )
        yield Figure(f"Full → int8, 5% {genus} among 500 v 500", f"found in {full} → {int8} of {DRAWS}")


def sizes():
    for encoder, most in (("resnet18", MOST), ("dinov2", 600)):
        for name in ("tiny photos", "micrographs", "watercolours")[: 3 if encoder == "resnet18" else 1]:
            dataset, labels = first(kinds_of_images()[name], most)
            scores = (
                f"{accuracy(vectors(dataset, encoder, input_size=size), labels):.1%} at {size}"
                for size in BUILT_IN[encoder].sizes
            )
            yield Figure(f"1-NN of {encoder}, {len(labels):,} {name}", ", ".join(scores))


def run():
    yield from precisions()
    yield from small_groups()
    yield from sizes()
