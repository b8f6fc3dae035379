"""Claims about labels and metadata: values that make up more of some datasets than of others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from dmmd_dash.analysis.contrasts import Contrast, Plan, in_time_order
from dmmd_dash.analysis.findings.finding import LABEL, Claim
from dmmd_dash.analysis.findings.spread import Spread
from dmmd_dash.analysis.item_table import coded_labels
from dmmd_dash.analysis.sampling import independent_items
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.analysis.vectors.features import describing_columns
from dmmd_dash.data.datasets import stacked_columns
from dmmd_dash.data.tables.arrays import as_texts
from dmmd_dash.data.tables.columns import NUMBERS, Column
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.phrases import listed, threshold
from dmmd_dash.stats.proportions import design_effects, evidence, fisher_p_value
from dmmd_dash.stats.rows import Array, Indices

_NAMES_OF_PARTS = {"split", "set", "subset", "dataset", "partition", "part", "fold", "batch", "group", "folder"}
_MOST_ROWS = 100_000
_MOST_VALUES, _MOST_OF_METADATA = 8, 3
_THRESHOLDS = np.array([0.01, 0.03, 0.05, *np.linspace(0.1, 0.9, 9), 0.95, 0.97, 0.99])
_SAME_ITEMS = 0.8
_MOSTLY, _LEAST_LIFT = 0.55, 2
_LEAST_TO_LEAD, _MOST_RUNS = 10, 5
_CLEAR_LEAD = 6
"""The log-likelihood ratio for a value's being commoner where it leads than elsewhere."""


@dataclass(frozen=True)
class Attribute:
    """The items' labels, or a column of their metadata."""

    name: str
    codes: Array
    """By item number: a position in `values`, or −1 if the item has none."""
    values: Sequence[str]
    ordered: bool = False
    """If so, it holds numbers, and each code stands for those from its value up to the next."""

    def predicate(self, *codes: int) -> str:
        values = " or ".join(f"“{self.values[code]}”" for code in codes)
        return f"are labelled {values}" if self.name == LABEL else f"have {values} as {self.name}"


def classes_of(survey: Survey, column: str) -> Attribute:
    """Sort the items by their labels, or by their values in a column."""
    if column_key(column) == LABEL:
        classes, labels = coded_labels(survey.datasets)
        return Attribute(LABEL, labels, classes)
    return _by_value(stacked_columns(survey.datasets)[column_key(column)])


def attributes_of(survey: Survey) -> list[Attribute]:
    """List what is written about the items and could differ, leaving out whatever only names or dates the datasets."""
    columns = [] if survey.representation.features else describing_columns(survey.datasets, survey.settings)
    found = [classes_of(survey, LABEL), *map(_attribute, columns)]
    return [] if survey.representation.derivation else [each for each in found if _may_differ(each, survey)]


def categories_in(survey: Survey) -> list[Attribute]:
    """List the compared columns of a table that hold categories."""
    named = [own.name for own in survey.representation.features or () if own.shares is not None and not own.left_out]
    if not named or survey.representation.derivation:
        return []
    columns = stacked_columns(survey.datasets)
    return [_by_value(columns[column_key(name)]) for name in named]


def column_claims(survey: Survey, attributes: Sequence[Attribute], plan: Plan) -> list[Claim]:
    """Test every value of every attribute in every contrast, with Bonferroni's correction."""
    if not attributes:
        return []
    (numbers, clusters), claims = _tested_items(survey), list[Claim]()
    contrasts = [*plan.pairs, *plan.cuts]
    for attribute in attributes:
        factor = len(attributes) * len(contrasts) * len(attribute.values) / plan.columns_share
        table = _table(attribute, survey.owners, numbers)
        effects = np.ones(table.shape) if clusters is None else _effects(attribute, survey.owners, numbers, clusters)
        uneven = _uneven(table, effects, contrasts, survey.settings.alpha / factor, attribute.ordered)
        own = [_claim(survey, attribute, code, contrast, p_value * factor) for code, contrast, p_value in uneven]
        if attribute.name != LABEL:
            own = _succession(survey, attribute, own) or own[:_MOST_OF_METADATA]
        claims += [claim for claim in own if not any(_same_items(claim, other) for other in claims)]
    return claims


