"""A coreset, told in terms of the user's items."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dmmd_dash.analysis.mean_embeddings import MeanEmbeddings
from dmmd_dash.analysis.result import Criticism, DatasetSummary, Exemplar
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.phrases import listed
from dmmd_dash.progress import Progress
from dmmd_dash.stats.coresets.solve import Coreset
from dmmd_dash.stats.criticisms import CriticismScore, criticisms
from dmmd_dash.stats.packing import pack
from dmmd_dash.stats.rows import Array, locate


def describe_exemplars(
    embeddings: MeanEmbeddings, fit: Coreset, intervals: Array | None, kept: Sequence[Exemplar]
) -> list[Exemplar]:
    points = embeddings.points(fit.indices)
    fixed = np.array([exemplar.position for exemplar in kept]) if kept else None
    centres = pack(fit.weights, embeddings.space.precisely_between(points, points), fixed)
    owners, rows = locate([len(source.rows) for source in embeddings.with_pool], fit.indices)
    names = [dataset.name for dataset in embeddings.datasets]
    return [
        Exemplar(
            **vars(embeddings.with_pool[owner].item(row)),
            dataset=embeddings.with_pool[owner].name,
            row=row,
            weights=dict(zip(names, fit.weights[:, i].tolist(), strict=True)),
            intervals=None if intervals is None else dict(zip(names, map(_range, intervals[:, i]), strict=True)),
            position=(float(centres[i, 0]), float(centres[i, 1])),
            new=bool(kept) and i >= len(kept),
        )
        for i, (owner, row) in enumerate(zip(owners.tolist(), rows.tolist(), strict=True))
    ]


def describe_datasets(
    embeddings: MeanEmbeddings, fit: Coreset, thresholds: Sequence[float | None]
) -> list[DatasetSummary]:
    return [
        DatasetSummary(
            name=dataset.name,
            size=len(dataset.rows),
            period=dataset.period,
            mmd2=float(fit.mmd2[t]),
            mmd2_error=float(fit.mmd2_error[t]),
            spread=float(1 - embeddings.means.self_similarity[t]),
            eps2=thresholds[t],
            history=fit.history[:, t].tolist(),
            skipped=list(dataset.skipped),
            criticisms=[],
            outliers=[],
        )
        for t, dataset in enumerate(embeddings.datasets)
    ]


def with_criticisms(
    summaries: Sequence[DatasetSummary],
    embeddings: MeanEmbeddings,
    fit: Coreset,
    novelty: Array,
    settings: Settings,
    progress: Progress,
) -> list[DatasetSummary]:
    """Add to each dataset the items that the exemplars cover worst, and the most novel as its outliers."""
    points, rng, found = embeddings.points(fit.indices), np.random.default_rng(settings.seed), []
    ends = np.cumsum([dataset.size for dataset in embeddings.datasets])
    own_means, own_novelty = np.split(embeddings.means.at_own_rows, ends), np.split(novelty, ends)
    for t, dataset in enumerate(embeddings.datasets):
        progress("Finding what the exemplars miss", t, len(embeddings.datasets))
        scores = own_means[t], own_novelty[t]
        both = criticisms(embeddings.space, dataset.rows, *scores, points, fit.weights[t], settings.criticisms, rng)
        missed, outliers = (_criticisms(dataset, picks) for picks in both)
        found.append(replace(summaries[t], criticisms=missed, outliers=outliers))
    return found


def near_copy_warnings(datasets: Sequence[DatasetSummary]) -> list[str]:
    """Say so where near-copies leave the tests much less to go on than the sizes suggest."""
    many = [f"{each.near_copies:,} in “{each.name}”" for each in datasets if each.near_copies >= max(5, each.size / 20)]
    return [f"Near-copies count once in the tests, so some items were passed over: {listed(many)}."] if many else []


def stop_warnings(fit: Coreset, datasets: Sequence[DatasetSummary], settings: Settings) -> list[str]:
    """Say why the coreset stopped short of what was asked, and what to ask for instead."""
    count = len(fit.indices)
    if settings.exemplars is not None:
        if count == settings.exemplars:
            return []
        return [f"There are {count} exemplars, not {settings.exemplars}: no other item would improve the summary."]
    reached = [(dataset.mmd2 + 2 * dataset.mmd2_error, dataset) for dataset in datasets]
    short = [(mmd2, dataset.name) for mmd2, dataset in reached if dataset.eps2 is not None and mmd2 > dataset.eps2]
    if not short:
        return []
    worst, name = max(short)
    others = f" and {len(short) - 1} more" if len(short) > 1 else ""
    cause = f"the limit of {count} exemplars was reached" if fit.stop == "limit" else "no candidate improves it further"
    return [
        f"The summary of “{name}”{others} is less close than you asked for (ε² = {settings.eps2:g}): {cause}. "
        f"It is still valid. To be met, ε² must be at least {1.06 * worst:.2g}."
    ]


def _range(ends: Array) -> tuple[float, float] | None:
    return None if np.isnan(ends[0]) else (float(ends[0]), float(ends[1]))


def _criticisms(dataset: Dataset, critics: Sequence[CriticismScore]) -> list[Criticism]:
    return [Criticism(**vars(dataset.item(critic.row)), **vars(critic)) for critic in critics]
