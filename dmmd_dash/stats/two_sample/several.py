"""The k-sample test, and the HSIC test of independence."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from dmmd_dash.errors import InputError
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, as_array, check_whole_number, checked_alike, checked_rows
from dmmd_dash.stats.two_sample import grams
from dmmd_dash.stats.two_sample.base import Outcome
from dmmd_dash.stats.two_sample.permutation import pair_counts, relabellings, sums, with_ties
from dmmd_dash.stats.two_sample.samples import PooledSample, Sample, checked_labels, checked_samples

_MOST_ROWS = 12_000
_MOST_PAIRED_ROWS = 4_000


def k_sample_test(
    samples: Mapping[str, ArrayLike] | Sequence[ArrayLike],
    *,
    groups: Sequence[ArrayLike] | None = None,
    permutations: int = 999,
    seed: int = 0,
) -> Outcome:
    """Test whether any of several samples comes from another distribution than the others.

    The statistic is the mean similarity of rows within a sample less that overall, under the median-bandwidth Gaussian.

    Parameters
    ----------
    samples : sequence or mapping of array-like of shape (n_t, d)
        Two or more samples, of at most 12,000 rows in all.
    groups : sequence of array-like of shape (n_t,), optional
        A label per row for each sample. Rows that share a label move together; a group may be in one sample only.
    permutations : int, default 999
        The number of random relabellings. The smallest possible p-value is 1/(1 + permutations).
    seed : int, default 0
        The same seed and data give the same result.

    Returns
    -------
    Outcome
        The p-value, the statistic and its null distribution.

    Raises
    ------
    InputError
        If an array or option is invalid, there are fewer than 2 samples or too many rows, or a sample has fewer than 2
        rows or groups.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(90, 3))
    >>> k_sample_test([rows[:30], rows[30:60], rows[60:] + 3]).p_value
    0.001
    """
    named = samples.items() if isinstance(samples, Mapping) else enumerate(samples)
    given = {f"sample {name!r}": rows for name, rows in named}
    if len(given) < 2:
        raise InputError(f"The test needs at least 2 samples, not {len(given)}.")
    rng = _generator(permutations, seed)
    pool = PooledSample(checked_samples(dict(zip(given, checked_alike(given), strict=True)), groups), rng)
    if len(pool) > _MOST_ROWS:
        raise InputError(
            f"The k-sample test takes at most {_MOST_ROWS:,} rows in all, not {len(pool):,}. "
            "dmmd.compare tests each pair at any size."
        )
    labels = relabellings(pool.sample_of_unit.astype(np.int16), permutations, rng)
    matrices = grams.of_rows(pool.standardised(slice(None)), pool.unit, [1])
    within = np.zeros(permutations + 1)
    for members in (labels == t for t in range(len(given))):
        kernel_sums, (rows, pairs) = sums(matrices, members), pair_counts(pool.unit_sizes, members)
        within += rows / len(pool) * kernel_sums.within[0] / pairs
    statistics = with_ties(within - kernel_sums.total[0] / (len(pool) ** 2 - np.sum(pool.unit_sizes**2)), 1)
    return Outcome.of(statistics, statistics[0], pool)


def hsic_test(
    X: ArrayLike, Y: ArrayLike, *, groups: ArrayLike | None = None, permutations: int = 999, seed: int = 0
) -> Outcome:
    """Test whether paired rows are independent, by the Hilbert–Schmidt independence criterion (Gretton et al. 2008).

    Parameters
    ----------
    X, Y : array-like of shape (n,) or (n, d)
        Row i of X is paired with row i of Y, for n up to 4,000; their widths may differ. Each holds numbers, or n
        categories given as text or booleans.
    groups : array-like of shape (n,), optional
        A label per row. Whole groups move together, and Y must then be the same throughout a group.
    permutations : int, default 999
        The number of random pairings. The smallest possible p-value is 1/(1 + permutations).
    seed : int, default 0
        The same seed and data give the same result.

    Returns
    -------
    Outcome
        Its `statistic` is the biased estimate of HSIC, and its `effect` the unbiased one.

    Raises
    ------
    InputError
        If an array or option is invalid, X and Y differ in length, there are too many rows or fewer than 4 rows or
        groups, or Y varies within a group.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 100)
    >>> hsic_test(x, x**2).p_value  # Dependent, though uncorrelated.
    0.001
    """
    rng = _generator(permutations, seed)
    x, y = _variable(X, "X"), _variable(Y, "Y")
    if len(x) != len(y):
        raise InputError(f"The rows must be paired, but X has {len(x)} and Y has {len(y)}.")
    if len(x) > _MOST_PAIRED_ROWS:
        raise InputError(f"HSIC takes at most {_MOST_PAIRED_ROWS:,} rows, not {len(x):,}. Test a random sample.")
    labels = None if groups is None else [checked_labels(groups, len(x), "X")]
    (sample,) = checked_samples({"X": x}, labels, least=4)
    starts = grams.unit_starts(sample.unit)
    if (y[sample.rows] != y[sample.rows[starts]][sample.unit]).any():
        raise InputError("With groups, Y must be the same for all the rows of a group.")

    sizes = np.bincount(sample.unit)
    gram_x = np.add.reduceat(np.add.reduceat(_gram(x[sample.rows], rng), starts), starts, axis=1) / np.outer(
        sizes, sizes
    )
    gram_y = _gram(y[sample.rows[starts]], rng)
    centred = grams.doubly_centred(gram_x)
    orders = relabellings(np.arange(sample.units), permutations, rng).T
    products = in_parallel(lambda order: np.vdot(centred, gram_y.take(order, 0).take(order, 1)), orders)
    statistics = with_ties(np.fromiter(products, float) / sample.units**2, 1)
    return Outcome.of(statistics, _unbiased_hsic(gram_x, gram_y), PooledSample([sample], rng))


def _generator(permutations: int, seed: int) -> np.random.Generator:
    check_whole_number("permutations", permutations, 1)
    check_whole_number("seed", seed, 0)
    return np.random.default_rng(seed)


def _variable(values: ArrayLike, name: str) -> Array:
    """Return a variable as (n, d) numbers, or as (n,) codes of categories."""
    array = as_array(values, name)
    if array.ndim == 1 and array.dtype.kind in "USOb":
        return np.unique(array.astype(str), return_inverse=True)[1]
    return checked_rows(array[:, None] if array.ndim == 1 else array, name)


def _gram(variable: Array, rng: np.random.Generator) -> Array:
    if variable.ndim == 1:
        return (variable[:, None] == variable).astype(float)
    rows = PooledSample([Sample.of(variable)], rng).standardised(slice(None))
    return next(grams.exponential_kernels(grams.squared_distances(rows, rows), [1]))


def _unbiased_hsic(first: Array, second: Array) -> float:
    n = len(first)
    first, second = (gram - np.diag(gram.diagonal()) for gram in (first, second))
    crossed = first.sum() * second.sum() / (n - 1) - 2 * first.sum(axis=0) @ second.sum(axis=0)
    return float(np.vdot(first, second) + crossed / (n - 2)) / (n * (n - 3))
