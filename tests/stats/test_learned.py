"""Learned tests and meta-tests."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import dmmd_dash as dmmd
from benchmarks.generators import blobs, mixture
from dmmd_dash.stats.learning.kernels import DeepKernel
from dmmd_dash.stats.two_sample.interface import METHODS
from dmmd_dash.stats.two_sample.learned import classifier_tests, kernel_tests, locations, meta

for_all_methods = pytest.mark.parametrize(
    "method", [name for name, method in METHODS.items() if method.family != "fixed"]
)


@pytest.fixture
def brief(monkeypatch):
    """Shorten training, but keep the learning rate high enough to overfit noise."""
    short = replace(kernel_tests.DEEP[0], steps=12, rate=0.02)
    for module, name in ((kernel_tests, "DEEP"), (kernel_tests, "LINEAR"), (classifier_tests, "CLASSIFIER")):
        monkeypatch.setattr(module, name, (short, short))
    for module, name in ((locations, "SCHEDULE"), (meta, "_PER_TASK"), (classifier_tests, "_BANDWIDTHS")):
        monkeypatch.setattr(module, name, short)
    monkeypatch.setattr(locations, "_STARTS", 1)
    monkeypatch.setattr(meta, "_STEPS", 3)


def options_for(method, features=4):
    """Return the keywords that a method needs: related tasks, for a meta-test."""
    rng = np.random.default_rng(99)
    tasks = [(rng.normal(size=(40, features)), rng.normal(shift, size=(40, features))) for shift in (1, -1)]
    return {"method": method, "permutations": 99} | ({"related": tasks} if METHODS[method].family == "meta" else {})


@for_all_methods
@pytest.mark.thorough
def test_the_level_holds_also_with_groups(method, brief):
    rng, p_values = np.random.default_rng(0), []
    for seed in range(60):
        x, y = (np.repeat(rng.normal(size=(count, 4)), 2, axis=0) for count in (24, 36))
        groups = np.arange(48) // 2, 100 + np.arange(72) // 2
        p_values.append(dmmd.two_sample_test(x, y, groups=groups, seed=seed, **options_for(method)).p_value)
    assert np.mean(np.less_equal(p_values, 0.05)) <= 0.13
    assert np.mean(p_values) > 0.4


@for_all_methods
def test_a_clear_difference_is_found_on_held_out_rows_whatever_the_units(method, brief):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(120, 4)), rng.normal(1.2, size=(80, 4))
    outcome = dmmd.two_sample_test(1e6 * x + 1e9, 1e6 * y + 1e9, **options_for(method) | scaled_tasks(method))
    assert (outcome.p_value, outcome.rows_used) == (0.01, (60, 40))
    assert outcome.learned.witness[0].mean() > outcome.learned.witness[1].mean()


def scaled_tasks(method):
    """Return `options_for` the method, with the tasks scaled and shifted far from the origin."""
    tasks = options_for(method).get("related")
    return {"related": [(1e6 * x + 1e9, 1e6 * y + 1e9) for x, y in tasks]} if tasks else {}


@for_all_methods
def test_constant_rows_give_1_and_a_seed_repeats(method, brief):
    assert dmmd.two_sample_test(np.ones((30, 4)), np.ones((30, 4)), **options_for(method)).p_value == 1
    x, y = np.random.default_rng(0).normal(size=(2, 30, 4))
    first, second = (dmmd.two_sample_test(x, y, **options_for(method)) for _ in range(2))
    assert first.statistic == second.statistic


@pytest.mark.parametrize("method", ["mmd-o", "mmd-d"])
def test_blobs_defeat_the_median_but_not_a_learned_kernel(method):
    x, y = blobs(np.random.default_rng(0), 720)
    assert dmmd.two_sample_test(x, y, method=method).p_value <= 0.05 < dmmd.two_sample_test(x, y, method="mmd").p_value


@pytest.mark.parametrize(("logit", "spread", "error"), [(-30, 1, 1e-5), (30, 1, 1e-5), (0, 0.05, 1e-4)])
def test_a_coreset_sees_the_kernel_that_was_tested(logit, spread, error):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(20, 4))
    kernel = DeepKernel.around(kernel_tests.feature_network(4, rng), rows)
    kernel.settings[2] = logit
    rows *= spread
    vectors = kernel.embedded(rows)
    assert np.exp(-cdist(vectors, vectors, "sqeuclidean")) == pytest.approx(kernel(rows, rows), abs=error)


def test_tasks_too_faint_to_teach_alone_teach_together():
    rng = np.random.default_rng(0)
    related, p_values = [mixture(rng, 100, 4, 0.4) for _ in range(30)], []
    for seed in range(10):
        options = {"related": related, "training": 100, "permutations": 99, "seed": seed}
        outcome = dmmd.two_sample_test(*mixture(rng, 400, 4, 0.8), method="meta-mkl", **options)
        related, p_values = outcome.kernels, [*p_values, outcome.p_value]
    assert np.median(p_values) <= 0.02


def test_trained_kernels_are_reused_but_never_on_rows_that_they_saw(brief):
    (x, y), options = np.random.default_rng(0).normal(size=(2, 40, 4)), options_for("meta-mkl")
    first = dmmd.two_sample_test(x, y, **options)
    assert dmmd.two_sample_test(x, y, **options | {"related": first.kernels}).statistic == first.statistic
    with pytest.raises(dmmd.InputError, match="trained on some of the rows"):
        dmmd.two_sample_test(*options["related"][0], **options | {"related": first.kernels})
    leaky = dmmd.two_sample_test(x, y, **options | {"related": [(x, y)]})
    assert len(leaky.kernels.seen) == 40


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (19, {"method": "mmd-d"}, "at least 20 rows"),
        (30, {"method": "me", "training": 25}, "would have 25 and 5"),
        (30, {"method": "meta-kl"}, "needs related tasks"),
        (30, {"method": "agt-kl", "related": [np.ones((30, 2))]}, "list of pairs"),
        (30, {"method": "agt-kl", "related": [(np.ones((30, 3)),) * 2]}, "3 features"),
        (30, {"method": "mmd", "training": 10}, "no use for training"),
    ],
)
def test_bad_input_is_an_error_and_never_a_p_value(rows, options, message):
    with pytest.raises(dmmd.InputError, match=message):
        dmmd.two_sample_test(*np.random.default_rng(0).normal(size=(2, rows, 2)), **options)


def test_equal_rows_of_a_few_categories_are_no_copies(brief):
    x, y, *task = np.random.default_rng(0).integers(2, size=(4, 200, 3))
    assert dmmd.two_sample_test(x, y, method="agt-kl", related=[task]).kernels.tasks == 1


def test_training_that_diverges_is_an_error(monkeypatch):
    monkeypatch.setattr(kernel_tests, "LINEAR", [replace(schedule, rate=1e12) for schedule in kernel_tests.LINEAR])
    with pytest.raises(dmmd.InputError, match="diverged"):
        dmmd.two_sample_test(*np.random.default_rng(0).normal(size=(2, 40, 2)), method="mmd-l")