def remark_on(members: Indices, attributes: Sequence[Attribute]) -> str:
    """Name one or two labels or values that most of a group's items have, and that few others do."""
    options = []
    for attribute in (attribute for attribute in attributes if not attribute.ordered):
        own, everywhere = (
            np.bincount(codes + 1, minlength=len(attribute.values) + 1)[1:]
            for codes in (attribute.codes[members], attribute.codes)
        )
        elsewhere = (everywhere - own) / max(len(attribute.codes) - len(members), 1)
        telling = np.argsort(-own, kind="stable")
        telling = telling[(own / len(members) >= np.maximum(_LEAST_LIFT * elsewhere, _MOSTLY / 4))[telling]].tolist()
        for codes in (codes for codes in (telling[:1], telling[:2]) if own[codes].sum() >= _MOSTLY * len(members)):
            text = f"{'All' if own[codes].sum() == len(members) else 'Most'} {attribute.predicate(*codes)}."
            options.append((own[codes].sum() / (len(members) + everywhere[codes].sum()) / len(codes) ** 0.25, text))
    return max(options, default=(0, ""))[1]


def _by_value(column: Column) -> Attribute:
    encoded = column.values.dictionary_encode()
    return Attribute(column.name, encoded.indices.fill_null(-1).to_numpy(), as_texts(encoded.dictionary))


def _attribute(column: Column) -> Attribute:
    if column.type not in NUMBERS:
        return _by_value(column)
    numbers = column.numbers()
    known = numbers[~np.isnan(numbers)]
    starts = np.unique([known.min(), *np.quantile(known, _THRESHOLDS, method="higher")])
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(starts, numbers, "right") - 1)
    values = [threshold(float(start), known.max(where=known < start, initial=known.min())) for start in starts]
    return Attribute(column.name, codes, values, ordered=True)


def _may_differ(attribute: Attribute, survey: Survey) -> bool:
    present = _table(attribute, survey.owners, np.arange(len(survey.owners))) > 0
    holders = np.flatnonzero(present.any(axis=1)).tolist()
    if len(holders) < 2 or len(attribute.values) < 2:
        return False
    if present.sum(axis=0).max() > 1 or present.sum(axis=1).max() > 1:
        return True
    # Each dataset has one value, and its own. That is news of a camera, but not of a column that names the datasets.
    pairs = [(attribute.values[present[t].argmax()].casefold(), survey.datasets[t].name.casefold()) for t in holders]
    is_name = all(value in name or name in value for value, name in pairs)
    return not (is_name or column_key(attribute.name) in _NAMES_OF_PARTS)


def _table(attribute: Attribute, owners: Indices, numbers: Indices) -> Array:
    """Count some items by dataset and value."""
    numbers, shape = numbers[attribute.codes[numbers] >= 0], (owners[-1] + 1, len(attribute.values))
    return np.bincount(owners[numbers] * shape[1] + attribute.codes[numbers], minlength=np.prod(shape)).reshape(shape)


def _tested_items(survey: Survey) -> tuple[Indices, Indices | None]:
    """Pick items that are independent; or all boxes, with their images as clusters, since one of each says little."""
    if not survey.datasets[0].has_boxes:
        return independent_items(survey.sides, _MOST_ROWS, survey.settings.seed), None
    samples = [side.sample(survey.settings.seed) for side in survey.sides]
    numbers = [side.numbers[sample.rows] for side, sample in zip(survey.sides, samples, strict=True)]
    return np.concatenate(numbers), np.concatenate([own.unit * len(samples) + t for t, own in enumerate(samples)])


def _effects(attribute: Attribute, owners: Indices, numbers: Indices, clusters: Indices) -> Array:
    known = attribute.codes[numbers] >= 0
    codes, where, count = attribute.codes[numbers[known]], (clusters[known], owners[numbers[known]]), owners[-1] + 1
    if not attribute.ordered:
        return design_effects(codes, *where, (count, len(attribute.values)))
    above = ((codes >= code).astype(np.intp) for code in range(len(attribute.values)))
    return np.column_stack([design_effects(own, *where, (count, 2))[:, 1] for own in above])


