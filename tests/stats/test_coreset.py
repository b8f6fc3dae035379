"""The public `coreset`: its guarantees, options and input checks."""

import json

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.stats.coresets.solve import ALGORITHMS
from tests.helpers import clusters, naive_kernel, naive_mmd2, real_data

each_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def assert_matches_naive_mmd2(fit, datasets, candidates=None):
    """Check a coreset's weights and reported MMD² against a naive computation."""
    candidates = (
        np.vstack([np.asarray(rows, float) for rows in datasets.values()]) if candidates is None else candidates
    )
    assert len(set(fit.indices)) == len(fit.indices)
    assert fit.weights.min() >= 0
    np.testing.assert_allclose(fit.weights.sum(axis=1), 1, atol=1e-9)
    for rows, weights, mmd2 in zip(datasets.values(), fit.weights, fit.mmd2, strict=True):
        assert mmd2 == pytest.approx(naive_mmd2(rows, candidates[fit.indices], weights, fit.kernel.scales), abs=1e-5)


@pytest.fixture(scope="module")
def usps():
    """Load the USPS digits and their reference results."""
    data = np.load(real_data("usps/usps.npz"))
    reference = json.loads(real_data("usps/reference.json").read_text())
    rows = data["images"].reshape(-1, 256) / 255
    options = {"kernel": dmmd.GaussianKernel(reference["kernel_scales"]), "candidates": rows[data["rows_candidates"]]}
    return {"a": rows[data["rows_a"]], "b": rows[data["rows_b"]]}, options | {"eps2": 0.005}, reference


def test_dmmd_repeats_the_authors_digit_coreset(usps):
    datasets, options, reference = usps
    fit = dmmd.coreset(datasets, algorithm="dmmd", start=reference["exemplars"][:1], **options)
    assert fit.indices.tolist() == reference["exemplars"]
    np.testing.assert_allclose(fit.weights, reference["weights"], atol=1e-5)
    for rows, weights, mmd2 in zip(datasets.values(), fit.weights, fit.mmd2, strict=True):
        exemplars = options["candidates"][fit.indices]
        own = np.mean([fit.kernel(part, rows).mean(axis=1).sum() for part in np.array_split(rows, 8)]) * 8 / len(rows)
        cross = fit.kernel(rows, exemplars).mean(axis=0) @ weights
        assert mmd2 == pytest.approx(own + weights @ fit.kernel(exemplars, exemplars) @ weights - 2 * cross, abs=1e-5)


def test_compact_needs_a_fifth_fewer_digits(usps):
    datasets, options, _ = usps
    fit = dmmd.coreset(datasets, **options)
    assert fit.mmd2.max() <= 0.005
    assert len(fit.indices) <= 59


@each_algorithm
@pytest.mark.parametrize("seed", range(5))
def test_weights_are_on_the_simplex_and_mmd2_is_true(algorithm, seed):
    datasets = clusters(seed)
    fit = dmmd.coreset(datasets, eps2=0.004, algorithm=algorithm, seed=seed)
    assert_matches_naive_mmd2(fit, datasets)
    assert fit.stop == "satisfied"
    assert fit.mmd2.max() <= 0.004
    assert np.diff(fit.history, axis=0).max() < 1e-6
    again = dmmd.coreset(datasets, eps2=0.004, algorithm=algorithm, seed=seed)
    assert np.array_equal(again.indices, fit.indices)
    assert np.array_equal(again.weights, fit.weights)


