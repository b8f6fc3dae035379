"""The values that most set one row of a table apart."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.result import Feature, Result
from dmmd_dash.data.items import Item


@dataclass(frozen=True)
class Trait:
    column: str
    value: str
    surprise: float = 0
    """In standard deviations from the pooled rows."""
    direction: int = 0
    """For a number: 1 if it is well above the mean, and −1 if well below."""


def traits(result: Result, item: Item) -> list[Trait]:
    """Rank a row's values: what sets the datasets apart first, then the most unusual. A vector has only metadata."""
    if result.method.features is None:
        return [Trait(result.method.columns.get(column, column), value) for column, value in item.fields.items()]
    used = [_trait(feature, item.column(feature.name)) for feature in result.method.features if not feature.left_out]
    named = {finding.by for finding in result.findings[:2]}

    def rank(trait: Trait) -> tuple[bool, float]:
        is_named = trait.column in named and trait.surprise >= 1
        return not (is_named or (trait.column, trait.value) in result.telling_values), -trait.surprise

    return sorted(used, key=rank)


def telling_columns(result: Result, finding: Finding, rows: Sequence[Item], count: int) -> dict[str, bool]:
    """Choose the columns that best show some of a finding's rows, each with whether its sentence names it."""
    surprises = defaultdict[str, float](float)
    for trait in (trait for row in rows for trait in traits(result, row)):
        surprises[trait.column] += trait.surprise
    is_named = {column: column == finding.by or _is_said(column, finding) for column in surprises}
    ranked = sorted(surprises, key=lambda column: (column != finding.by, not is_named[column], -surprises[column]))
    return {column: is_named[column] for column in ranked[:count]}


def _is_said(column: str, finding: Finding) -> bool:
    return bool(re.search(rf"” as {re.escape(column)}(?!\w)", finding.text))


def _trait(feature: Feature, value: str | None) -> Trait:
    if feature.shares is not None:
        # Capped, or one freak value would outshine all that the row has in common with those it stands for.
        share = max(feature.shares.get(value or "", 0), 0.1)
        return Trait(feature.name, value or "missing", ((1 - share) / share) ** 0.5)
    if value is None:
        return Trait(feature.name, "missing", 2)
    score = (float(value) - feature.mean) / feature.deviation
    shown = value if len(value) < 9 else f"{float(value):.5g}"
    return Trait(feature.name, shown, 1.3 * abs(score), (score > 0.5) - (score < -0.5))
