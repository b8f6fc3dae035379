"""All the findings of a comparison, made once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.contrasts import Contrast, Plan
from dmmd_dash.analysis.findings.columns import LABEL, Attribute, column_claims, remark_on
from dmmd_dash.analysis.findings.evidence import ranked_pairs
from dmmd_dash.analysis.findings.finding import OF_CONTENT, Claim, Finding
from dmmd_dash.analysis.findings.groups import Rejection, group_claims, is_explained
from dmmd_dash.analysis.findings.overall import MOST_OVERALL, overall_claim
from dmmd_dash.analysis.findings.sentences import ranked_findings
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.analysis.verdicts import ContrastTest
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import Indices

_EXPLAINS = 2
"""A claim with this log-likelihood ratio in a contrast is cause enough for its sides to differ."""


def rejections_of(
    result: Result, survey: Survey, plan: Plan, pair_tests: Sequence[ContrastTest], cache: Cache
) -> list[Rejection]:
    """Test the cuts, and list the contrasts that differ: cuts first, as they have the most data, then the clearest."""
    alpha, found = survey.settings.alpha, []
    for cut in plan.cuts:
        test = ContrastTest(survey, cut, alpha * plan.cuts_share, len(plan.cuts), cache)
        if test.can_reject and (p_value := test.run().p_value) <= test.level:
            found.append(Rejection(test, p_value * alpha / test.level))
    pairs = [(result.pair(*test.contrast.a, *test.contrast.b), test) for test in pair_tests]
    pairs.sort(key=lambda tested: -tested[0].mmd2 / (tested[0].noise or 1))
    return found + [Rejection(test, pair.p_adjusted or 1) for pair, test in pairs if pair.differs]


def content_claims(
    result: Result, items: ItemTable, survey: Survey, rejections: Sequence[Rejection], progress: Progress
) -> list[Claim]:
    """Account for each contrast that differs: by groups if there are any, and otherwise as a broad difference."""
    claims = group_claims(survey, rejections, progress) if survey.settings.test == "scan" else []
    most = len(claims) + MOST_OVERALL
    # A pair says more exactly than a cut where a difference lies.
    for rejection in sorted(rejections, key=lambda each: not each.test.contrast.is_pair):
        contrast = rejection.test.contrast
        if (
            len(claims) == most
            or (claims and not contrast.is_pair)
            or is_explained(rejection, claims, survey, _EXPLAINS)
        ):
            continue
        claim = overall_claim(result, items, contrast, rejection.p_adjusted)
        if not any(np.isin(claim.members, other.members).mean() > 0.5 for other in claims):
            claims.append(claim)
    return claims


def findings_of(
    of_content: Sequence[Claim], survey: Survey, attributes: Sequence[Attribute], plan: Plan
) -> tuple[list[Finding], list[Indices]]:
    """Add the claims about labels and metadata, and rank them all. Also returns each finding's members."""
    claims = column_claims(survey, attributes if plan.columns_share else [], plan)
    said_of_labels = any(claim.kind == "label" for claim in claims)
    for claim in of_content:
        if claim.kind != "overall" and not (survey.representation.features and claim.by):
            claim = replace(claim, remark=remark_on(claim.members, attributes))
        if not (said_of_labels and column_key(claim.by or "") == LABEL):  # In a table, the label is a column too.
            claims.append(claim)
    return ranked_findings(claims, survey.datasets, survey.settings)


def completed(result: Result, items: ItemTable) -> tuple[Result, ItemTable]:
    """Add a finding if datasets differ and none says so: in a result of format 1, or after a pair was tested later."""
    pair = next((pair for pair in ranked_pairs(result) if pair.differs), None)
    kinds = {*OF_CONTENT, "label"} if result.method.features else OF_CONTENT  # A table's label is compared too.
    if pair is None or any(finding.kind in kinds for finding in result.findings):
        return result, items
    contrast = Contrast((result.names.index(pair.a),), (result.names.index(pair.b),))
    claim, datasets = overall_claim(result, items, contrast, pair.p_adjusted or 1), items.datasets[: len(result.names)]
    findings, members = ranked_findings([claim], datasets, result.settings, len(result.findings) + 1)
    return replace(result, findings=result.findings + findings), replace(items, members=[*items.members, *members])
