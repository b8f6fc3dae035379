"""Fair representations and their audit."""

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.stats.fairness import audit
from dmmd_dash.stats.fairness.problem import Groups


def people(count=1200, values=2):
    """Generate rows whose first two columns show the target, and whose next two show the attribute."""
    rng = np.random.default_rng(0)
    target, sensitive = rng.integers(2, size=count), rng.integers(values, size=count)
    rows = rng.normal(size=(count, 6))
    rows[:, :2] += 2 * target[:, None]
    rows[:, 2:4] += 2 * sensitive[:, None]
    return rows, np.array(["no", "yes"])[target], sensitive


@pytest.mark.parametrize(
    ("method", "criterion", "values"),
    [
        ("mmd-b-fair", "parity", 2),
        ("mmd-b-fair", "equalised-odds", 2),
        ("hsic", "parity", 4),
    ],
)
def test_the_target_stays_and_the_attribute_gets_harder_to_find(method, criterion, values):
    rows, target, sensitive = people(values=values)
    found = dmmd.fair_representation(rows, target=target, sensitive=sensitive, method=method, criterion=criterion)
    assert min(found.accuracy, np.mean(found.predict(rows) == target)) > 0.85
    assert (found.target.after, found.sensitive[0].before, found.warnings) == (1, 1, [])
    assert found.sensitive[0].after < 0.4
    assert len(found.transform(rows[:3])) == 3


@pytest.mark.parametrize("method", ["laftr", "cfair"])
def test_an_adversary_narrows_the_gap_that_a_shortcut_opens(method):
    rows, target, sensitive = people(4000)
    rows[:, 0] += 2 * sensitive
    plain, fair = (
        dmmd.fair_representation(rows[:, :2], target=target, sensitive=sensitive, method=method, weight=weight)
        for weight in (0, None)
    )
    assert fair.sensitive[0].odds_gap < 0.7 * plain.sensitive[0].odds_gap


def test_units_stray_labels_and_columns_of_objects_do_no_harm():
    rows, target, sensitive = people(600)
    rows[:, 5] *= 1e4
    target = np.r_[7, (target == "yes")[1:]]
    attributes = np.array([[f"group {group}", age] for age, group in enumerate(sensitive)], object)
    found = dmmd.fair_representation(rows, target=target, sensitive=attributes, method="cfair")
    assert min(found.accuracy, np.mean(found.predict(rows) == target), found.sensitive[0].before) > 0.8


def test_several_attributes_are_audited_and_a_related_one_is_warned_of():
    rows, target, sensitive = people(400)
    attributes = {"age": np.arange(400.0), "group": sensitive, "twin": target == "yes"}
    found = dmmd.fair_representation(rows, target=target, sensitive=attributes, method="ffvae")
    assert [attribute.name for attribute in found.sensitive if attribute.fine_tuned is not None] == list(attributes)
    assert ["twin are strongly related" in warning for warning in found.warnings] == [True]


def test_the_audit_recovers_what_hides_in_a_tiny_feature_and_invents_nothing():
    rng = np.random.default_rng(0)
    hidden, innocent = rng.integers(2, size=(2, 4000))
    features = np.column_stack([rng.normal(size=(4000, 3)), 0.01 * hidden]).astype(np.float32)
    assert audit.power(features, Groups(hidden), rng) < 0.2
    spread = audit.whitened(audit.Network([np.eye(4), np.zeros(4)]), features)(features)
    for values, (low, high) in ((hidden, (0.95, 1)), (innocent, (0, 0.2))):
        auditor = audit.fine_tuned(spread[:2000], Groups(values[:2000]), rng)
        assert low <= audit.power(auditor(spread[2000:]), Groups(values[2000:]), rng, 1) <= high


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target": np.ones(200)}, "the target is constant"),
        ({"sensitive": np.arange(200) < 3}, "two values with 15 rows"),
        ({"sensitive": np.arange(5)}, "as many values"),
        ({"target": np.r_[np.nan, np.arange(199)]}, "Row 0 has no value"),
        ({"sensitive": ["a", None] * 100}, "Row 1 has no value"),
        ({"method": "magic"}, "no method"),
        ({"weight": -1}, "from 0 up"),
        ({"weight": 1e38}, "diverged"),
    ],
)
def test_bad_input_is_refused(change, message):
    rows, target, sensitive = people(200)
    with pytest.raises(dmmd.InputError, match=message):
        dmmd.fair_representation(rows, **{"target": target, "sensitive": sensitive} | change)
