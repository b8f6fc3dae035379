"""Criticisms: the rows of a dataset that its coreset describes worst."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.stats.kernels.means import mean_at
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices, sample, slices

# Two points at least this similar are copies of one another.
_DUPLICATE_SIMILARITY = 1 - 1e-5
_SAMPLED_ROWS = 1024
_FARTHEST_ROWS = 256


@dataclass(frozen=True)
class CriticismScore:
    """One criticism: its row in the dataset, the witness function there, and its nearest exemplar."""

    row: int
    witness: float
    """Positive where the dataset has more than its coreset shows."""
    nearest: int
    """The position of the most similar exemplar."""


def criticisms(
    space: KernelSpace,
    rows: Array,
    own_means: Array,
    novelty: Array,
    exemplars: Array,
    weights: Array,
    count: int,
    rng: np.random.Generator,
) -> tuple[list[CriticismScore], list[CriticismScore]]:
    """Return up to `count` under-covered rows of a dataset, and as many outliers: rows of high `novelty`.

    `own_means` is μ at each of `rows` (NaN if unknown), `exemplars` are placed points, and `weights`
    are this dataset's.
    """
    if count == 0:
        return [], []

    def compare(part: slice) -> tuple[Array, ...]:
        similarity = space.between(exemplars, space.place(rows[part]))
        return weights @ similarity, similarity.argmax(axis=0), similarity.max(axis=0)

    coreset_means, nearest, nearest_similarity = map(
        np.concatenate, zip(*in_parallel(compare, slices(len(rows), 512)), strict=True)
    )
    eligible = np.flatnonzero(nearest_similarity < _DUPLICATE_SIMILARITY)
    if eligible.size == 0:
        return [], []
    if estimated := bool(np.isnan(own_means).any()):
        # An estimated witness is too noisy to rank, so get the exact one for a shortlist.
        farthest = eligible[np.argsort([nearest_similarity[eligible], -novelty[eligible]])[:, :_FARTHEST_ROWS]]
        eligible = np.union1d(eligible[sample(len(eligible), _SAMPLED_ROWS, rng)], farthest)
    points = space.place(rows[eligible])
    witness = (mean_at(space, rows, points) if estimated else own_means[eligible]) - coreset_means[eligible]

    def scores(picks: Indices) -> list[CriticismScore]:
        return [CriticismScore(int(eligible[i]), float(witness[i]), int(nearest[eligible[i]])) for i in picks]

    self_similarity = weights @ space.precisely_between(exemplars, exemplars) @ weights
    cross_similarity = float(mean_at(space, rows, exemplars) @ weights)
    under_covered = _under_covered(
        space, points, witness, coreset_means[eligible], self_similarity, cross_similarity, count
    )
    return scores(under_covered), scores(_outliers(space, points, novelty[eligible], count))


def _under_covered(
    space: KernelSpace,
    points: Array,
    witness: Array,
    coreset_means: Array,
    self_similarity: float,
    cross_similarity: float,
    count: int,
) -> Indices:
    """Greedily pick the rows of largest witness, each pick joining the coreset as in DMMD."""
    means = witness + coreset_means
    available = np.ones(len(points), bool)
    picks: list[int] = []
    while len(picks) < count and available.any():
        pick = int(np.where(available, means - coreset_means, -np.inf).argmax())
        picks.append(pick)
        column = space.between(points[[pick]], points)[0]
        available &= column < _DUPLICATE_SIMILARITY
        available[pick] = False
        slope = means[pick] - coreset_means[pick] - (cross_similarity - self_similarity)
        share = np.clip(slope / max(1 - 2 * coreset_means[pick] + self_similarity, 1e-12), 0, 1)
        self_similarity = (1 - share) ** 2 * self_similarity + 2 * share * (1 - share) * coreset_means[pick] + share**2
        cross_similarity = (1 - share) * cross_similarity + share * means[pick]
        coreset_means = (1 - share) * coreset_means + share * column
    return np.array(picks, np.intp)


def _outliers(space: KernelSpace, points: Array, novelty: Array, count: int) -> Indices:
    """Greedily pick novel rows that are unlike the earlier picks, by the regulariser of Kim et al. (2016).

    The log-determinant of the picks' kernel matrix comes from a pivoted Cholesky factor.
    """
    residual = np.ones(len(points))
    factor = np.zeros((count, len(points)))
    picks: list[int] = []
    while len(picks) < count and (available := residual > 1e-4).any():
        pick = int(np.where(available, novelty + np.log(np.maximum(residual, 1e-12)), -np.inf).argmax())
        column = space.between(points[[pick]], points)[0]
        factor[len(picks)] = (column - factor[:, pick] @ factor) / np.sqrt(residual[pick])
        residual -= factor[len(picks)] ** 2
        picks.append(pick)
    return np.array(picks, np.intp)
