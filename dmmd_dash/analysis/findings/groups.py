"""Claims about groups of items, from the scans of the contrasts that differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dmmd_dash.analysis.contrasts import baseline
from dmmd_dash.analysis.findings.finding import Among, Claim
from dmmd_dash.analysis.findings.quality import named_by_quality
from dmmd_dash.analysis.findings.sentences import spread_of
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.analysis.verdicts import ContrastTest
from dmmd_dash.phrases import threshold
from dmmd_dash.progress import Progress
from dmmd_dash.stats.two_sample.scan.groups import Rule, groups, members

_ALWAYS_SEARCHED, _MOST_SEARCHED = 4, 10
_MANY_ITEMS, _MOST_SEARCHED_IN_MANY = 200_000, 3
"""Each search reads every item."""
_EXPLAINS_WELL = 6
"""With a claim of this log-likelihood ratio in it, a contrast is not searched for more."""
_UNEQUAL = 2
"""The log-likelihood ratio that a group's own counts must reach. Copies are counted though not tested, and a further
group may stand out only among what the earlier ones left."""
_SAME_GROUP = 0.5


@dataclass(frozen=True)
class Rejection:
    """A contrast whose sides differ."""

    test: ContrastTest
    p_adjusted: float
    among: Among | None = None
    """The class that was tested, if only one."""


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
    return [named_by_quality(claim, survey) for claim in claims] if survey.images else claims


def is_explained(rejection: Rejection, claims: Sequence[Claim], survey: Survey, evidence: float) -> bool:
    contrast = rejection.test.contrast
    return any(
        claim.contrast == contrast or abs(spread_of(claim, survey.datasets).evidence(contrast)) >= evidence
        for claim in claims
    )


def claims_of(survey: Survey, rejection: Rejection) -> Iterator[Claim]:
    """Claim the groups that made one test reject."""
    scan, predicate = rejection.test.scan(), "look like this" if survey.images else "are like these"
    contrast, among = rejection.test.contrast, rejection.among
    is_later = contrast.singles_one_out or baseline(survey.datasets, survey.settings) not in contrast.b
    factor = rejection.p_adjusted / scan.outcome.p_value
    # What the pooled rest has more of is a blend, and is better found from the side of the dataset that has it.
    found = groups(scan, survey.settings.alpha / factor, only_in_y=contrast.singles_one_out, y_is_later=is_later)
    listed = members(
        scan, found, among.numbers if among else np.arange(len(survey.owners)), whole_rules=not survey.images
    )
    for group, numbers in zip(found, listed, strict=True):
        claim = Claim(
            kind="group",
            members=numbers,
            contrast=contrast,
            p_adjusted=factor * group.p_value,
            predicate=predicate,
            among=among,
            out_of=among.counts(survey.owners) if among else None,
        )
        if spread_of(claim, survey.datasets).evidence(contrast) * (1 if group.more_in_y else -1) >= _UNEQUAL:
            yield _by_column(claim, group.rule, len(survey.owners)) if group.rule and not survey.images else claim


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
