"""Telling a change in a table's column once, with the subgroup in which it lies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dmmd_dash.analysis.contrasts import baseline
from dmmd_dash.analysis.findings.columns import Attribute
from dmmd_dash.analysis.findings.finding import Claim, class_phrase
from dmmd_dash.analysis.findings.sentences import spread_of
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.stats.proportions import evidence
from dmmd_dash.stats.rows import Array

_CLEARER, _MARGIN = 1.3, 4
"""A subgroup's log-likelihood ratio must pass the whole's by this factor and margin. That of an even change is less."""
_FAINT, _MOSTLY = 3, 0.9


def told_by_subgroup(claims: Sequence[Claim], survey: Survey, attributes: Sequence[Attribute]) -> list[Claim]:
    """Keep the widest of nested rules, name its subgroup, and drop the groups that only show where its rows were."""

    def agreement(one: Claim, other: Claim) -> float:
        """It is positive if both rise or both fall, and 0 unless both are about all the rows of one contrast."""
        if one.contrast != other.contrast or any(own.among or own.kind != "group" for own in (one, other)):
            return 0
        return float(np.prod([spread_of(own, survey.datasets).evidence(one.contrast) for own in (one, other)]))

    def is_within(rule: Claim, other: Claim) -> bool:
        is_wider = rule.by == other.by and len(rule.members) < len(other.members)
        return is_wider and agreement(rule, other) > 0 and bool(np.isin(rule.members, other.members).all())

    widest = [own for own in claims if not (own.by and any(is_within(own, other) for other in claims))]
    told = [_with_subgroup(own, survey, attributes) for own in widest]

    def is_left_behind(group: Claim) -> bool:
        subgroups = (inside for rule, inside in told if inside is not None and agreement(rule, group) < 0)
        return any(inside[group.members].mean() >= _MOSTLY for inside in subgroups)

    return [claim for claim, _ in told if claim.by or not is_left_behind(claim)]


def _with_subgroup(claim: Claim, survey: Survey, attributes: Sequence[Attribute]) -> tuple[Claim, Array | None]:
    """If one subgroup holds a rule's change, give the counts within it and without. Also marks its rows."""
    if not (claim.by and claim.contrast.is_pair) or claim.among:
        return claim, None
    is_member, (a, b) = np.isin(np.arange(len(survey.owners)), claim.members), claim.contrast.datasets
    if b == baseline(survey.datasets, survey.settings):  # The sentence sets the other against the baseline.
        a, b = b, a
    masks = [mask for t in (b, a) for mask in (is_member & (survey.owners == t), survey.owners == t)]
    whole = np.sum(masks, axis=1)
    sign, strength, options = np.sign(overall := evidence(*whole)), abs(overall), []
    for attribute in (own for own in attributes if own.name != claim.by):
        counts = np.array([np.bincount(attribute.codes[own] + 1, minlength=len(attribute.values) + 1) for own in masks])
        within, without = counts[:, 1:], whole[:, None] - counts[:, 1:]
        is_unchanged = sign * evidence(*without) < max(_FAINT, strength / 10)
        scores = sign * evidence(*within) * is_unchanged * (within[1] <= without[1])
        if scores.size and scores.max() >= _CLEARER * strength + _MARGIN:
            best = int(scores.argmax())
            options.append((scores[best], attribute, best, within[:, best].tolist(), without[:, best].tolist()))
    if not options:
        return claim, None
    _, attribute, code, own, others = max(options, key=lambda option: option[0])
    remark = (
        f"The change is among those {class_phrase(attribute.name, attribute.values[code])}: {own[0]:,} of {own[1]:,} "
        f"in {survey.datasets[b].name}, against {own[2]:,} of {own[3]:,} in {survey.datasets[a].name}. "
        f"Among the others, it is {others[0]:,} of {others[1]:,} against {others[2]:,} of {others[3]:,}."
    )
    inside = attribute.codes == code
    members = claim.members[np.argsort(~inside[claim.members], kind="stable")]
    return replace(claim, members=members, remark=remark), inside
