"""Asking in words: each dataset's best matches, and whether one has more of them."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.sampling import independent_items
from dmmd_dash.analysis.words.vectors import has_all_vectors, image_vectors, text_vectors
from dmmd_dash.analysis.words.vocabulary import CAPTION, built_in
from dmmd_dash.progress import Progress
from dmmd_dash.stats.near_copies import one_of_each
from dmmd_dash.stats.rows import Array, Indices, slices

SAMPLE, _LEAST_PER_DATASET = 300, 10
_SHOWN = 16
_NEAR_RANK, _CLEAR_RANK, _CLEAR_GAP = 40, 8, 0.03
"""A text is near an image if fewer words of the vocabulary are nearer. It clearly fits with fewer still, or close
behind the nearest."""
_CUTS = 5 * 2 ** np.arange(24)


@dataclass(frozen=True)
class Answer:
    """Lists go by dataset."""

    text: str
    searched: list[int]
    """How many images were looked at."""
    matches: list[int]
    """How many of those the text clearly fits."""
    best: list[list[int]]
    """The numbers of those that it fits best, whether well or not."""
    more_in: int | None
    """The dataset with the clearest excess among the best matches. None if there was nothing to test."""
    p_value: float

    def p_adjusted(self, earlier: int) -> float:
        """Question k gets 1 / (k (k + 1)) of α. That adds up to α however many are asked, and no answer changes."""
        return min(1.0, self.p_value * (earlier + 1) * (earlier + 2))

    def confirmed(self, earlier: int, alpha: float) -> int | None:
        return self.more_in if self.p_adjusted(earlier) <= alpha else None


def sample_size(result: Result) -> int | None:
    """Return how many images of each dataset are searched; None, if all are."""
    return None if has_all_vectors(result) else max(SAMPLE // len(result.datasets), _LEAST_PER_DATASET)


def answer(result: Result, items: ItemTable, text: str, cache: Cache, progress: Progress) -> Answer:
    datasets, seed, most = range(len(result.datasets)), result.settings.seed, sample_size(result)
    sides = items.sides(result.settings.test_groups, datasets)
    tested = independent_items(sides, most or len(items), seed)
    (asked,) = text_vectors([CAPTION.format(text)], cache, progress)
    searched = tested if most else np.arange(items.starts[len(datasets)])
    numbers, scores, grades = _scored(result, items, searched, asked, cache, progress)
    order = np.lexsort((np.random.default_rng(seed).random(len(scores)), -scores, -grades))
    numbers, grades, owners = numbers[order], grades[order], items.owners(numbers[order])

    counted = np.flatnonzero(np.isin(numbers, tested))
    if items.near_copies is not None:  # What several datasets hold counts for one of them.
        counted = np.sort(counted[one_of_each(items.near_copies[numbers[counted]], np.random.default_rng(seed))])
    more_in, p_value = excess(owners[counted], int(np.count_nonzero(grades[counted])))
    return Answer(
        text,
        np.bincount(owners, minlength=len(datasets)).tolist(),
        np.bincount(owners[grades == 2], minlength=len(datasets)).tolist(),
        [numbers[owners == t][:_SHOWN].tolist() for t in datasets],
        more_in,
        p_value,
    )


def excess(owners: Indices, matches: int) -> tuple[int | None, float]:
    """Find the dataset that is most over-represented among the matches, which come first, or among the best of them.

    Each count gets Fisher's exact test, and the least p-value is multiplied by their number.
    """
    from scipy.stats import hypergeom  # Slow to import.

    present, sizes = np.unique(owners, return_counts=True)
    if len(present) < 2 or not matches:
        return None, 1.0
    cuts = np.array([*_CUTS[matches >= 1.5 * _CUTS], matches])
    counts = np.array([(owners[:cut, None] == present).sum(axis=0) for cut in cuts])
    p_values = hypergeom.sf(counts - 1, len(owners), sizes, cuts[:, None])
    return int(present[p_values.min(axis=0).argmin()]), min(1.0, float(p_values.min()) * p_values.size)


def _scored(
    result: Result, items: ItemTable, numbers: Indices, asked: Array, cache: Cache, progress: Progress
) -> tuple[Indices, Array, Array]:
    """Return the items that could be read, their similarity to the text, and a grade: 1 if near, 2 if it fits."""
    words, parts = built_in().vectors, []
    for part in slices(len(numbers), 4096):
        vectors = image_vectors(result, items, numbers[part], cache, progress)
        rows = np.reshape(list(vectors.values()), (-1, len(asked)))
        scores, rivals = rows @ asked, rows @ words.T
        ranks = (rivals > scores[:, None]).sum(axis=1)
        is_clear = (ranks < _CLEAR_RANK) | (scores > rivals.max(axis=1) - _CLEAR_GAP)
        parts.append((np.array(list(vectors), int), scores, (ranks < _NEAR_RANK) * (1 + is_clear)))
    read, scores, grades = map(np.concatenate, zip(*parts, strict=True))
    return read, scores, grades
