"""The kernel, the candidates, and each dataset's kernel mean embedding at them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.reference import Reference
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.coresets.solve import Coreset, solve
from dmmd_dash.stats.kernels.gaussian import GaussianKernel, median_kernel
from dmmd_dash.stats.kernels.means import EXACT_ROWS, KernelMeans, choose_candidates, kernel_means
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.rows import Array, Indices, sample, slices, take

_VERSION = 2
"""Part of the keys of remembered kernels and coresets: raise it when either would come out otherwise."""


@dataclass(frozen=True)
class MeanEmbeddings:
    """All that choosing exemplars needs. Row numbers count through `with_pool`."""

    datasets: Sequence[Dataset]
    with_pool: Sequence[Dataset]
    """The datasets, then the pool of candidates if there is one."""
    space: KernelSpace
    means: KernelMeans

    @cached_property
    def key(self) -> str:
        """For the cache: it changes with the vectors, the kernel and the candidates."""
        about = len(self.datasets), self.space.kernel.scales, self.means.self_similarity.tolist()
        return _hashed(about, [self.means.candidates, *(dataset.rows for dataset in self.with_pool)])

    def thresholds(self, eps2: float, noise_aware: bool) -> Array:
        """Return each dataset's ε². If `noise_aware`, a summary need be no closer than a fresh sample would be."""
        if not noise_aware:
            return np.full(len(self.datasets), float(eps2))
        return np.maximum(eps2, (1 - self.means.self_similarity) / [dataset.size for dataset in self.datasets])

    def points(self, stacked: Indices) -> Array:
        return self.space.place(take([dataset.rows for dataset in self.with_pool], stacked))

    def coreset(
        self, thresholds: Array, algorithm: str, limit: int, start: Sequence[int] = (), progress: Progress = silent
    ) -> Coreset:
        rows = [dataset.rows for dataset in self.with_pool]
        return solve(self.space, rows, self.means, thresholds, algorithm, start, limit, progress)

    def remembered_coreset(
        self, thresholds: Array, algorithm: str, limit: int, start: Sequence[int], cache: Cache, progress: Progress
    ) -> Coreset:
        """Return the `coreset`, from the cache if it is there."""

        def solved() -> list[Any]:
            found = self.coreset(thresholds, algorithm, limit, start, progress)
            return [found.stop, found.indices.tolist(), found.weights.tolist(), found.history.tolist()]

        stop, *lists = cache.remembered(lambda: _hashed((self.key, algorithm, limit, start), [thresholds]), solved)
        indices, weights, history = map(np.array, lists)
        return Coreset(indices, weights, history[-1], self.means.standard_error, history, stop, self.space.kernel)


def choose_kernel(datasets: Sequence[Dataset], settings: Settings, cache: Cache) -> GaussianKernel:
    if not isinstance(settings.kernel, str):
        return GaussianKernel(settings.kernel)
    rows, seed = [dataset.rows for dataset in datasets], settings.seed
    if settings.kernel == "label":
        return median_kernel(rows, seed, _rows_by_label(datasets, seed))
    return GaussianKernel(cache.remembered(lambda: _hashed(seed, rows), lambda: [*median_kernel(rows, seed).scales]))


def mean_embeddings(
    data: Inputs, reference: Reference, known: KernelMeans | None = None, progress: Progress = silent
) -> MeanEmbeddings:
    """Compute the kernel means, unless they are `known`. The reference's exemplars are always among the candidates."""
    settings, rows = reference.settings, [dataset.rows for dataset in data.with_pool]
    space = KernelSpace(reference.kernel, rows)
    if known is None:
        allowed = [
            dataset is data.pool or dataset.name in settings.candidates or not (data.pool or settings.candidates)
            for dataset in data.with_pool
        ]
        rng, keep = np.random.default_rng(settings.seed), np.array(reference.exemplar_rows(data.with_pool), np.intp)
        candidates = choose_candidates(list(map(len, rows)), allowed, keep, rng, EXACT_ROWS)
        known = kernel_means(space, rows[: len(data.datasets)], rows, candidates, rng, progress=progress)
    return MeanEmbeddings(data.datasets, data.with_pool, space, known)


def _rows_by_label(datasets: Sequence[Dataset], seed: int) -> Iterator[Array]:
    by_label = defaultdict(list)
    for row, label in enumerate(label for dataset in datasets for label in dataset.values("label")):
        if label:
            by_label[label].append(row)
    if not by_label:
        raise InputError(
            "Kernel scales per label need labels: put the images in <dataset>/<label>/ folders, or give labels."
        )
    rng, rows = np.random.default_rng(seed), [dataset.rows for dataset in datasets]
    return (take(rows, np.array(members)[sample(len(members), 1000, rng)]) for members in by_label.values())


def _hashed(about: object, arrays: Sequence[Array]) -> str:
    digest = hashlib.sha256(repr((_VERSION, about, [(array.shape, array.dtype.str) for array in arrays])).encode())
    for array in arrays:
        for part in slices(len(array), 4096):
            digest.update(np.ascontiguousarray(array[part]).data)
    return digest.hexdigest()
