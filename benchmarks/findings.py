"""Are small planted changes found, with the right files and the right name, and is nothing found where none is?"""

import numpy as np
from scipy.stats import binom

import dmmd_dash as dmmd
from benchmarks.data import embedded, real
from benchmarks.measuring import Figure, resumable, timed
from benchmarks.planted import CHANGEABLE, changed, collection, compared, draw, tested, with_planted
from dmmd_dash.analysis.findings.finding import OF_CONTENT

UNCHANGED_RUNS, RUNS = 300, 30
FRUITS = {"grapes": "Vitis", "avocados": "Persea", "strawberries": "Fragaria"}
FAULTS = {"blurred": "sharpness", "noisy": "noise", "recompressed": "blockiness", "tinted": "warmth"}
UNTUNED = ["darkened", "grey", "watermarked", "upside down", "pixelated"]


def unchanged(sizes, copied, seed):
    """Tell whether a difference is found, and whether a shortcut is: the labels are real, so that may be true.

    `copied` of each dataset are in bursts.
    """
    rng, pictures = np.random.default_rng(seed), collection("watercolours")
    bursts = [round(size * copied / 3) for size in sizes]
    firsts = iter(draw(rng, pictures[:CHANGEABLE], sum(bursts)))
    others = iter(draw(rng, pictures[CHANGEABLE:], sum(sizes)))
    datasets = [
        [next(others) for _ in range(size - 4 * count)] + [frame for _ in range(count) for frame in burst(next(firsts))]
        for size, count in zip(sizes, bursts, strict=True)
    ]
    result = compared(datasets, seed, labelled=True).result
    are_between = [own.a != own.b for own in tested(result.findings)]
    return any(are_between) or any(pair.differs for pair in result.pairs), not all(are_between)


def burst(first):
    return [first, *(changed(first, "frame", seed) for seed in range(3))]


def planted_run(name, size, groups, seed):
    """Returns the verdict, the number of findings, and what the best finding makes of each planted group."""
    a, b = with_planted(name, np.random.default_rng(seed), size, groups)
    analysis, marks = compared([a, b], seed), np.array([each.planted for each in a + b])
    found = [
        (finding, members)
        for finding, members in zip(analysis.result.findings, analysis.items.members, strict=True)
        if finding.kind in OF_CONTENT and finding.kind != "overall"
    ]
    best = {}
    for what, count in groups.items() if found else ():
        finding, members = max(found, key=lambda each: np.sum(marks[each[1]] == what) / (len(each[1]) + count))
        hits, excess = int(np.sum(marks[members] == what)), finding.counts["b"] - finding.counts["a"]
        best[what] = {
            "precision": hits / len(members),
            "recall": hits / count,
            "excess": excess / count,
            "by": finding.by,
        }
    novel = np.argsort(-analysis.items.novelty[len(a) :])[:20]
    (pair,) = analysis.result.pairs
    return {
        "differs": pair.differs,
        "findings": len(tested(analysis.result.findings)),
        "best": best,
        "novel": float(np.mean(marks[len(a) + novel] != "")),
        "least": pair.least_group[1],
    }


def runs(name, size, groups, count=RUNS):
    return resumable(
        (name, size, groups, count), lambda: [planted_run(name, size, groups, seed) for seed in range(count)]
    )


def described(outcomes, what):
    found = [each["best"][what] for each in outcomes if each["best"]]
    text = f"{np.mean([each['differs'] for each in outcomes]):.2f}"
    if found:
        names = [each["by"] or "content" for each in found]
        name = max(sorted(set(names)), key=names.count)
        text += f"; precision {mean(found, 'precision'):.2f}, recall {mean(found, 'recall'):.2f}"
        text += f"; put down to {name} in {names.count(name)} of {len(found)}"
    return f"{text}; {mean(outcomes, 'novel'):.0%} of the 20 most novel"


def mean(outcomes, key):
    return float(np.mean([each[key] for each in outcomes]))


def power():
    cases = {what: runs("watercolours", 500, {what: 25}) for what in [*FRUITS.values(), *FAULTS]}
    for fruit, genus in FRUITS.items():
        yield Figure(f"Power, 5% {fruit}", described(cases[genus], genus))
    average = np.mean([mean(cases[genus], "differs") for genus in FRUITS.values()])
    yield Figure("Power, 5% of a new fruit, on average", f"{average:.2f}", "≥ 0.70", average >= 0.7)
    for fault in FAULTS:
        yield Figure(
            f"Power, 5% {fault}", described(cases[fault], fault), "≥ 0.90", mean(cases[fault], "differs") >= 0.9
        )
    found = [[each["best"][what] for each in outcomes if each["best"]] for what, outcomes in cases.items()]
    precision, recall, excess = (
        np.mean([mean(own, key) for own in found]) for key in ("precision", "recall", "excess")
    )
    yield Figure(
        "Members: precision, recall", f"{precision:.2f}, {recall:.2f}", "≥ 0.75", min(precision, recall) >= 0.75
    )
    yield Figure("Excess count ÷ the planted count", f"{excess:.2f}", "0.75 to 1.25", abs(excess - 1) <= 0.25)
    for groups in ({"Vitis": 50, "Fragaria": 50}, {"Persea": 50, "blurred": 50}, {"noisy": 50, "tinted": 50}):
        two = sum(each["findings"] == 2 for each in runs("watercolours", 500, groups, 20))
        yield Figure(f"Exactly two findings for 10% {' and 10% '.join(groups)}", f"{two} of 20", "≥ 16", two >= 16)


def untuned():
    for change in UNTUNED:
        yield Figure(f"Power, 5% {change}", described(runs("watercolours", 500, {change: 25}, 10), change))
    for what in [*FAULTS, "giraffe", "guitar", "house"]:
        yield Figure(f"PACS, 250 v 250, 10% {what}", described(runs("pacs", 250, {what: 25}, 10), what))


def false_findings():
    most = binom.ppf(0.975, UNCHANGED_RUNS, 0.05)
    for sizes, copied in [((30, 30), 0), ((500, 500), 0), ((2000, 100), 0), ((500, 500), 0.25), ((150,) * 7, 0)]:
        outcomes = [
            resumable((sizes, copied, seed), lambda: unchanged(sizes, copied, seed))  # noqa: B023
            for seed in range(UNCHANGED_RUNS)
        ]
        alarms, shortcuts = np.sum(outcomes, axis=0)
        what = "Any false finding, " + (
            " v ".join(f"{size:,}" for size in sizes) if len(sizes) == 2 else "seven of 150"
        )
        measured = f"{alarms / UNCHANGED_RUNS:.1%} of {UNCHANGED_RUNS}; a shortcut in {shortcuts}"
        yield Figure(
            what + ", 25% near-copies" * bool(copied), measured, f"≤ {most / UNCHANGED_RUNS:.1%}", alarms <= most
        )


def added_time():
    """A new seed each time, so that no p-value is remembered. The first run fills the cache of properties."""
    folder, seeds = real("watercolours/by_decade"), np.random.default_rng().integers(2**31, size=3).tolist()
    embedded("watercolours/by_decade")
    _, quick, scan = (
        timed(dmmd.compare, folder, test=test, seed=seed)[0]
        for test, seed in zip(("quick", "quick", "scan"), seeds, strict=True)
    )
    yield Figure(
        "Time added on all 7,580 paintings",
        f"{scan - quick:.1f} s ({quick:.1f} to {scan:.1f})",
        "≤ 15 s",
        scan - quick <= 15,
    )


def run():
    for part in (added_time, power, untuned, false_findings):
        yield from part()
