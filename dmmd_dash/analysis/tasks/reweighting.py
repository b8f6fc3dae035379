"""Importance weights for one dataset of a finished comparison."""

import numpy as np

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.sampling import EligibleRows
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.importance import Importance, importance_weights
from dmmd_dash.stats.kernels.gaussian import GaussianKernel
from dmmd_dash.stats.kernels.space import KernelSpace

_LEAST_UNITS = 20


def reweight(result: Result, atlas: ItemTable, a: int, b: int, progress: Progress) -> Importance:
    """Weights for the items of `a` that make it resemble `b`."""
    x, y = (EligibleRows.of(atlas.sources[t], result.settings.test_groups).sample() for t in (a, b))
    if (fewest := min(x.units, y.units)) < _LEAST_UNITS:
        raise InputError(f"Weights need at least {_LEAST_UNITS} distinct items (or groups) a side, not {fewest}.")
    space = KernelSpace(GaussianKernel(result.method.kernel_scales), [x.array, y.array])
    return importance_weights(space, x, y, np.random.default_rng(result.settings.seed), progress)
