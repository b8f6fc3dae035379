"""The public `dmmd.coreset` and its input checks."""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from dmmd_dash.errors import InputError
from dmmd_dash.stats.coresets.solve import Coreset, check_algorithm, solve
from dmmd_dash.stats.kernels.gaussian import GaussianKernel, median_kernel
from dmmd_dash.stats.kernels.means import EXACT_ROWS, choose_candidates, kernel_means
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.rows import Indices, check_whole_number, checked_alike


def coreset(
    datasets: Mapping[str, ArrayLike],
    *,
    eps2: float | None = 0.01,
    algorithm: str = "compact",
    kernel: GaussianKernel | None = None,
    candidates: ArrayLike | None = None,
    start: Sequence[int] | Indices = (),
    max_exemplars: int = 500,
    seed: int = 0,
) -> Coreset:
    """Choose one list of exemplars, and weights on it for each dataset, such that every MMD² ≤ `eps2`.

    This is the dependent MMD coreset of Williamson and Henderson (2021).

    Parameters
    ----------
    datasets : mapping of str to array-like of shape (n_t, d)
        The T datasets, by name. They may be memory-mapped.
    eps2 : float or None, default 0.01
        The MMD² that each dataset must reach. With None, go on until there are `max_exemplars`.
    algorithm : {"compact", "dmmd", "dmmd-opt", "protodash"}, default "compact"
        How exemplars are chosen; see `docs/methods.md`.
    kernel : GaussianKernel, optional
        By default, a median scale for all rows and one for each dataset.
    candidates : array-like of shape (U, d), optional
        The rows to choose from; by default the datasets' rows, stacked in order.
    start : sequence of int, optional
        Candidate rows that are taken first, in order, and never dropped.
    max_exemplars : int, default 500
        The most exemplars to choose, `start` included.
    seed : int, default 0
        The same seed and data give the same result.

    Returns
    -------
    Coreset
        The exemplars' row numbers, their weights and each dataset's MMD². Its `stop` says whether `eps2` was reached.

    Raises
    ------
    InputError
        If an array is empty, not finite or of another width, if an option is invalid, or if all rows are identical and
        no `kernel` is given.

    Examples
    --------
    >>> fit = coreset({"a": [[0], [0], [0], [9]], "b": [[0], [9], [9], [9]]})
    >>> fit.weights[:, fit.indices.argsort()].round(2)
    array([[0.75, 0.25],
           [0.25, 0.75]])
    """
    if not isinstance(datasets, Mapping) or not datasets:
        raise InputError('Give at least one dataset, by name: coreset({"a": rows_a, "b": rows_b}).')
    if eps2 is not None and not (isinstance(eps2, Real) and 0 < eps2 < np.inf):
        raise InputError(f"eps2 must be a positive number or None, not {eps2!r}.")
    if kernel is not None and not isinstance(kernel, GaussianKernel):
        raise InputError(f"kernel must be a GaussianKernel, not {kernel!r}.")
    check_algorithm(algorithm)
    check_whole_number("max_exemplars", max_exemplars, 1)
    check_whole_number("seed", seed, 0)

    named = {f"dataset {name!r}": rows for name, rows in datasets.items()}
    arrays = checked_alike(named if candidates is None else named | {"the candidates": candidates})
    compared = arrays[: len(named)]
    allowed = [True] * len(compared) if candidates is None else [False] * len(compared) + [True]
    sizes = [len(rows) for rows in arrays]
    offset = 0 if candidates is None else sum(sizes[:-1])
    first = offset + _checked_start(start, sum(sizes) - offset, max_exemplars)

    rng = np.random.default_rng(seed)
    space = KernelSpace(kernel or median_kernel(compared, seed), arrays)
    means = kernel_means(space, compared, arrays, choose_candidates(sizes, allowed, first, rng, EXACT_ROWS), rng)
    fit = solve(space, arrays, means, np.full(len(compared), eps2 or 0), algorithm, first.tolist(), max_exemplars)
    fit.indices[:] -= offset
    return fit


def _checked_start(start: Sequence[int] | Indices, candidates: int, limit: int) -> Indices:
    rows = np.asarray(start)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "ui"):
        raise InputError(f"start must be a list of row numbers, not {start!r}.")
    if outside := [row for row in rows.tolist() if not 0 <= row < candidates]:
        raise InputError(f"start names row {outside[0]}, but the candidates are rows 0 to {candidates - 1}.")
    if len(set(rows.tolist())) < len(rows):
        raise InputError("start names a row twice.")
    if len(rows) > limit:
        raise InputError(f"start has {len(rows)} rows, more than max_exemplars = {limit}.")
    return rows.astype(np.intp)
