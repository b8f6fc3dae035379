"""With labels: are moved shares told from changed classes, and are shortcuts found, without false alarms?"""

from collections import Counter
from dataclasses import replace

import numpy as np

from benchmarks.measuring import Figure
from benchmarks.planted import changed, collection, compared, draw

ALPHA = 0.05
COLLECTIONS = {"pacs": 120, "watercolours": 240}
"""With the images of each class that are used."""
SHORTCUTS = {
    "blurred": "sharpness",
    "halved": "size",
    "noisy": "noise",
    "grey": "colour",
    "watermarked": "mark",
    "stamped": "mark",
}


def classes_of(name):
    commonest = Counter(each.kind for each in collection(name)).most_common(5)
    return [[each for each in collection(name) if each.kind == kind][: COLLECTIONS[name]] for kind, _ in commonest]


def two_datasets(name, rng, shares):
    """Part each class in two. `shares` says how much of each goes to the first dataset."""
    parts = [
        np.split(rng.permutation(len(own)), [int(share * len(own))])
        for own, share in zip(classes_of(name), shares, strict=True)
    ]
    return [[own[i] for own, part in zip(classes_of(name), parts, strict=True) for i in part[side]] for side in (0, 1)]


def within_alpha(what, alarms, runs):
    return Figure(what, f"{alarms} of {runs}", f"≤ {ALPHA}", alarms / runs <= ALPHA + 2 * (ALPHA / runs) ** 0.5)


def unchanged(name, runs):
    found = (compared(two_datasets(name, np.random.default_rng(seed), [0.5] * 5), seed, True) for seed in range(runs))
    alarms = sum(any(own.a != own.b and own.p_adjusted for own in each.result.findings) for each in found)
    return within_alpha(f"{name}, labelled and unchanged: any finding of a difference", alarms, runs)


def moved_shares(name, runs):
    results = [
        compared(two_datasets(name, np.random.default_rng(seed), [0.15, 0.5, 0.5, 0.5, 0.8]), seed, True).result
        for seed in range(runs)
    ]
    what = f"{name}, only the shares moved"
    yield within_alpha(f"{what}: a class said to differ", sum(own.pairs[0].within.differs for own in results), runs)
    kinds = [{own.kind for own in result.findings if own.kind == "label" or own.is_drift} for result in results]
    yield Figure(f"{what}: told by label findings alone", f"{kinds.count({'label'})} of {runs}")


def changed_class(name, change, share, runs):
    right = wrong = 0
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        a, b = two_datasets(name, rng, [0.3, 0.5, 0.5, 0.5, 0.7])
        kind = classes_of(name)[seed % 2][0].kind
        b = [changed(each, change) if each.kind == kind and rng.random() < share else each for each in b]
        named = {own.label for own in compared([a, b], seed, True).result.findings if own.is_drift} - {None}
        right, wrong = right + (kind in named), wrong + bool(named - {kind})
    what = f"{name}, shares moved and {share:.0%} of one class {change}"
    return Figure(what, f"that class named in {right} of {runs}, another in {wrong}")


def shortcuts(pictures, seed):
    return [own for own in compared([pictures], seed, True).result.findings if own.kind == "quality"]


def no_shortcut(name, runs):
    """A tenth of the images have each fault, and the labels are dealt out at random."""
    faults = [*SHORTCUTS, *[None] * 4]
    pictures = [
        changed(own, fault) if (fault := faults[i % 10]) else own
        for i, own in enumerate(classes_of(name)[0] + classes_of(name)[1])
    ]
    alarms = 0
    for seed in range(runs):
        labels = np.random.default_rng(seed).integers(2 + seed % 5, size=len(pictures))
        alarms += bool(
            shortcuts([replace(own, kind=str(label)) for own, label in zip(pictures, labels, strict=True)], seed)
        )
    return within_alpha(f"{name}, faults under random labels: any shortcut", alarms, runs)


def planted_shortcuts(name):
    classes, rng = classes_of(name), np.random.default_rng(0)
    natural = shortcuts([each for own in classes for each in own], 0)
    yield Figure(f"{name} as they are: shortcuts", "; ".join(own.title for own in natural) or "none")
    for share in (1, 0.5):
        found, wrong = [], 0
        for change, by in SHORTCUTS.items():
            for own in classes[:2]:
                marked = set(draw(rng, own, int(share * len(own))))
                pictures = [changed(each, change) if each in marked else each for every in classes for each in every]
                told = shortcuts(pictures, 0)
                found.append((change, any(each.label == own[0].kind and each.by == by for each in told)))
                wrong += any(each.label != own[0].kind for each in told)
        missed = ", ".join(change for change, is_found in found if not is_found) or "none"
        yield Figure(
            f"{name}, a fault in {share:.0%} of one class",
            f"{sum(own for _, own in found)} of {len(found)} named, and another class in {wrong}; missed: {missed}",
        )


def run():
    for name in COLLECTIONS:
        yield from planted_shortcuts(name)
        yield no_shortcut(name, 60)
        yield unchanged(name, 60)
        yield from moved_shares(name, 60)
        yield changed_class(name, "blurred", 0.3, 10)
        yield changed_class(name, "upside down", 0.5, 10)