def _uneven(
    table: Array, effects: Array, contrasts: Sequence[Contrast], level: float, ordered: bool
) -> Iterator[tuple[int, Contrast, float]]:
    """Yield the most uneven value, set its items aside, and repeat; or a new class would make all others rarer.

    Counts are divided by their design `effects`.
    """
    of_a, of_b = (np.array([effects[list(getattr(each, side))].max(axis=0) for each in contrasts]) for side in "ab")
    a, b = (np.array([table[list(getattr(each, side))].sum(axis=0) for each in contrasts]) for side in "ab")
    m, n, p_value = a.sum(axis=1, keepdims=True), b.sum(axis=1, keepdims=True), 0.0
    if ordered:
        a, b = m - a.cumsum(axis=1) + a, n - b.cumsum(axis=1) + b
    direction = np.sign(evidence(b, n, a, m))
    for _ in range(1 if ordered else _MOST_VALUES):
        counts = b / of_b, n / of_b, a / of_a, m / of_a
        found = evidence(*counts)
        # Of two values that mirror each other, the one that grew is the one to name.
        scores = found * direction * (1 + 1e-6 * direction)
        row, code = np.unravel_index(scores.argmax(), scores.shape)
        p_value = max(p_value, fisher_p_value(*(round(own[row, code]) for own in counts)))
        if p_value > level or scores[row, code] <= 0:
            return
        yield int(code), contrasts[row], p_value
        m, n = m - a[:, [code]], n - b[:, [code]]
        a[:, code] = b[:, code] = 0


def _claim(survey: Survey, attribute: Attribute, code: int, contrast: Contrast, p_adjusted: float) -> Claim:
    name, value, known = attribute.name, attribute.values[code], attribute.codes >= 0
    if attribute.ordered:
        above = attribute.codes >= code
        # Of the two sides of a threshold, the smaller is the one worth naming.
        inside, relation = (above, "of at least") if 2 * above.sum() <= known.sum() else (known & ~above, "below")
        topic = f"{name} {relation} {value}"
        predicate = f"have {topic}"
    else:
        inside, predicate = attribute.codes == code, attribute.predicate(code)
        topic = f"The label “{value}”" if name == LABEL else f"“{value}” as {name}"
    return Claim(
        kind="label" if name == LABEL else "metadata",
        members=np.random.default_rng(survey.settings.seed).permutation(np.flatnonzero(inside)),
        contrast=contrast,
        p_adjusted=p_adjusted,
        topic=topic,
        predicate=predicate,
        out_of=np.bincount(survey.owners[known], minlength=len(survey.datasets)),
        by=name,
        label=value if name == LABEL else None,
    )


def _succession(survey: Survey, attribute: Attribute, found: Sequence[Claim]) -> list[Claim]:
    """Make one claim of several, where over three or more dated datasets the values take turns to lead."""
    table = _table(attribute, survey.owners, np.arange(len(survey.owners)))
    dated = [t for t in in_time_order(survey.datasets) if table[t].sum() >= _LEAST_TO_LEAD]
    if attribute.ordered or not found or len(dated) < 3:
        return []

    def runs_among(datasets: Sequence[int]) -> list[tuple[int, Spread, Contrast]]:
        runs = ((code, tuple(own)) for code, own in groupby(datasets, lambda t: int(table[t].argmax())))
        return [
            (code, Spread(table[:, code], table.sum(axis=1)), Contrast(tuple(t for t in dated if t not in own), own))
            for code, own in runs
        ]

    runs = runs_among([t for _, spread, run in runs_among(dated) if spread.evidence(run) >= _CLEAR_LEAD for t in run.b])
    if not 2 <= len(runs) <= _MOST_RUNS:
        return []
    names, leaders, parts = [dataset.name for dataset in survey.datasets], np.full(len(table), -2), []
    for code, spread, run in runs:
        leaders[list(run.b)] = code
        when = f"in {names[run.b[0]]}" if len(run.b) == 1 else f"from {names[run.b[0]]} to {names[run.b[-1]]}"
        parts.append("“{}” {} ({:,} of {:,})".format(attribute.values[code], when, *spread.totals(run.b)))
    unclear = [t for t in dated if leaders[t] < 0]
    leaders[unclear] = table[unclear].argmax(axis=1)
    remark = f" In {listed([names[t] for t in unclear])}, none leads clearly." if unclear else ""
    members = np.flatnonzero(attribute.codes == leaders[survey.owners])
    claim = replace(
        found[0],
        members=np.random.default_rng(survey.settings.seed).permutation(members),
        contrast=Contrast(runs[0][2].b, runs[-1][2].b),
        topic=f"The commonest “{attribute.name}” changes",
        statement=f"{', then '.join(parts)}.{remark}",
        importance=max(spread.importance(run) for _, spread, run in runs),
    )
    return [claim]


def _same_items(claim: Claim, other: Claim) -> bool:
    both = len(np.intersect1d(claim.members, other.members, assume_unique=True))
    return both >= _SAME_ITEMS * max(len(claim.members), len(other.members))
