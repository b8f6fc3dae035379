"""Claims about groups of items, from the scans of the contrasts that differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dmmd_dash.analysis.contrasts import baseline
from dmmd_dash.analysis.findings.finding import Among, Claim
from dmmd_dash.analysis.findings.quality import named_by_quality
from dmmd_dash.analysis.findings.sentences import spread_of
from dmmd_dash.analysis.findings.spread import UNEQUAL
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.analysis.verdicts import ContrastTest
from dmmd_dash.phrases import threshold
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import Indices
from dmmd_dash.stats.two_sample.scan.groups import Rule, groups, members

_ALWAYS_SEARCHED, _MOST_SEARCHED = 4, 10
_MANY_ITEMS, _MOST_SEARCHED_IN_MANY = 200_000, 3
"""Each search reads every item."""
_EXPLAINS_WELL = 6
"""With a claim of this log-likelihood ratio in it, a contrast is not searched for more."""
_SAME_GROUP = 0.5
_VERSION, _MOST_REMEMBERED = 2, 20_000
"""The version is part of the key of remembered groups: raise it when the search changes."""


@dataclass(frozen=True)
class Rejection:
    """A contrast whose sides differ."""

    test: ContrastTest
    p_adjusted: float
    among: Among | None = None
    """The class that was tested, if only one."""
    p_value: float | None = None
    """The one that was adjusted, if it may not be that of the whole scan."""


def group_claims(survey: Survey, rejections: Sequence[Rejection], progress: Progress) -> list[Claim]:
    """Search the first contrasts, and then those that no group explains yet. A group is counted in every dataset."""
    claims, searched = list[Claim](), 0
    most = _MOST_SEARCHED if len(survey.owners) <= _MANY_ITEMS else _MOST_SEARCHED_IN_MANY
    for done, rejection in enumerate(rejections):
        is_due = searched < _ALWAYS_SEARCHED or rejection.test.contrast.singles_one_out
        if searched < most and (is_due or not is_explained(rejection, claims, survey, _EXPLAINS_WELL)):
            progress("Finding what changed", done, len(rejections))
            claims = claims + [claim for claim in claims_of(survey, rejection) if not is_known(claim, claims, survey)]
            searched += 1
    return named_by_quality([claim for claim in claims if not _is_the_rest(claim, claims, survey)], survey)


def _is_the_rest(claim: Claim, claims: Sequence[Claim], survey: Survey) -> bool:
    """Tell whether a group is just the ordinary majority, whose share moves only as smaller groups take room."""
    half, is_aside = len(survey.owners) / 2, np.zeros(len(survey.owners), bool)
    if claim.by or len(claim.members) <= half:
        return False
    whole = spread_of(claim, survey.datasets)
    if any(2 * count <= size for count, size in map(whole.totals, (claim.contrast.a, claim.contrast.b))):
        return False  # What most of one side lacks is not ordinary, however many have it on the other.
    for other in claims:
        is_aside[other.members] |= len(other.members) <= half
    is_aside[claim.members] = False
    left = replace(whole, sizes=np.bincount(survey.owners[~is_aside], minlength=len(whole.sizes)))
    return left.evidence(claim.contrast) * np.sign(whole.evidence(claim.contrast)) < UNEQUAL


def is_explained(rejection: Rejection, claims: Sequence[Claim], survey: Survey, evidence: float) -> bool:
    contrast = rejection.test.contrast
    return any(
        claim.contrast == contrast or abs(spread_of(claim, survey.datasets).evidence(contrast)) >= evidence
        for claim in claims
    )


class _Found(NamedTuple):
    members: Indices
    p_adjusted: float
    more_in_y: bool
    rule: Rule | None = None


def _search(survey: Survey, rejection: Rejection) -> list[_Found]:
    scan, contrast, among = rejection.test.scan(), rejection.test.contrast, rejection.among
    is_later = contrast.singles_one_out or baseline(survey.datasets, survey.settings) not in contrast.b
    factor = rejection.p_adjusted / (rejection.p_value or scan.outcome.p_value)
    # What the pooled rest has more of is a blend, and is better found from the side of the dataset that has it.
    found = groups(scan, survey.settings.alpha / factor, only_in_y=contrast.singles_one_out, y_is_later=is_later)
    everything = among.numbers if among else np.arange(len(survey.owners))
    listed = members(scan, found, everything, whole_rules=not survey.images)
    return [
        _Found(numbers, factor * group.p_value, group.more_in_y, None if survey.images else group.rule)
        for group, numbers in zip(found, listed, strict=True)
    ]


def _remembered(survey: Survey, rejection: Rejection) -> list[_Found]:
    """Search among images only if that was not done before."""
    fingerprints, contrast = [dataset.fingerprint for dataset in survey.datasets], rejection.test.contrast
    if not survey.images or not all(fingerprints) or len(survey.owners) > _MOST_REMEMBERED:
        return _search(survey, rejection)

    def search() -> list[list[Any]]:
        return [[own.members.tolist(), own.p_adjusted, bool(own.more_in_y)] for own in _search(survey, rejection)]

    among, first = rejection.among and rejection.among.numbers.tolist(), baseline(survey.datasets, survey.settings)
    about = _VERSION, fingerprints, contrast, among, first, rejection.p_adjusted, survey.settings.alpha
    found = rejection.test.remembered(lambda: repr(about), search)
    return [_Found(np.array(numbers, np.intp), *rest) for numbers, *rest in found]


def claims_of(survey: Survey, rejection: Rejection) -> Iterator[Claim]:
    """Claim the groups that made one test reject."""
    contrast, among = rejection.test.contrast, rejection.among
    predicate = "look like this" if survey.images else "are like these"
    for group in _remembered(survey, rejection):
        claim = Claim(
            kind="group",
            members=group.members,
            contrast=contrast,
            p_adjusted=group.p_adjusted,
            predicate=predicate,
            among=among,
            out_of=among.counts(survey.owners) if among else None,
        )
        if spread_of(claim, survey.datasets).evidence(contrast) * (1 if group.more_in_y else -1) >= UNEQUAL:
            yield _by_column(claim, group.rule, len(survey.owners)) if group.rule else claim


def _by_column(claim: Claim, rule: Rule, count: int) -> Claim:
    name, categories = rule.measure.name, rule.measure.categories
    if categories is None:
        values = rule.measure.read(np.arange(count))
        outside = rule.side * values[rule.side * values < rule.side * rule.value]
        what = f"{name} of {threshold(rule.value, rule.side * outside.max())} or {'more' if rule.side > 0 else 'less'}"
    else:
        value = categories[int(rule.value)]
        special = {"missing": f"no {name}", "given": f"a known {name}", "a rare value": f"a rare {name}"}
        what = special.get(value, f"{name} “{value}”")
    return replace(claim, topic=f"Rows with {what}", predicate=f"have {what}", by=name)


def is_known(claim: Claim, earlier: Sequence[Claim], survey: Survey) -> bool:
    """Tell whether most of a group is in those found before, which change in the same direction where it was found."""
    direction = spread_of(claim, survey.datasets).evidence(claim.contrast)
    alike = [
        other.members for other in earlier if spread_of(other, survey.datasets).evidence(claim.contrast) * direction > 0
    ]
    if not alike:
        return False
    covers_one = any(np.isin(numbers, claim.members).mean() >= _SAME_GROUP for numbers in alike)
    return covers_one or bool(np.isin(claim.members, np.concatenate(alike)).mean() >= _SAME_GROUP)
