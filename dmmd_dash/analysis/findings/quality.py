"""Naming a group of images by the measured property that sets it apart, where one does."""

import colorsys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dmmd_dash.analysis.findings.finding import Claim, Finding
from dmmd_dash.analysis.findings.sentences import spread_of
from dmmd_dash.analysis.findings.spread import UNEQUAL
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.analysis.vectors.properties import PROPERTIES
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices, sample, take
from dmmd_dash.stats.two_sample.scan.views import damped, unit_length

_CAST = "A colour cast", ""
NAMES = {
    ("size", -1): ("Small images", "are smaller than the rest"),
    ("size", 1): ("Large images", "are larger than the rest"),
    ("aspect ratio", -1): ("Tall images", "are taller in shape than the rest"),
    ("aspect ratio", 1): ("Wide images", "are wider in shape than the rest"),
    ("noise", 1): ("Noisy images", "are noisier than the rest"),
    ("sharpness", -1): ("Blurry images", "are blurrier than the rest"),
    ("blockiness", 1): ("Heavily compressed images", "are blockier than the rest"),
    ("brightness", -1): ("Dark images", "are darker than the rest"),
    **{(name, side): _CAST for name in ("warmth", "tint") for side in (1, -1)},
    ("brightness", 1): ("Bright images", "are brighter than the rest"),
    ("contrast", -1): ("Low-contrast images", "have less contrast than the rest"),
    ("contrast", 1): ("High-contrast images", "have more contrast than the rest"),
    ("sharpness", 1): ("Sharp images", "are sharper than the rest"),
    ("saturation", -1): ("Pale images", "have paler colours than the rest"),
    ("saturation", 1): ("Vivid images", "have stronger colours than the rest"),
    ("noise", -1): ("Smooth images", "have less grain than the rest"),
}
"""By property and side. A fault moves several properties, so those that are a cause come before those that follow."""
_GROSS = {
    ("size", -1): 0.8,
    ("noise", 1): 1.5,
    ("sharpness", -1): 0.9,
    ("blockiness", 1): 0.2,
    ("brightness", -1): 0.25,
    ("contrast", -1): 0.1,
}
"""Damage that can change what an encoder sees, with the gap from which it is plain to the eye."""
_DAMAGE = _GROSS | {("blockiness", 1): 0.3}
"""Units in which kinds of damage are weighed against each other. Most kinds wipe out a sound JPEG's faint blocks."""
_NEARLY_ALL = 0.75
_OF_DARKNESS = {"blockiness": 1, "contrast": -1, "sharpness": -1, "noise": -1}
"""A very dark image measures as all of these, often more clearly; and a good one among dark ones as their opposites."""
_HUES = "redder", "yellower", "greener", "more turquoise", "bluer", "more purple"
_SEPARATED, _NEARLY_AS_WELL, _APART = 0.85, 0.04, 0.99
_ORDINARY_SUBJECTS, _ORDINARY_IN_GREY = 0.86, 0.78
_NOT_BY_SUBJECT = 0.55
_STILL_TELLING = 0.5
"""The share of a group's evidence that what replaces it must keep. New dark images among many grey ones are dark."""
_MOST_ROWS = 1_000


def named_by_quality(claims: Sequence[Claim], survey: Survey) -> list[Claim]:
    """Name groups of images. Two groups of grey ones both become all the grey ones, which are told once."""
    if survey.images:
        claims = _blaming_the_damaged(list(in_parallel(partial(_named, survey=survey), claims)), survey)
    distinct = dict[tuple[str, bytes], Claim]()
    for claim in claims:
        distinct.setdefault((claim.topic, np.sort(claim.members).tobytes()), claim)
    return list(distinct.values())


def _blaming_the_damaged(claims: Sequence[Claim], survey: Survey) -> list[Claim]:
    """Where a whole dataset differs, the search may take the sound images for the group. Name the others instead."""
    told = list(claims)
    for claim in claims:
        if any(own is claim for own in told) and (damaged := _damaged_rest(claim, survey)):
            told = [damaged if own is claim else own for own in told if not _is_the_bulk_of(own, damaged)]
    return told


