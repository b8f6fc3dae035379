"""The second stage: the kernel, the candidates and their kernel means."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.items import Dataset
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.coresets.solve import Coreset, solve
from dmmd_dash.stats.kernels.gaussian import GaussianKernel, median_kernel
from dmmd_dash.stats.kernels.means import EXACT_ROWS, KernelMeans, choose_candidates, kernel_means
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.rows import Array, Indices, sample, take


@dataclass(frozen=True)
class MeanEmbeddings:
    """All that choosing exemplars needs. Row numbers count through `sources`."""

    datasets: Sequence[Dataset]
    sources: Sequence[Dataset]
    """The datasets, then the pool of candidates if there is one."""
    space: KernelSpace
    means: KernelMeans

    def thresholds(self, eps2: float, noise_aware: bool) -> Array:
        """A summary should not have to be closer to a dataset than a fresh sample of it would be."""
        noise = (1 - self.means.self_similarity) / [len(dataset.rows) for dataset in self.datasets]
        return np.maximum(eps2, noise * noise_aware)

    def points(self, stacked: Indices) -> Array:
        return self.space.place(take([source.rows for source in self.sources], stacked))

    def coreset(
        self, thresholds: Array, algorithm: str, limit: int, start: Sequence[int] = (), progress: Progress = silent
    ) -> Coreset:
        rows = [source.rows for source in self.sources]
        return solve(self.space, rows, self.means, thresholds, algorithm, start, limit, progress)


def choose_kernel(datasets: Sequence[Dataset], settings: Settings) -> GaussianKernel:
    if not isinstance(settings.kernel, str):
        return GaussianKernel(settings.kernel)
    groups = _rows_by_label(datasets, settings.seed) if settings.kernel == "label" else None
    return median_kernel([dataset.rows for dataset in datasets], settings.seed, groups)


def measure(
    datasets: Sequence[Dataset],
    pool: Dataset | None,
    kernel: GaussianKernel,
    settings: Settings,
    keep: Sequence[int] = (),
    known: KernelMeans | None = None,
    progress: Progress = silent,
) -> MeanEmbeddings:
    """`keep` are rows that must be among the candidates. With `known` means, nothing is measured again."""
    sources = [*datasets, *([pool] if pool else [])]
    rows = [source.rows for source in sources]
    space = KernelSpace(kernel, rows)
    if known is None or len(known.at_own_rows) != sum(len(dataset.rows) for dataset in datasets):
        allowed = [
            source is pool or source.name in settings.candidates or not (pool or settings.candidates)
            for source in sources
        ]
        rng = np.random.default_rng(settings.seed)
        candidates = choose_candidates([len(each) for each in rows], allowed, np.array(keep, np.intp), rng, EXACT_ROWS)
        known = kernel_means(space, rows[: len(datasets)], rows, candidates, rng, progress=progress)
    return MeanEmbeddings(datasets, sources, space, known)


def _rows_by_label(datasets: Sequence[Dataset], seed: int) -> Iterator[Array]:
    by_label, start = defaultdict(list), 0
    for dataset in datasets:
        for row, item in enumerate(dataset.items):
            if item.label is not None:
                by_label[item.label].append(start + row)
        start += len(dataset.rows)
    if not by_label:
        raise InputError(
            "Kernel scales per label need labels: put the images in <dataset>/<label>/ folders, or give labels."
        )
    rng, rows = np.random.default_rng(seed), [dataset.rows for dataset in datasets]
    return (take(rows, np.array(found)[sample(len(found), 1000, rng)]) for found in by_label.values())
