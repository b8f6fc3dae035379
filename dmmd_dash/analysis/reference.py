"""What stays fixed while datasets are scored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dmmd_dash.analysis.result import DatasetSummary, Exemplar, Pair, Result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.errors import InputError
from dmmd_dash.stats.kernels.gaussian import GaussianKernel


@dataclass(frozen=True)
class Reference:
    """Settings, a kernel, and any exemplars that are chosen already."""

    settings: Settings
    kernel: GaussianKernel
    exemplars: Sequence[Exemplar] = ()
    """They are kept, in their order and their places."""
    datasets: Sequence[DatasetSummary] = ()
    """Those that the exemplars cover already, and that get no more."""
    pairs: Sequence[Pair] = ()
    """Those among them that were tested, whose p-values stand."""
    least_repeated: float = 1 / 3
    """The share of a dataset from which one picture over and over is a finding."""

    @staticmethod
    def of(result: Result, settings: Settings | None = None) -> "Reference":
        """Take the kernel and the exemplars of a finished comparison, and by default its settings."""
        kernel = GaussianKernel(result.method.kernel_scales)
        is_checked = all(dataset.fingerprint for dataset in result.datasets)
        pairs = [pair for pair in result.pairs if is_checked and pair.p_value and not pair.problem]
        return Reference(settings or result.settings, kernel, result.exemplars, result.datasets, pairs)

    def without_exemplars(self) -> "Reference":
        return replace(self, exemplars=(), datasets=())

    def is_new(self, dataset: str) -> bool:
        """Whether a dataset joins others that the reference covers."""
        return bool(self.datasets) and all(covered.name != dataset for covered in self.datasets)

    def exemplar_rows(self, datasets: Sequence[Dataset]) -> list[int]:
        """Find the exemplars among the stacked rows of `datasets`, which must hold the covered ones unchanged."""
        by_name = {dataset.name: dataset for dataset in datasets}
        starts = dict(zip(by_name, np.cumsum([0, *(dataset.size for dataset in datasets)]).tolist(), strict=False))
        sizes = {dataset.name: dataset.size for dataset in self.datasets}
        for name in [*sizes, *(exemplar.dataset for exemplar in self.exemplars)]:
            if name not in by_name:
                raise InputError(
                    f"“{name}” is missing. Give the earlier comparison's datasets along with the new ones."
                )
        changed = [name for name, size in sizes.items() if size != by_name[name].size]
        changed += [own.name for own in self.datasets if own.fingerprint not in (None, by_name[own.name].fingerprint)]
        changed += [
            exemplar.dataset
            for exemplar in self.exemplars
            if exemplar.row >= (dataset := by_name[exemplar.dataset]).size
            or ((item := dataset.item(exemplar.row)).digest, item.region) != (exemplar.digest, exemplar.region)
        ]
        if changed:
            raise InputError(f"“{changed[0]}” has changed since the earlier comparison. Start a new one instead.")
        return [starts[exemplar.dataset] + exemplar.row for exemplar in self.exemplars]


def settings_for_extension(earlier: Result) -> Settings:
    """Return a comparison's settings, with the fit that it reached in place of any fixed number of exemplars."""
    if earlier.settings.exemplars is None:
        return earlier.settings
    return replace(earlier.settings, exemplars=None, eps2=max(1e-6, *(dataset.mmd2 for dataset in earlier.datasets)))