def _damaged_rest(claim: Claim, survey: Survey) -> Claim | None:
    """Claim the images outside a group of nearly all of one side, if they are plainly damaged, and more so than it."""
    if claim.kind != "quality":
        return None
    sides = map(spread_of(claim, survey.datasets).totals, (claim.contrast.a, claim.contrast.b))
    if all(count < _NEARLY_ALL * size for count, size in sides):
        return None
    others = np.setdiff1d(claim.among.numbers if claim.among else np.arange(len(survey.owners)), claim.members)
    rest = replace(claim, kind="group", members=others, by=None)
    damage = _damage(rest, survey)
    if damage < max(1, _damage(claim, survey)) or not (rest := _named(rest, survey)).by:
        return None
    return rest if _can_stand_for(rest, claim, survey, is_opposite=True) else None


def _can_stand_for(other: Claim, claim: Claim, survey: Survey, *, is_opposite: bool = False) -> bool:
    """Tell whether other members keep enough of a claim's evidence, in its direction or in the opposite one."""
    before, after = (spread_of(own, survey.datasets).evidence(claim.contrast) for own in (claim, other))
    return bool(after * np.sign(-before if is_opposite else before) >= max(UNEQUAL, _STILL_TELLING * abs(before)))


def _damage(claim: Claim, survey: Survey) -> float:
    """Say how much worse than the others a group's images measure. From 1 on, it is plain to the eye."""
    assert survey.images is not None
    own, rest, _ = _samples(claim, survey)
    if not (own.size and rest.size):
        return 0
    medians = [np.nanmedian(survey.images.properties[numbers], axis=0) for numbers in (own, rest)]
    gaps = dict(zip(PROPERTIES, medians[0] - medians[1], strict=True))
    return float(max(side * gaps[name] / unit for (name, side), unit in _DAMAGE.items()))


def _is_the_bulk_of(claim: Claim, other: Claim) -> bool:
    shared = np.isin(claim.members, other.members).sum()
    return bool(shared >= max(_NEARLY_ALL * len(claim.members), len(other.members) / 2))


def _named(claim: Claim, survey: Survey) -> Claim:
    """Turn a group into a claim about quality, if a property sets it apart and its subjects do not.

    Grapes are darker than apples, but “dark images” would be the wrong name for them.
    """
    assert survey.images is not None
    own, rest, across = _samples(claim, survey)
    if min(len(own), len(rest)) < 2:
        return claim
    vectors = [dataset.rows for dataset in survey.datasets]
    columns = dict(zip(PROPERTIES, survey.images.properties.T, strict=True))
    values = {name: (column[own], column[rest]) for name, column in columns.items()}
    likeness = _likeness(take(vectors, own), take(vectors, rest))
    if likeness >= _ORDINARY_IN_GREY and (named := _by_category(claim, survey, columns, values)):
        return named
    nearest = across[(damped(take(vectors, own)) @ damped(take(vectors, across)).T).argmax(axis=1)]
    scores = {(name, side): _separation(name, side * columns[name], own, rest, nearest) for name, side in NAMES}
    gaps = {
        name: abs(np.nanmedian(values[name][0]) - np.nanmedian(values[name][1]))
        for name, side in scores
        if scores[name, side]
    }
    if likeness < _ORDINARY_SUBJECTS:
        damage = ((key, scores[key]) for key in _GROSS if scores[key])
        scores = {key: score for key, score in damage if score >= _APART or gaps[key[0]] >= _GROSS[key]}
    least = max(_SEPARATED, max(scores.values(), default=0) - _NEARLY_AS_WELL)
    if (key := next((key for key in NAMES if scores.get(key, 0) >= least), None)) is None:
        return claim
    cause = "brightness", -key[1] * _OF_DARKNESS.get(key[0], 0)
    if scores.get(cause, 0) >= _SEPARATED and gaps["brightness"] >= _GROSS["brightness", -1]:
        key = cause
    (name, side), (topic, predicate) = key, NAMES[key]
    if key == ("sharpness", -1) and gaps[name] < _GROSS[key]:  # It may be a painter's manner.
        topic, predicate = "Softer images", "have less fine detail than the rest"
    # The sentence must be true of each member, so those that lie with the rest are let go.
    kept = claim.members[side * (columns[name][claim.members] - np.nanmedian(values[name][1])) >= gaps[name] / 3]
    return replace(claim, kind="quality", members=kept, topic=topic, predicate=predicate or _cast(values), by=name)


