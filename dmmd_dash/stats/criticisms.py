"""Criticisms: the rows of a dataset that its coreset describes worst."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.stats.kernels.means import mean_at
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices, sample, slices

# Two points at least this similar are copies of one another.
_COPY = 1 - 1e-5
_SAMPLED_ROWS = 1024
_FARTHEST_ROWS = 256


@dataclass(frozen=True)
class CriticismScore:
    row: int
    witness: float
    """Positive where the dataset has more than its coreset shows."""
    nearest: int
    """The position of the most similar exemplar."""


def criticisms(
    space: KernelSpace,
    rows: Array,
    own_means: Array,
    exemplars: Array,
    weights: Array,
    count: int,
    rng: np.random.Generator,
) -> tuple[list[CriticismScore], list[CriticismScore]]:
    """Return up to `count` under-covered rows, and as many outliers.

    `own_means` is μ at each of `rows` (NaN if unknown), `exemplars` are placed points, and `weights`
    are this dataset's.
    """
    if count == 0:
        return [], []

    def compare(part: slice) -> tuple[Array, ...]:
        similarity = space.between(exemplars, space.place(rows[part]))
        return weights @ similarity, similarity.argmax(axis=0), similarity.max(axis=0)

    cover, nearest, closeness = map(np.concatenate, zip(*in_parallel(compare, slices(len(rows), 512)), strict=True))
    eligible = np.flatnonzero(closeness < _COPY)
    if eligible.size == 0:
        return [], []
    if estimated := bool(np.isnan(own_means).any()):
        # An estimated witness is too noisy to rank, so get the exact one for a shortlist.
        farthest = eligible[np.argsort(closeness[eligible])[:_FARTHEST_ROWS]]
        eligible = np.union1d(eligible[sample(len(eligible), _SAMPLED_ROWS, rng)], farthest)
    points = space.place(rows[eligible])
    witness = (mean_at(space, rows, points) if estimated else own_means[eligible]) - cover[eligible]

    def described(picks: Indices) -> list[CriticismScore]:
        return [CriticismScore(int(eligible[i]), float(witness[i]), int(nearest[eligible[i]])) for i in picks]

    own_cover = weights @ space.precisely_between(exemplars, exemplars) @ weights
    exemplar_means = float(mean_at(space, rows, exemplars) @ weights)
    covered = _under_covered(space, points, witness, cover[eligible], own_cover, exemplar_means, count)
    return described(covered), described(_outliers(space, points, witness, count))


def _under_covered(
    space: KernelSpace, points: Array, witness: Array, cover: Array, own: float, cross: float, count: int
) -> Indices:
    """The largest witness, again and again, each pick joining the coreset as in DMMD."""
    means = witness + cover
    open_ = np.ones(len(points), bool)
    picks: list[int] = []
    while len(picks) < count and open_.any():
        pick = int(np.where(open_, means - cover, -np.inf).argmax())
        picks.append(pick)
        column = space.between(points[[pick]], points)[0]
        open_ &= column < _COPY
        open_[pick] = False
        slope = means[pick] - cover[pick] - (cross - own)
        share = np.clip(slope / max(1 - 2 * cover[pick] + own, 1e-12), 0, 1)
        own = (1 - share) ** 2 * own + 2 * share * (1 - share) * cover[pick] + share**2
        cross = (1 - share) * cross + share * means[pick]
        cover = (1 - share) * cover + share * column
    return np.array(picks, np.intp)


def _outliers(space: KernelSpace, points: Array, witness: Array, count: int) -> Indices:
    """Kim et al. (2016): a large witness, and unlike the earlier picks (a pivoted Cholesky factor)."""
    size = np.abs(witness) / max(np.abs(witness).max(), 1e-12)
    novelty = np.ones(len(points))
    factor = np.zeros((count, len(points)))
    picks: list[int] = []
    while len(picks) < count and (open_ := novelty > 1e-4).any():
        pick = int(np.where(open_, size + np.log(np.maximum(novelty, 1e-12)), -np.inf).argmax())
        column = space.between(points[[pick]], points)[0]
        factor[len(picks)] = (column - factor[:, pick] @ factor) / np.sqrt(novelty[pick])
        novelty -= factor[len(picks)] ** 2
        picks.append(pick)
    return np.array(picks, np.intp)
