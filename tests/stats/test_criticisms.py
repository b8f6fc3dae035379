"""Criticisms: under-covered rows and outliers."""

import numpy as np
import pytest

from dmmd_dash import GaussianKernel
from dmmd_dash.stats.criticisms import criticisms
from dmmd_dash.stats.kernels.space import KernelSpace

KERNEL = GaussianKernel([4.0])


def criticise(rows, count, exact=True):
    """Return the criticisms of `rows` under a fixed coreset."""
    space = KernelSpace(KERNEL, [rows])
    means = KERNEL(rows, rows).mean(axis=0)
    known = means if exact else np.full(len(rows), np.nan)
    novelty, rng = np.linalg.norm(rows, axis=1), np.random.default_rng(0)
    found = criticisms(space, rows, known, novelty, space.place(rows[:2]), np.array([0.6, 0.4]), count, rng)
    return *found, means - [0.6, 0.4] @ KERNEL(rows[:2], rows)


def around(centres, counts):
    """Draw `counts` points around each of the `centres`."""
    return np.repeat(centres, counts, axis=0) + 0.2 * np.random.default_rng(0).normal(size=(sum(counts), 2))


@pytest.mark.parametrize("exact", [True, False], ids=["known means", "shortlist"])
def test_each_missed_group_is_named_once(exact):
    rows = around([[0, 0], [9, 0], [0, 9]], [1200, 500, 300])
    missed, _, witness = criticise(rows, 2, exact)
    assert [np.searchsorted([1200, 1700], critic.row, "right") for critic in missed] == [1, 2]
    assert [critic.witness for critic in missed] == pytest.approx([witness[critic.row] for critic in missed], abs=1e-5)
    assert missed[0].witness == pytest.approx(witness.max(), abs=1e-5 if exact else 1e-3)
    assert [critic.nearest for critic in missed] == [KERNEL(rows[[c.row]], rows[:2]).argmax() for c in missed]


def test_outliers_follow_the_determinant_rule():
    rows = np.random.default_rng(1).normal(size=(60, 2))
    _, outliers, _ = criticise(rows, 5)
    size, picks = np.linalg.norm(rows, axis=1), []
    for _ in range(5):
        options = {i: rows[[*picks, i]] for i in range(2, 60) if i not in picks}
        picks.append(max(options, key=lambda i: size[i] + np.linalg.slogdet(KERNEL(options[i], options[i]))[1]))
    assert [critic.row for critic in outliers] == picks


def test_exemplars_and_copies_are_never_criticisms():
    rows = np.array([[0.0, 0], [1, 0], [0, 0], [5, 5], [5, 5], [1, 0]])
    missed, outliers, _ = criticise(rows, 4)
    assert [critic.row for critic in missed] == [critic.row for critic in outliers] == [3]