def named_category(name: str, value: str) -> tuple[str, str]:
    """Give the topic and the predicate for images that are in one category of a property."""
    return (
        (f"{value.title()} images", f"are in {value}") if name == "colour" else (f"{value} files", f"are {value} files")
    )


def measured_words(finding: Finding) -> list[str]:
    """Return the word for the property that a finding is named after, such as "blurry"; or none."""
    if finding.kind != "quality" or finding.by not in PROPERTIES:
        return []
    words = (topic.removesuffix(" images") for topic, _ in NAMES.values())
    return [next(filter(finding.title.startswith, words), finding.title.split()[0]).lower()]


def _samples(claim: Claim, survey: Survey) -> list[Indices]:
    """Draw the members on the side that has more of them, the images that are no members, and the other side."""
    rng, compared = np.random.default_rng(survey.settings.seed), np.isin(survey.owners, claim.contrast.datasets)
    if claim.among:
        compared &= np.isin(np.arange(len(compared)), claim.among.numbers)
    inside, in_b = np.isin(np.arange(len(compared)), claim.members), np.isin(survey.owners, claim.contrast.b)
    has_more = in_b == (spread_of(claim, survey.datasets).evidence(claim.contrast) > 0)
    sets = (np.flatnonzero(compared & side) for side in (inside & has_more, ~inside, ~has_more))
    return [numbers[sample(len(numbers), _MOST_ROWS, rng)] for numbers in sets]


def _by_category(
    claim: Claim, survey: Survey, columns: dict[str, Array], values: dict[str, tuple[Array, Array]]
) -> Claim | None:
    """Anyone can count the grey images or the PNG files, so the members become exactly those."""
    for name, categories in PROPERTIES.items():
        for code, value in enumerate(categories) if isinstance(categories, Sequence) else ():
            here, elsewhere = (np.mean(side == code) for side in values[name])
            if here < 0.95 or elsewhere > 0.35:
                continue
            holders, (topic, predicate) = np.flatnonzero(columns[name] == code), named_category(name, value)
            holders = np.intersect1d(holders, claim.among.numbers) if claim.among else holders
            members = np.append(claim.members[np.isin(claim.members, holders)], np.setdiff1d(holders, claim.members))
            named = replace(claim, kind="quality", members=members, topic=topic, predicate=predicate, by=name)
            if _can_stand_for(named, claim, survey):
                return named
    return None


def _separation(name: str, values: Array, own: Array, rest: Array, nearest: Array) -> float:
    """Return the chance that a member has a higher value than another image.

    It is 0 if the gap is too small to see, or if the `nearest` images of the other dataset share most of it: then it
    comes with the subject, as smooth apples measure less sharp than strawberries.
    """
    own, rest, nearest = (values[numbers][~np.isnan(values[numbers])] for numbers in (own, rest, nearest))
    if not (own.size and rest.size and nearest.size):
        return 0
    gap, gap_to_nearest = (np.median(own) - np.median(others) for others in (rest, nearest))
    is_real = np.greater_equal(gap, PROPERTIES[name]) and gap_to_nearest >= _NOT_BY_SUBJECT * gap
    return float(np.mean(own[:, None] > rest)) if is_real else 0


def _likeness(own: Array, rest: Array) -> float:
    """Say how near the members come to other images, once their common shift is taken off, as a share of the usual.

    It is about 1 for ordinary images that were all changed in one way, and far less for a subject of their own.
    """
    own, rest = (unit_length(rows - rows.mean(axis=0)) for rows in map(damped, (own, rest)))
    among_rest = rest @ rest.T - 2 * np.eye(len(rest))
    return float((own @ rest.T).max(axis=1).mean() / max(among_rest.max(axis=1).mean(), 1e-9))


def _cast(values: dict[str, tuple[Array, Array]]) -> str:
    warmth, tint = (np.nanmedian(values[name][0]) - np.nanmedian(values[name][1]) for name in ("warmth", "tint"))
    hue = colorsys.rgb_to_hsv(2 + warmth / 2, 2 - tint, 2 - warmth / 2)[0]
    return f"are {_HUES[round(hue * len(_HUES)) % len(_HUES)]} than the rest"
