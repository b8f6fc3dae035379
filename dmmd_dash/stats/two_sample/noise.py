"""How large MMD² is under a comparison's kernel, how large it gets by chance, and how large it must be to be seen."""

import numpy as np
from scipy.special import ndtri

from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.two_sample import grams
from dmmd_dash.stats.two_sample.permutation import Grams, relabellings, sums, unbiased_mmd2
from dmmd_dash.stats.two_sample.samples import Sample

_ROWS = 800
_SPLITS = 400
_POWER = 0.8


def distance(space: KernelSpace, x: Sample, y: Sample) -> float:
    """The unbiased MMD² under the space's kernel, leaving out pairs of rows within a unit."""
    points, unit = space.place(np.vstack([x.array[x.rows], y.array[y.rows]])), np.append(x.unit, y.unit + x.units)
    in_x = (np.arange(x.units + y.units) < x.units)[:, None]
    found = sums(Grams(lambda i, j: [space.between(points[i], points[j]).astype(float)], unit), in_x)
    return float(unbiased_mmd2(found, np.bincount(unit), in_x)[0, 0])


def noise_per_unit(space: KernelSpace, sample: Sample, rng: np.random.Generator) -> float:
    """Times (1/m + 1/n), the MMD² that two parts of this sample, of m and n units, exceed one time in twenty."""
    if sample.units < 4:
        return 0.0
    some = sample.shuffled(rng).part(0, max(40, _ROWS * sample.units // len(sample.rows)))
    kept = np.flatnonzero(np.arange(len(some.rows)) - np.searchsorted(some.unit, some.unit) < _ROWS // 20)
    points, unit = space.place(some.array[some.rows[kept]]), some.unit[kept]
    half = some.units // 2
    halves = relabellings(np.arange(some.units) < half, _SPLITS, rng)
    found = sums(grams.of_matrices(space.between(points, points).astype(float)[None], unit), halves)
    mmd2 = np.quantile(unbiased_mmd2(found, np.bincount(unit), halves), 0.95)
    return max(float(mmd2), 0) / (1 / half + 1 / (some.units - half))


def least_detectable(noise: float, alpha: float) -> float:
    """The MMD² that a test at level α finds at least four times in five.

    It assumes the least favourable case, in which all the noise lies along the difference: a χ² with one degree.
    """
    return float(noise / (ndtri(0.975) ** 2 - 1) * (ndtri(1 - alpha / 2) + ndtri(_POWER)) ** 2)
