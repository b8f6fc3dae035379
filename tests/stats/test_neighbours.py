import numpy as np
import pytest
from scipy.spatial import KDTree

from dmmd_dash.stats.neighbours import about_nearest, nearest_others
from tests.helpers import embeddings


def test_few_points_are_searched_exactly():
    rng = np.random.default_rng(0)
    points, queries = rng.normal(size=(300, 8)), np.arange(0, 300, 7)
    naive = np.argsort(((points[queries, None] - points) ** 2).sum(axis=2), axis=1)[:, 1:5]
    assert (np.sort(about_nearest(points, queries, 4, rng)) == np.sort(naive)).all()


def test_among_many_points_a_slightly_moved_one_is_still_found():
    rng = np.random.default_rng(0)
    points = embeddings(rng, 20_000).astype(np.float32)
    points[-1000:] = points[:1000] + 0.1 * rng.normal(size=(1000, 64))
    assert (about_nearest(points, np.arange(19_000, 20_000), 4, rng) == np.arange(1000)[:, None]).any(
        axis=1
    ).mean() >= 0.98


@pytest.mark.parametrize("size", [30, 643, 5003])
def test_the_nearest_others_equal_their_naive_twin(size):
    points = np.random.default_rng(size).normal(size=(size, 4))
    assert (nearest_others(points, 5) == KDTree(points).query(points, 6)[1][:, 1:]).all()
