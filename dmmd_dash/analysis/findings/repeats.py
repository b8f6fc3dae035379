"""One picture over and over, as from a dead camera. The tests count it once, and so cannot see it."""

from dataclasses import replace

import numpy as np

from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.phrases import counted, percent
from dmmd_dash.stats.proportions import fisher_p_value
from dmmd_dash.stats.rows import Array

_LEAST, _FACTOR = 10, 3
"""Bursts come by chance, so it must also outnumber the other dataset's largest by this factor."""
_FEW_OTHERS = 5


def with_repeats(result: Result, items: ItemTable, least_share: float) -> tuple[Result, ItemTable]:
    """Add a finding for each dataset that repeats a picture far more often than the baseline repeats any.

    A burst below `least_share` of its dataset is left to the note on duplicates.
    """
    if not result.has_images or items.near_copies is None:
        return result, items
    families, usual = np.unique(items.near_copies, return_inverse=True)[1], result.reference
    others = [t for t in range(len(result.datasets)) if t != usual]

    def sizes(t: int) -> Array:
        return np.bincount(families[items.span(t)], minlength=families.max() + 1)

    found = []
    # Unless it was chosen as the reference, the baseline may as well be the one at fault.
    for t, against in [*((t, usual) for t in others), *((usual, t) for t in others[: not result.settings.reference])]:
        top = _outstanding(sizes(t), sizes(against), result.settings.alpha / len(others))
        if top >= 0 and sizes(t)[top] >= least_share * result.datasets[t].size:
            counts = [int(sizes(each)[top]) for each in range(len(result.datasets))]
            found.append(
                (_finding(result, counts, t, against), np.flatnonzero(families[: items.starts[len(counts)]] == top))
            )
    if not found:
        return result, items
    # A test may have told of the same images, as when black frames pass for blurry ones.
    repeated = np.concatenate([numbers for _, numbers in found])
    for finding, numbers in zip(result.findings, items.members, strict=True):
        is_repeated = np.isin(numbers, repeated)
        is_told = finding.is_drift and is_repeated.mean() > 0.5 and np.sum(~is_repeated) < _FEW_OTHERS
        if not is_told:
            found.append((finding, numbers))
    findings = [replace(finding, id=str(number)) for number, (finding, _) in enumerate(found, 1)]
    return replace(result, findings=findings), replace(items, members=[numbers for _, numbers in found])


def _outstanding(own: Array, other: Array, level: float) -> int:
    """Take the families' sizes in two datasets. Return the first one's largest, if that stands out, or else −1."""
    top, size, other_size = int(own.argmax()), int(own.sum()), int(other.sum())
    by_chance = min(_FACTOR * np.delete(other, top).max(initial=0), size / 2)  # No burst fills half a dataset.
    least = max(_LEAST, by_chance, _FACTOR * other[top] * size / other_size)
    return top if own[top] >= least and fisher_p_value(own[top], size, other[top], other_size) <= level else -1


def _finding(result: Result, counts: list[int], t: int, against: int) -> Finding:
    count, known = counts[t], counts[against]
    own, other = result.datasets[t], result.datasets[against]
    title, is_later = f"One picture over and over in {own.name}", against == result.reference
    return Finding(
        id="",
        kind="quality",
        a=other.name if is_later else own.name,
        b=own.name if is_later else other.name,
        more_in=own.name,
        title=title,
        text=f"{title}: {count:,} of its {counted(own.size, result.noun)} ({percent(count / own.size)}) are "
        f"the same or nearly so, against {f'{known:,}' if known else 'none'} of the {other.size:,} in {other.name}.",
        p_adjusted=None,
        counts=dict(zip(result.names, counts, strict=True)),
        out_of={dataset.name: dataset.size for dataset in result.datasets},
        change=("more" if known else "new") if is_later else ("less" if known else "vanished"),
    )
