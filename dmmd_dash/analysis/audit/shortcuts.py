"""Shortcuts: plain properties and marks that go with one label, and that a model can learn in place of the subject."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.audit.marks import marked_classes
from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.contrasts import Contrast
from dmmd_dash.analysis.findings.columns import Attribute
from dmmd_dash.analysis.findings.finding import LABEL, Among, Claim
from dmmd_dash.analysis.findings.quality import NAMES, named_category
from dmmd_dash.analysis.sampling import independent_items
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.analysis.vectors.properties import PROPERTIES
from dmmd_dash.phrases import counted, plural_of, some_of, with_verb
from dmmd_dash.progress import Progress
from dmmd_dash.stats.proportions import evidence, fisher_p_value
from dmmd_dash.stats.rows import Array, Indices

_PLAIN = {
    ("size", -1): 0.5,
    ("size", 1): 0.5,
    ("aspect ratio", 1): 0.5,
    ("aspect ratio", -1): 0.5,
    ("noise", 1): 1.5,
    ("sharpness", -1): 0.9,
    ("blockiness", 1): 0.28,  # In JPEGs of one quality, smooth subjects measure up to 0.24 blockier.
    ("brightness", -1): 0.3,
}
"""By property and side, the gap between medians that subjects alone seldom make. Causes come before their effects."""
_OF_THE_OBJECT = ("size", "aspect ratio")
"""In a box these belong to the subject: platelets are small, and people tall."""
_CUTS = np.concatenate([2.0 ** np.arange(-10, -4), np.linspace(0.05, 0.95, 19)])
_LEAST_SHARE, _LEAST_ODDS, _MOST_USUAL, _MOST_CLASSES = 0.25, 12, 0.35, 4
_RULES = len(_PLAIN) * len(_CUTS) + sum(len(own) for own in PROPERTIES.values() if isinstance(own, Sequence))
_VISIBLE_NOISE = 1.5
_MOST_ROWS = 50_000
_SEARCHED_FOR_MARKS, _LEAST_SIZE = 3_000, np.log2(48)


@dataclass(frozen=True)
class _Shortcut:
    code: int
    dataset: int
    by: str
    topic: str
    predicate: str
    holders: Indices
    """The items that have it, with whatever label."""
    p_value: float


def shortcut_claims(survey: Survey, labels: Attribute, share: float, cache: Cache, progress: Progress) -> list[Claim]:
    """Test each label against the others in each dataset, with this share of α and Bonferroni's correction."""
    numbers = independent_items(survey.sides, _MOST_ROWS, survey.settings.seed)
    numbers = numbers[labels.codes[numbers] >= 0]
    parts = [numbers[survey.owners[numbers] == t] for t in range(len(survey.datasets))]
    parts = [part for part in parts if len(np.unique(labels.codes[part])) > 1]
    # Properties have one half, and marks the other.
    factor = 2 * sum(len(np.unique(labels.codes[part])) for part in parts) / share
    level, found = survey.settings.alpha / max(factor, 1), list[_Shortcut]()
    for done, part in enumerate(parts):
        progress("Looking for shortcuts", done, len(parts))
        own = [*_by_categories(survey, labels, part, level), *_by_degrees(survey, labels, part, level)]
        own += _by_marks(survey, labels, part, _SEARCHED_FOR_MARKS // len(parts), level, cache)
        for shortcut in own:
            if not any(_repeats(shortcut, other) for other in found):
                found.append(shortcut)
    return [_claim(survey, labels, each, each.p_value * factor) for each in found]


def _by_categories(survey: Survey, labels: Attribute, numbers: Indices, level: float) -> Iterator[_Shortcut]:
    assert survey.images is not None
    for (name, categories), column in zip(PROPERTIES.items(), survey.images.properties.T, strict=True):
        if not isinstance(categories, Sequence):
            continue
        # Of two formats that part two classes, the rarer is the one to name.
        present = np.bincount(np.nan_to_num(column[numbers]).astype(int), minlength=len(categories))
        values = [categories.index("grey")] if name == "colour" else np.argsort(present, kind="stable")[:-1].tolist()
        for value in (value for value in values if present[value]):
            named, holders = named_category(name, categories[value]), np.flatnonzero(column == value)
            for code, _, p_value in _lopsided(labels.codes[numbers], (column[numbers] == value)[None], level):
                yield _Shortcut(code, int(survey.owners[numbers[0]]), name, *named, holders, p_value)


def _by_degrees(survey: Survey, labels: Attribute, numbers: Indices, level: float) -> Iterator[_Shortcut]:
    """Images that one property has told are set aside, or next to a blurred class the others would seem noisy."""
    assert survey.images is not None
    columns, dataset = dict(zip(PROPERTIES, survey.images.properties.T, strict=True)), int(survey.owners[numbers[0]])
    for (name, side), gap in _PLAIN.items():
        if name in _OF_THE_OBJECT and survey.datasets[dataset].has_boxes:
            continue
        scores = np.nan_to_num(side * columns[name], nan=-np.inf)
        codes, own = labels.codes[numbers], scores[numbers]
        cuts = np.unique(np.quantile(own, 1 - _CUTS, method="higher"))
        for code, row, p_value in _lopsided(codes, own >= cuts[:, None], level):
            inside = float(np.median(own[(codes == code) & (own >= cuts[row])]))
            usual = float(np.median(own[(codes != code) & (own < cuts[row])]))
            if inside - usual >= gap and (name != "noise" or inside >= _VISIBLE_NOISE):
                # The quantile that was tested may cut the group short, or reach into the rest.
                holders = np.flatnonzero(scores >= _best_cut(own, codes == code, usual, inside))
                yield _Shortcut(code, dataset, name, *NAMES[name, side], holders, p_value)
                numbers = numbers[(labels.codes[numbers] != code) | ~np.isin(numbers, holders)]
        if len(np.unique(labels.codes[numbers])) < 2:
            return


def _lopsided(codes: Array, rules: Array, level: float) -> Iterator[tuple[int, int, float]]:
    """Yield the labels for which one of some (rules, items) is common, while it is rare in most other classes.

    With each come its best rule and its p-value, which allows for all the rules that a label is tried on.
    """
    sizes = np.bincount(codes)
    counts = np.array([np.bincount(codes[rule], minlength=len(sizes)) for rule in rules])
    shares, others = counts / np.maximum(sizes, 1), counts.sum(axis=1, keepdims=True) - counts
    usual = np.sort(shares[:, sizes > 0], axis=1)[:, [(np.count_nonzero(sizes) - 1) // 2]]
    # That is the median class's share, so that two classes with one fault do not hide each other.
    usual = np.maximum(usual, others / (len(codes) - sizes) / _MOST_CLASSES)
    is_plain = (shares >= _LEAST_SHARE + usual / 2) & (shares * (1 - usual) >= _LEAST_ODDS * usual * (1 - shares))
    found = evidence(counts, sizes, others, len(codes) - sizes) * is_plain * (usual <= _MOST_USUAL)
    for code in np.argsort(-found.max(axis=0), kind="stable")[:_MOST_CLASSES].tolist():
        row = int(found[:, code].argmax())
        p_value = _RULES * fisher_p_value(counts[row, code], sizes[code], others[row, code], len(codes) - sizes[code])
        if found[row, code] > 0 and p_value <= level:
            yield code, row, p_value


def _best_cut(scores: Array, in_class: Array, usual: float, inside: float) -> float:
    """Return the score, between the usual one and that of the group, that best tells the class from the rest."""
    cuts = np.linspace(usual, inside, 25)[6:]
    above = scores >= cuts[:, None]
    found = evidence(above[:, in_class].sum(axis=1), in_class.sum(), above[:, ~in_class].sum(axis=1), (~in_class).sum())
    return float(np.median(cuts[found == found.max()]))


def _by_marks(
    survey: Survey, labels: Attribute, numbers: Indices, budget: int, level: float, cache: Cache
) -> list[_Shortcut]:
    assert survey.images is not None
    dataset, predicate = int(survey.owners[numbers[0]]), "have the same mark in the same place"
    start = int(np.searchsorted(survey.owners, dataset))
    numbers = numbers[survey.images.properties[numbers, list(PROPERTIES).index("size")] >= _LEAST_SIZE]
    found = marked_classes(
        survey.datasets[dataset], numbers - start, labels.codes[numbers], budget, level, survey.settings.seed, cache
    )
    return [
        _Shortcut(own.code, dataset, "mark", "Marked images", predicate, start + own.rows, own.p_value) for own in found
    ]


def _repeats(shortcut: _Shortcut, earlier: _Shortcut) -> bool:
    """Tell whether a shortcut was found in another dataset too. Its claim counts it in all, unless it is a mark."""
    return (shortcut.code, shortcut.topic) == (earlier.code, earlier.topic) and shortcut.by != "mark"


def _claim(survey: Survey, labels: Attribute, shortcut: _Shortcut, p_adjusted: float) -> Claim:
    among = Among(LABEL, labels.values[shortcut.code], np.flatnonzero(labels.codes == shortcut.code))
    dataset, codes = survey.datasets[shortcut.dataset], labels.codes[survey.owners == shortcut.dataset]
    held = labels.codes[shortcut.holders[survey.owners[shortcut.holders] == shortcut.dataset]]
    inside, size = int(np.sum(held == shortcut.code)), int(np.sum(codes == shortcut.code))
    outside, rest = int(np.sum(held >= 0)) - inside, int(np.sum(codes >= 0)) - size
    noun, out_of = dataset.noun, among.counts(survey.owners)
    if shortcut.by == "mark":  # It was looked for in this dataset alone.
        out_of *= np.arange(len(out_of)) == shortcut.dataset
    where = f" in {dataset.name}" * (len(survey.datasets) > 1)
    return Claim(
        kind="quality",
        members=np.random.default_rng(survey.settings.seed).permutation(
            np.intersect1d(shortcut.holders, among.numbers)
        ),
        contrast=Contrast((shortcut.dataset,), (shortcut.dataset,)),
        p_adjusted=p_adjusted,
        topic=f"{shortcut.topic.replace('images', plural_of(noun))} give away the label “{among.value}”",
        statement=f"{some_of(inside, size)} the {counted(size, noun)} with that label{where} "
        f"{with_verb(shortcut.predicate, inside)}, against {some_of(outside, rest)} the {rest:,} with other labels. "
        "A model can learn this in place of the subject.",
        importance=float(np.arcsin((inside / size) ** 0.5) - np.arcsin((outside / rest) ** 0.5)) / 3,
        out_of=out_of,
        by=shortcut.by,
        among=among,
        in_other_labels=(outside, rest),
    )
