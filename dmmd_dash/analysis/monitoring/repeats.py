"""One picture over and over, as from a dead camera. The tests count it once, and so cannot see it."""

from dataclasses import replace

import numpy as np

from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.phrases import counted, percent
from dmmd_dash.stats.proportions import fisher_p_value

_LEAST, _FACTOR = 10, 3
"""Bursts come by chance, so it must also outnumber the reference's largest by this factor."""


def with_repeats(analysis: Analysis) -> Analysis:
    """Add a finding if the batch repeats a picture far more often than the reference repeats any."""
    result, items = analysis.result, analysis.items
    if not result.has_images or items.near_copies is None:
        return analysis
    families, (usual, batch) = np.unique(items.near_copies, return_inverse=True)[1], result.datasets
    before, now = (np.bincount(families[items.span(t)], minlength=families.max() + 1) for t in (0, 1))
    count, known = int(now[top := now.argmax()]), int(before[top])
    if (
        count < max(_LEAST, _FACTOR * np.delete(before, top).max(), _FACTOR * known * batch.size / usual.size)
        or fisher_p_value(count, batch.size, known, usual.size) > result.settings.alpha
    ):
        return analysis
    title = f"One picture over and over in {batch.name}"
    finding = Finding(
        id=str(len(result.findings) + 1),
        kind="quality",
        a=usual.name,
        b=batch.name,
        more_in=batch.name,
        title=title,
        text=f"{title}: {count:,} of its {counted(batch.size, result.noun)} ({percent(count / batch.size)}) are "
        f"the same or nearly so, against {f'{known:,}' if known else 'none'} of the {usual.size:,} in {usual.name}.",
        p_adjusted=None,
        counts={usual.name: known, batch.name: count},
        out_of={usual.name: usual.size, batch.name: batch.size},
        change="more" if known else "new",
    )
    return replace(
        analysis,
        result=replace(result, findings=[*result.findings, finding]),
        items=replace(items, members=[*items.members, np.flatnonzero(families == top)]),
    )
