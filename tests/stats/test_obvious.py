import numpy as np
import pytest

from dmmd_dash.stats.two_sample.obvious import obvious_p_value
from dmmd_dash.stats.two_sample.samples import Sample

DRAWS = {
    "wide": lambda rng, size: Sample.of(rng.normal(size=(size, 200))),
    "heavy tails": lambda rng, size: Sample.of(rng.standard_cauchy((size, 3))),
    "ties": lambda rng, size: Sample.of(rng.integers(2, size=(size, 2)).astype(float)),
    "groups": lambda rng, size: Sample.of(rng.normal(size=(size, 5)).repeat(4, axis=0), np.arange(4 * size) // 4),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_without_a_difference_small_p_values_are_as_rare_as_they_say(draw):
    rng = np.random.default_rng(0)
    p_values = np.array([obvious_p_value(draw(rng, 24), draw(rng, 90), rng) for _ in range(500)])
    assert all(np.mean(p_values <= level) <= level for level in (0.01, 0.1, 0.5))


def test_a_shift_along_a_faint_direction_is_obvious():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 200, 100)) + 10 * rng.normal(size=(2, 200, 1))
    y[:, 0] += 4
    assert obvious_p_value(Sample.of(x), Sample.of(y), rng) < 1e-15


def test_equal_rows_and_few_rows_show_nothing():
    rng, ones = np.random.default_rng(0), np.ones((100, 70))
    assert obvious_p_value(Sample.of(ones), Sample.of(ones), rng) == 1
    assert obvious_p_value(Sample.of(ones[:5]), Sample.of(2 * ones), rng) == 1


def test_the_order_of_a_groups_rows_is_no_difference():
    rng, groups = np.random.default_rng(0), np.arange(400) // 2
    x, y = np.sort(rng.normal(size=(2, 200, 2, 1)), axis=2)
    assert obvious_p_value(*(Sample.of(own.reshape(-1, 1), groups) for own in (x, y[:, ::-1])), rng) > 0.01
