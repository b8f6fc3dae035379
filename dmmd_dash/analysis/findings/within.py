"""Telling “the class shares moved” from “the dogs look different”."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dmmd_dash.analysis.class_tests import Classes
from dmmd_dash.analysis.findings.columns import Attribute
from dmmd_dash.analysis.findings.finding import Claim
from dmmd_dash.analysis.findings.groups import Rejection, claims_of, is_known
from dmmd_dash.analysis.findings.overall import broad_claim, most_typical_items
from dmmd_dash.analysis.findings.quality import named_by_quality
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.phrases import plural_of
from dmmd_dash.stats.rows import Array

_MOSTLY = 0.75
_SUSPECT = 0.05
_EXPLAINED = {True: 0.7, False: 0.35}
"""How much of a group's excess the class shares must account for, by whether anything seems to differ within them.
Members are fitted to the excess, so shares never account for all of it."""


def told_by_class(
    claims: Sequence[Claim], survey: Survey, classes: Attribute, outcomes: Sequence[Classes], shares_are_told: bool
) -> list[Claim]:
    """Put claims about single classes in place of the `claims` about all items that they say better.

    If the change in the classes' shares is told elsewhere, claims that only repeat it are dropped.
    """
    if shares_are_told:
        claims = [claim for claim in claims if not _follows_from_shares(claim, survey, classes, outcomes)]
    of_classes = list[Claim]()
    for rejection in (rejection for outcome in outcomes for rejection in outcome.confirmed):
        of_classes += [own for own in _class_claims(survey, rejection) if not _is_told(own, of_classes, survey)]
    named = np.zeros(len(classes.codes), bool)
    for own in of_classes:
        named[own.among.numbers if own.among else []] = True
    told = {own.contrast for own in of_classes}
    kept = [
        claim
        for claim in claims
        if named[claim.members].mean() < _MOSTLY and not (claim.kind == "overall" and claim.contrast in told)
    ]
    # A change in all classes, such as blur, may be confirmed in only a few, and is not theirs for that.
    kept += [own for own in of_classes if not any(np.isin(own.members, other.members).mean() >= 0.5 for other in kept)]
    clearest = min(outcomes, key=lambda outcome: outcome.p_adjusted, default=None)
    if not kept and clearest and clearest.p_adjusted <= survey.settings.alpha:
        sides = [survey.sides[t] for t in clearest.contrast.datasets]
        members = most_typical_items(sides[0], sides[1], survey.settings.seed)
        kept.append(broad_claim(survey.datasets, members, clearest.contrast, clearest.p_adjusted))
    return kept


def _class_claims(survey: Survey, rejection: Rejection) -> Iterator[Claim]:
    among, contrast, found = rejection.among, rejection.test.contrast, list(claims_of(survey, rejection))
    assert among is not None
    yield from named_by_quality(found, survey)
    if not found:
        a, b = (survey.sides[t].among(among.numbers) for t in contrast.datasets)
        claim = broad_claim(
            survey.datasets, most_typical_items(a, b, survey.settings.seed), contrast, rejection.p_adjusted
        )
        names = " and ".join(survey.datasets[t].name for t in contrast.datasets)
        topic = f"{plural_of(survey.datasets[0].noun).capitalize()} {among.phrase} differ between {names}"
        yield replace(claim, topic=topic, among=among, out_of=among.counts(survey.owners))


def _is_told(claim: Claim, earlier: Sequence[Claim], survey: Survey) -> bool:
    alike = [other for other in earlier if other.among and claim.among and other.among.value == claim.among.value]
    return bool(alike) if claim.statement else is_known(claim, alike, survey)


def _follows_from_shares(claim: Claim, survey: Survey, classes: Attribute, outcomes: Sequence[Classes]) -> bool:
    contrast = claim.contrast
    related = [own for own in outcomes if {*own.contrast.datasets} <= {*contrast.datasets}]
    compared, in_b = np.isin(survey.owners, contrast.datasets), np.isin(survey.owners, contrast.b)
    inside = np.isin(np.arange(len(compared)), claim.members)
    # Of a class that only one side has, nothing can be said to be as before.
    was_tested = np.isin(classes.codes, [code for own in related for code in own.p_values])
    if was_tested[inside & compared].mean() < _MOSTLY:
        return False
    is_suspect = any(own.confirmed or own.combined <= _SUSPECT / len(related) for own in related)
    if claim.kind == "overall":
        return not is_suspect
    # A change within one class is plainest to that class's own test.
    sizes = np.bincount(classes.codes[inside & compared] + 1)
    if contrast.is_pair and sizes.max() >= _MOSTLY * sizes.sum() and sizes.argmax() - 1 not in related[0].promising:
        return True
    return _explained(inside[compared], in_b[compared], classes.codes[compared] + 1) >= _EXPLAINED[is_suspect]


def _explained(inside: Array, in_b: Array, codes: Array) -> float:
    """Return how much of a group's excess would remain, were it as common in each class on both sides."""
    expected = (np.bincount(codes, inside) / np.maximum(np.bincount(codes), 1))[codes]
    gap, by_shares = (values[in_b].mean() - values[~in_b].mean() for values in (inside, expected))
    return float(by_shares / gap) if gap else 0
