"""`dmmd.two_sample_test`. To add a method, write its module and name it in `METHODS`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.rows import check_whole_number, checked_alike
from dmmd_dash.stats.two_sample.adaptive import AGG, FUSE
from dmmd_dash.stats.two_sample.base import Outcome, Run
from dmmd_dash.stats.two_sample.binned import LINEAR, QUICK
from dmmd_dash.stats.two_sample.block import BLOCK
from dmmd_dash.stats.two_sample.mmd import MMD
from dmmd_dash.stats.two_sample.samples import Sample, checked_samples

METHODS = {"fuse": FUSE, "agg": AGG, "mmd": MMD, "block": BLOCK, "linear": LINEAR, "quick": QUICK}


def two_sample_test(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    method: str = "fuse",
    groups: Sequence[ArrayLike] | None = None,
    permutations: int | None = None,
    seed: int = 0,
) -> Outcome:
    """Test whether the (m, d) rows of X and the (n, d) rows of Y come from the same distribution.

    method: "fuse", "agg", "mmd", "block", "linear" or "quick".
    groups: a label per row of X, and one per row of Y. Rows that share a label (a patient, a video) move together.
    permutations: by default 999, or 1,999 for "fuse" and "agg".

    >>> rows = np.random.default_rng(0).normal(size=(100, 3))
    >>> two_sample_test(rows[:60], rows[60:] + 1).p_value
    0.0005
    """
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose one of: {', '.join(METHODS)}.")
    check_whole_number("seed", seed, 0)
    if permutations is not None:
        check_whole_number("permutations", permutations, 1)
    arrays = dict(zip("XY", checked_alike({"X": X, "Y": Y}), strict=True))
    x, y = checked_samples(arrays, groups, METHODS[method].least_units)
    return run_test(method, x, y, seed, permutations)


def run_test(
    name: str, x: Sample, y: Sample, seed: int, permutations: int | None = None, progress: Progress = silent
) -> Outcome:
    method, rows = METHODS[name], len(x.rows) + len(y.rows)
    if method.most_rows and rows > method.most_rows:
        raise InputError(
            f"{method.title} takes at most {method.most_rows:,} rows in both samples together, not {rows:,}. "
            f"The {LINEAR.title.lower()} (method 'linear') takes any number."
        )
    return method.run(Run(x, y, permutations or method.permutations, np.random.default_rng(seed), progress))
