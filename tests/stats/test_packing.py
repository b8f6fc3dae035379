"""Circle packing for the bubble chart."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from dmmd_dash.stats.packing import pack, radii


@pytest.mark.parametrize(("datasets", "count"), [(1, 1), (1, 2), (1, 30), (2, 40), (12, 60), (25, 150)])
def test_bubbles_never_overlap_and_fill_their_panel(datasets, count):
    weights = np.random.default_rng(count).dirichlet(np.full(count, 0.7), datasets)
    centres = pack(weights, np.eye(count))
    sizes = radii(weights, centres)
    for panel in sizes:
        assert np.all(pdist(centres) >= (panel[:, None] + panel)[np.triu_indices(count, 1)])
    np.testing.assert_allclose(sizes**2 / weights, sizes[0, 0] ** 2 / weights[0, 0])
    box = np.prod(
        (centres + sizes.max(axis=0)[:, None]).max(axis=0) - (centres - sizes.max(axis=0)[:, None]).min(axis=0)
    )
    assert np.pi * np.sum(sizes[0] ** 2) / box > 0.17


def test_what_leans_to_one_dataset_sits_together():
    leans_late = np.arange(30) % 2
    weights = np.array([0.1 + (1 - leans_late), 0.1 + leans_late]) / 18
    x = pack(weights, np.eye(30))[:, 0]
    assert np.quantile(x[leans_late == 0], 0.9) < np.quantile(x[leans_late == 1], 0.1)


def test_fixed_bubbles_stay_while_others_join():
    weights = np.random.default_rng(0).dirichlet(np.full(30, 3), 3)
    before = pack(weights[:2, :24], np.eye(24))
    after = pack(weights, np.eye(30), before)
    assert np.array_equal(after[:24], before)
    assert radii(weights, after)[0, 0] > 0.6 * np.sqrt(weights[0, 0])