def test_dmmd_agrees_with_a_brute_force_search():
    datasets = clusters(1, sizes=(25, 15))
    rows = np.vstack(list(datasets.values()))
    fit = dmmd.coreset(datasets, eps2=None, max_exemplars=6, algorithm="dmmd")
    kernel = naive_kernel(rows, rows, fit.kernel.scales)
    goals = np.repeat(np.eye(2), [25, 15], axis=1) / [[25], [15]]
    mixtures, chosen = None, []

    def best_blend(mixture, goal, row):
        blends = np.eye(40)[[row]] if mixture is None else np.linspace(mixture, np.eye(40)[row], 2001)
        errors = np.sum((blends - goal) @ kernel * (blends - goal), axis=1)
        return errors.min(), blends[errors.argmin()]

    for _ in range(6):
        options = {
            row: [best_blend(mixtures and mixtures[t], goals[t], row) for t in range(2)]
            for row in range(40)
            if row not in chosen
        }
        chosen.append(min(options, key=lambda row: sum(error for error, _ in options[row])))
        mixtures = [blend for _, blend in options[chosen[-1]]]
    assert fit.indices.tolist() == chosen
    np.testing.assert_allclose(fit.weights, np.array(mixtures)[:, chosen], atol=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_compact_never_needs_more_than_dmmd_opt(seed):
    datasets = clusters(seed, sizes=(40, 25, 9), features=2 + seed)
    counts = [len(dmmd.coreset(datasets, eps2=0.01, algorithm=name).indices) for name in ("compact", "dmmd-opt")]
    assert counts[0] <= counts[1]


@each_algorithm
def test_start_rows_come_first_and_stay(algorithm):
    datasets = clusters(0)
    datasets["set0"][8] = datasets["set0"][7]
    fit = dmmd.coreset(datasets, algorithm=algorithm, start=[200, 7, 8, 3])
    assert fit.indices[:4].tolist() == [200, 7, 8, 3]
    assert_matches_naive_mmd2(fit, datasets)


@each_algorithm
def test_a_separate_pool_gives_the_exemplars(algorithm):
    *compared, pool = clusters(2, sizes=(60, 50, 200)).values()
    datasets = dict(zip("ab", compared, strict=True))
    assert_matches_naive_mmd2(dmmd.coreset(datasets, candidates=pool, algorithm=algorithm), datasets, pool)


@each_algorithm
def test_stops_at_a_number_of_exemplars(algorithm):
    fit = dmmd.coreset(clusters(0), eps2=None, max_exemplars=11, algorithm=algorithm)
    assert (len(fit.indices), fit.stop) == (11, "limit")


@each_algorithm
@pytest.mark.parametrize(
    "awkward",
    [
        pytest.param(lambda rows, t: (20 * rows).astype(np.int8), id="integers"),
        pytest.param(lambda rows, t: rows > 0, id="booleans"),
        pytest.param(lambda rows, t: (3000 * rows).astype(np.float16), id="float16"),
        pytest.param(lambda rows, t: rows + 1e9, id="huge offset"),
        pytest.param(lambda rows, t: rows + 1e3 * t, id="far apart"),
        pytest.param(lambda rows, t: rows + 1e9 * t, id="very far apart"),
        pytest.param(lambda rows, t: rows * 1e100, id="huge scale"),
        pytest.param(lambda rows, t: (rows * 1e30).astype(np.float32), id="huge float32"),
        pytest.param(lambda rows, t: rows * 1e-100, id="tiny scale"),
        pytest.param(lambda rows, t: np.vstack([rows, np.full(6, 1e30)]), id="one wild row"),
        pytest.param(lambda rows, t: rows[np.arange(100) % 3], id="heavy duplication"),
        pytest.param(
            lambda rows, t: rows[np.arange(100) % 9] + 1e-5 * rows[:1].std() * np.arange(100)[:, None], id="near copies"
        ),
        pytest.param(lambda rows, t: rows[:1], id="one row"),
        pytest.param(lambda rows, t: rows[:, :1].tolist(), id="one feature"),
    ],
)
def test_awkward_numbers_give_a_right_result(algorithm, awkward):
    datasets = {name: awkward(rows, t) for t, (name, rows) in enumerate(clusters(3, sizes=(50, 40)).items())}
    fit = dmmd.coreset(datasets, algorithm=algorithm)
    assert_matches_naive_mmd2(fit, datasets)
    assert fit.stop == "satisfied"


@each_algorithm
@pytest.mark.parametrize("features", [1, 6])
def test_an_unreachable_eps2_ends_with_a_stated_stop(algorithm, features):
    datasets = clusters(4, features=features)
    fit = dmmd.coreset(datasets, eps2=1e-9, algorithm=algorithm, max_exemplars=120)
    assert_matches_naive_mmd2(fit, datasets)
    assert (fit.stop == "satisfied") == (fit.mmd2.max() <= 1e-9)


def test_a_few_odd_rows_among_many_copies_still_give_a_kernel():
    rows = np.zeros((20_000, 2))
    rows[-1] = [3, 4]
    assert dmmd.coreset({"a": rows[-6000:]}, seed=1).kernel.scales == (25, 25)


GOOD = np.arange(12.0).reshape(4, 3)


@pytest.mark.parametrize(
    ("datasets", "options", "message"),
    [
        ({"a": GOOD, "b": np.where(GOOD == 7, np.nan, GOOD)}, {}, "Row 2 of dataset 'b' holds nan"),
        ({"a": np.where(GOOD == 3, np.inf, GOOD).astype(np.float16)}, {}, "Row 1 of dataset 'a' holds inf"),
        ({"a": GOOD, "b": GOOD[:0]}, {}, "nothing in dataset 'b'"),
        ({"a": GOOD, "b": GOOD[:, :2]}, {}, "dataset 'b' have 2 features"),
        ({"a": GOOD[0]}, {}, "shape of dataset 'a'"),
        ({"a": [[1, 2], [3]]}, {}, "differ in length"),
        ({"a": [["x"]]}, {}, "real numbers"),
        ({"a": np.ones((5, 2))}, {}, "identical"),
        ({}, {}, "at least one dataset"),
        ({"a": GOOD}, {"candidates": GOOD[:, :1]}, "candidates have 1 features"),
        ({"a": GOOD}, {"eps2": 0}, "eps2"),
        ({"a": GOOD}, {"eps2": float("nan")}, "eps2"),
        ({"a": GOOD}, {"algorithm": "best"}, "no algorithm 'best'"),
        ({"a": GOOD}, {"start": [4]}, "row 4"),
        ({"a": GOOD}, {"start": [1, 1]}, "twice"),
        ({"a": GOOD}, {"max_exemplars": 0}, "max_exemplars"),
        ({"a": GOOD}, {"seed": -1}, "seed"),
    ],
)
def test_bad_input_names_its_cause(datasets, options, message):
    with pytest.raises(dmmd.InputError, match=message):
        dmmd.coreset(datasets, **options)
