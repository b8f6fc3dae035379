"""Effect sizes under a comparison's kernel: MMD², its sampling noise, and the least that a test can detect."""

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
    """Return the unbiased MMD² under the space's kernel, leaving out pairs of rows within a unit."""
    points, unit = space.place(np.vstack([x.array[x.rows], y.array[y.rows]])), np.append(x.unit, y.unit + x.units)
    in_x = (np.arange(x.units + y.units) < x.units)[:, None]
    kernel_sums = sums(Grams(lambda i, j: [space.between(points[i], points[j]).astype(float)], unit), in_x)
    return float(unbiased_mmd2(kernel_sums, np.bincount(unit), in_x)[0, 0])


def noise_per_unit(space: KernelSpace, sample: Sample, rng: np.random.Generator) -> float:
    """Estimate the sampling noise of MMD² from random halves of a sample.

    Times (1/m + 1/n), it is the MMD² that two parts of the sample, of m and n units, exceed one time in twenty.
    """
    if sample.units < 4:
        return 0.0
    subsample = sample.shuffled(rng).part(0, max(40, _ROWS * sample.units // len(sample.rows)))
    kept = np.flatnonzero(
        np.arange(len(subsample.rows)) - np.searchsorted(subsample.unit, subsample.unit) < _ROWS // 20
    )
    points, unit = space.place(subsample.array[subsample.rows[kept]]), subsample.unit[kept]
    half = subsample.units // 2
    halves = relabellings(np.arange(subsample.units) < half, _SPLITS, rng)
    kernel_sums = sums(grams.of_matrices(space.between(points, points).astype(float)[None], unit), halves)
    mmd2 = np.quantile(unbiased_mmd2(kernel_sums, np.bincount(unit), halves), 0.95)
    return max(float(mmd2), 0) / (1 / half + 1 / (subsample.units - half))


def least_detectable(noise: float, alpha: float) -> float:
    """Return the MMD² that a test at level α finds with a power of at least 80%.

    It assumes the least favourable case, in which all the noise lies along the difference: a χ² with one degree.
    """
    return float(noise / (ndtri(0.975) ** 2 - 1) * (ndtri(1 - alpha / 2) + ndtri(_POWER)) ** 2)
