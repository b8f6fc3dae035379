"""The public `dmmd.two_sample_test`. To add a method, write its module and name it in `_MODULES`."""

from collections.abc import Sequence
from importlib import import_module

import numpy as np
from numpy.typing import ArrayLike

from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.rows import Array, check_whole_number, checked_alike
from dmmd_dash.stats.two_sample.base import MetaKernels, Outcome, Related, Run, TwoSampleMethod
from dmmd_dash.stats.two_sample.samples import Sample, checked_samples

_MODULES = (
    "adaptive",
    "mmd",
    "block",
    "binned",
    "scan.test",
    "learned.kernel_tests",
    "learned.locations",
    "learned.classifier_tests",
    "learned.meta",
)
METHODS: dict[str, TwoSampleMethod] = {
    name: method for module in _MODULES for name, method in import_module(f".{module}", __package__).METHODS.items()
}


def two_sample_test(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    method: str = "fuse",
    groups: Sequence[ArrayLike] | None = None,
    permutations: int | None = None,
    training: int | None = None,
    related: Sequence[tuple[ArrayLike, ArrayLike]] | MetaKernels | None = None,
    seed: int = 0,
) -> Outcome:
    """Test whether the rows of X and the rows of Y come from the same distribution.

    Parameters
    ----------
    X : array-like of shape (m, d)
    Y : array-like of shape (n, d)
    method : str, default "fuse"
        With fixed kernels: "fuse" or "agg" (at most 12,000 rows in all), "mmd" (30,000), "quick", "linear" or "block".
        For small groups as well as broad shifts: "scan", which counts near-copies once unless `groups` are given.
        Learned: "mmd-o", "mmd-d", "mmd-l", "c2st-s", "c2st-l", "c2st-d", "me" or "scf". Meta-tests: "agt-kl",
        "meta-kl" or "meta-mkl". `docs/python-and-cli.md` says when to pick which.
    groups : pair of array-like of shapes (m,) and (n,), optional
        A label per row of X, and one per row of Y. Rows that share a label (a patient, a video) move together. A group
        may not be in both samples.
    permutations : int, optional
        The number of random relabellings: by default 999, or 1,999 for "fuse" and "agg".
    training : int, optional
        For a learned test or a meta-test, the rows (or groups) of each sample to train on; by default half.
    related : sequence of pairs of array-like of shape (n_i, d), or MetaKernels, optional
        For a meta-test, pairs of other samples; or the `kernels` of an earlier outcome.
    seed : int, default 0
        The same seed and data give the same result.

    Returns
    -------
    Outcome
        The p-value, the statistic, its null distribution and the effect size.

    Raises
    ------
    InputError
        If an array or option is invalid or does not suit the method, there are more rows than the method takes, a
        sample has fewer than 2 rows or groups (20 for learned tests and meta-tests), or training diverges.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(100, 3))
    >>> two_sample_test(rows[:60], rows[60:] + 1).p_value
    0.0005
    """
    family = find_method(method).family
    check_whole_number("seed", seed, 0)
    for name, number in (("permutations", permutations), ("training", training)):
        if number is not None:
            check_whole_number(name, number, 1)
    if (training is not None and family == "fixed") or (related is not None and family != "meta"):
        raise InputError(f"The method {method!r} has no use for {'training' if related is None else 'related'}.")
    arrays = dict(zip("XY", checked_alike({"X": X, "Y": Y}), strict=True))
    x, y = checked_samples(arrays, groups, METHODS[method].least_units)
    return run_test(method, x, y, seed, permutations, training=training, related=_checked_tasks(related, x.array))


def find_method(name: str) -> TwoSampleMethod:
    """Look a test up in `METHODS`, raising `InputError` for an unknown name."""
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose one of: {', '.join(METHODS)}.")
    return METHODS[name]


def _checked_tasks(related: Sequence[tuple[ArrayLike, ArrayLike]] | MetaKernels | None, like: Array) -> Related:
    if isinstance(related, MetaKernels) and len(related.frame.centre) != like.shape[1]:
        raise InputError(f"These kernels take rows of {len(related.frame.centre)} features, not {like.shape[1]}.")
    if related is None or isinstance(related, MetaKernels):
        return related
    if not isinstance(related, Sequence) or not all(isinstance(task, Sequence) and len(task) == 2 for task in related):
        raise InputError("related must be a list of pairs of samples: [(X1, Y1), (X2, Y2), …].")
    named = {f"related[{i}][{j}]": rows for i, task in enumerate(related) for j, rows in enumerate(task)}
    checked = checked_alike({"X": like[:1], **named})
    return lambda *_: list(zip(checked[1::2], checked[2::2], strict=True))


def run_test(
    name: str,
    x: Sample,
    y: Sample,
    seed: int,
    permutations: int | None = None,
    progress: Progress = silent,
    *,
    training: int | None = None,
    related: Related = None,
) -> Outcome:
    """Run the named test on samples that are already checked, unless they have more rows than it takes."""
    method, rows = find_method(name), len(x.rows) + len(y.rows)
    if method.is_outgrown(rows):
        raise InputError(
            f"{method.title} takes at most {method.most_rows:,} rows in both samples together, not {rows:,}. "
            "The linear-time test (method 'linear') takes any number."
        )
    rng = np.random.default_rng(seed)
    return method.run(Run(x, y, permutations or method.permutations, rng, progress, training, related))
