"""All the findings of a comparison, made once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from dmmd_dash.analysis.audit.leaks import conflict_claims, leak_claims
from dmmd_dash.analysis.audit.shortcuts import shortcut_claims
from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.class_tests import within_classes
from dmmd_dash.analysis.contrasts import Contrast, Plan
from dmmd_dash.analysis.findings.columns import Attribute, categories_in, classes_of, column_claims, remark_on
from dmmd_dash.analysis.findings.evidence import ranked_pairs
from dmmd_dash.analysis.findings.finding import LABEL, Claim
from dmmd_dash.analysis.findings.groups import Rejection, group_claims, is_explained
from dmmd_dash.analysis.findings.overall import MOST_OVERALL, overall_claim
from dmmd_dash.analysis.findings.sentences import ranked_findings
from dmmd_dash.analysis.findings.subgroups import told_by_subgroup
from dmmd_dash.analysis.findings.within import told_by_class
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Audit, Result
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.analysis.verdicts import ContrastTest
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.progress import Progress

_ALIKE = 0.85
_EXPLAINS = 2
"""A claim with this log-likelihood ratio in a contrast is cause enough for its sides to differ."""


def with_findings(
    result: Result,
    items: ItemTable,
    survey: Survey,
    attributes: Sequence[Attribute],
    plan: Plan,
    pair_tests: Sequence[ContrastTest],
    cache: Cache,
    progress: Progress,
) -> tuple[Result, ItemTable]:
    """Make every kind of claim, and rank them. Pairs get their verdicts within classes."""
    settings, labels = survey.settings, classes_of(survey, LABEL)
    rejections = _rejections(result, survey, plan, pair_tests, cache)
    of_content = _content_claims(result, items, survey, rejections, progress)
    of_columns = column_claims(survey, attributes if plan.columns_share else [], plan)
    pairs, said_of_labels = result.pairs, any(claim.kind == "label" for claim in of_columns)
    if plan.classes_share:
        classes = classes_of(survey, settings.within) if settings.within else labels
        share = plan.share_within_classes(bool(rejections or said_of_labels))
        outcomes = within_classes(survey, classes, plan.pairs, share, cache, progress)
        of_content = told_by_class(of_content, survey, classes, outcomes, bool(settings.within) or said_of_labels)
        verdicts = {
            tuple(result.names[t] for t in own.contrast.datasets): own.summary(classes.name, settings.alpha)
            for own in outcomes
            if own.p_values or settings.within
        }
        pairs = [replace(pair, within=verdicts.get((pair.a, pair.b))) for pair in pairs]
    # In a table, the label is a column too.
    of_content = [own for own in of_content if not (said_of_labels and column_key(own.by or "") == LABEL)]
    shortcuts = shortcut_claims(survey, labels, plan.shortcuts_share, cache, progress) if plan.shortcuts_share else []
    categories = categories_in(survey)
    if survey.representation.features:
        of_content = told_by_subgroup(of_content, survey, categories)
    claims = [
        *of_columns,
        *(_with_remark(own, survey, categories or attributes, shortcuts) for own in of_content),
        *leak_claims(result, items),
        *conflict_claims(result, items),
        *shortcuts,
    ]
    findings, members = ranked_findings(claims, survey.datasets, settings)
    sought = {"leak": survey.images, "conflict": survey.images and labels.values, "shortcut": plan.shortcuts_share}
    audited = [kind for kind in get_args(Audit) if sought[kind]]
    return replace(result, pairs=pairs, findings=findings, audited=audited), replace(items, members=members)


def _rejections(
    result: Result, survey: Survey, plan: Plan, pair_tests: Sequence[ContrastTest], cache: Cache
) -> list[Rejection]:
    """Test the cuts, and list the contrasts that differ: cuts first, as they have the most data, then the clearest."""
    alpha, found = survey.settings.alpha, []
    for cut in plan.cuts:
        test = ContrastTest(survey, cut, alpha * plan.cuts_share, len(plan.cuts), cache)
        if test.can_reject and (p_value := test.run().p_value) <= test.level:
            found.append(Rejection(test, p_value * alpha / test.level, p_value=p_value))
    pairs = [(result.pair(*test.contrast.a, *test.contrast.b), test) for test in pair_tests]
    pairs.sort(key=lambda tested: -tested[0].mmd2 / (tested[0].noise or 1))
    return found + [Rejection(test, pair.p_adjusted or 1, p_value=pair.p_value) for pair, test in pairs if pair.differs]


def _content_claims(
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


def _with_remark(claim: Claim, survey: Survey, attributes: Sequence[Attribute], shortcuts: Sequence[Claim]) -> Claim:
    # In a table, other columns go with any value, and that is no news.
    if claim.kind == "overall" or (survey.representation.features and claim.by):
        return claim
    if any(_parts_its_class_alike(claim, shortcut) for shortcut in shortcuts):
        return replace(claim, remark="So a model that has learned the shortcut to this label would be misled.")
    others = [own for own in attributes if not (claim.among and column_key(own.name) == column_key(claim.among.column))]
    return replace(claim, remark=remark_on(claim.members, others))


def _parts_its_class_alike(claim: Claim, shortcut: Claim) -> bool:
    """Tell whether a claim is about the images of a class that have its shortcut, or about those that lack it."""
    if not (claim.among and shortcut.among and claim.among.phrase == shortcut.among.phrase):
        return False
    agreement = np.mean(np.isin(claim.among.numbers, claim.members) == np.isin(claim.among.numbers, shortcut.members))
    return bool(max(agreement, 1 - agreement) >= _ALIKE)


def completed(result: Result, items: ItemTable) -> tuple[Result, ItemTable]:
    """Add a finding if datasets differ and none says so: in a result of format 1, or after a pair was tested later."""
    pair = next((pair for pair in ranked_pairs(result) if pair.differs and not pair.within), None)
    # A table's label is compared too.
    if pair is None or any(own.is_drift or (result.method.features and own.kind == "label") for own in result.findings):
        return result, items
    contrast = Contrast((result.names.index(pair.a),), (result.names.index(pair.b),))
    claim, datasets = overall_claim(result, items, contrast, pair.p_adjusted or 1), items.datasets[: len(result.names)]
    findings, members = ranked_findings([claim], datasets, result.settings, len(result.findings) + 1)
    return replace(result, findings=result.findings + findings), replace(items, members=[*items.members, *members])
