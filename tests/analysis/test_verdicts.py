import shutil

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis import verdicts
from dmmd_dash.analysis.findings.evidence import replaced_share
from dmmd_dash.analysis.result_format import load_result
from dmmd_dash.cli import main
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.two_sample.samples import Sample
from dmmd_dash.stats.weight_tests import WeightTests
from tests.helpers import clusters, naive_kernel, write_discs

CENTRES = 3 * np.random.default_rng(0).normal(size=(6, 10))
QUICKLY = {"algorithm": "dmmd-opt", "criticisms": 0}


def classes(rng, size, odds=(1,) * 6):
    labels = rng.choice(6, size, p=np.divide(odds, sum(odds)))
    return CENTRES[labels] + rng.normal(size=(size, 10)), labels


def first_pair(datasets, **options):
    return dmmd.compare(datasets, encoder="pixels", **QUICKLY | options).to_dict()["pairs"][0]


@pytest.mark.parametrize("options", [{}, {"candidates": ["set0"]}], ids=str)
def test_a_pairs_mmd2_is_the_unbiased_one_under_the_comparisons_kernel(options):
    datasets = clusters(0)
    found = dmmd.compare(datasets, **options).to_dict()

    def similarity(a, b):
        kernel = naive_kernel(datasets[a], datasets[b], found["method"]["kernel_scales"])
        return kernel[~np.eye(len(kernel), dtype=bool)].mean() if a == b else kernel.mean()

    assert [(pair["a"], pair["b"]) for pair in found["pairs"]] == [("set0", "set1"), ("set0", "set2"), ("set1", "set2")]
    for a, b, mmd2 in ((pair["a"], pair["b"], pair["mmd2"]) for pair in found["pairs"]):
        assert mmd2 == pytest.approx(similarity(a, a) + similarity(b, b) - 2 * similarity(a, b), abs=1e-5)
    assert found["settings"]["test"] == "scan"


@pytest.mark.thorough
def test_halves_of_one_dataset_rarely_differ_and_rarely_exceed_the_stated_noise():
    rng = np.random.default_rng(0)
    pairs = [first_pair({"a": classes(rng, 90)[0], "b": classes(rng, 40)[0]}, seed=seed) for seed in range(80)]
    assert sum(pair["differs"] for pair in pairs) <= 9
    assert 1 <= sum(pair["mmd2"] > pair["noise"] for pair in pairs) <= 9
    assert not any(pair["confirmed"] for pair in pairs if not pair["differs"])


def test_a_change_of_the_stated_size_is_really_found():
    rng, found = np.random.default_rng(1), 0
    null = load_result(dmmd.compare({name: classes(rng, 150)[0] for name in "ab"}).to_dict())
    replaced = round(150 * replaced_share(null, null.pairs[0]))
    for seed in range(40):
        a, b = classes(rng, 150)[0], classes(rng, 150)[0]
        b[:replaced] = b[0]
        found += dmmd.two_sample_test(a, b, method="quick", permutations=199, seed=seed).p_value <= 0.05
    assert replaced < 40
    assert found >= 32


def test_confirmed_exemplars_come_from_the_classes_that_moved():
    rng, confirmed = np.random.default_rng(0), []
    for seed in range(8):
        drawn = {"a": classes(rng, 500), "b": classes(rng, 400, (1.8, 0.2, 1, 1, 1, 1))}
        found = dmmd.compare({name: rows for name, (rows, _) in drawn.items()}, seed=seed, **QUICKLY).to_dict()
        exemplars = [found["exemplars"][i] for i in found["pairs"][0]["confirmed"]]
        confirmed += [drawn[exemplar["dataset"]][1][exemplar["row"]] for exemplar in exemplars]
    assert len(confirmed) >= 16
    assert np.mean(np.array(confirmed) > 1) <= 0.1


def test_intervals_cover_the_weights_of_the_whole_population():
    rng = np.random.default_rng(0)
    population, _ = classes(rng, 20_000)
    space = KernelSpace(kernel := dmmd.GaussianKernel([150]), [population])
    weight_tests = WeightTests(space, space.place(CENTRES))
    contributions = weight_tests.contributions(similarities := weight_tests.similarities(population))
    truth = dmmd.coreset({"all": population[:4000]}, kernel=kernel, candidates=CENTRES, start=range(6)).weights[0]
    np.testing.assert_allclose(contributions[:4000].mean(axis=0), truth, atol=1e-4)
    samples = [rng.choice(20_000, 200) for _ in range(60)]
    low, high = np.transpose(
        [
            weight_tests.intervals(Sample.of(similarities[sample]), contributions[sample].mean(axis=0), rng)
            for sample in samples
        ],
        (2, 0, 1),
    )
    assert 0.9 <= np.mean((low <= contributions.mean(axis=0)) & (contributions.mean(axis=0) <= high)) <= 0.98


def test_plain_dmmd_gets_no_intervals():
    assert dmmd.compare(clusters(0), algorithm="dmmd").to_dict()["exemplars"][0]["intervals"] is None


def test_above_twelve_datasets_only_neighbours_the_first_and_those_asked_for_are_tested():
    rng = np.random.default_rng(0)
    found = dmmd.compare({f"w{t}": rng.normal(t, size=(25, 3)) for t in range(13)}, pairs=[("w9", "w3")], **QUICKLY)
    pairs = {(int(pair["a"][1:]), int(pair["b"][1:])): pair for pair in found.to_dict()["pairs"]}
    tested = {key for key, pair in pairs.items() if pair["p_value"]}
    assert tested == {(0, t) for t in range(1, 13)} | {(t - 1, t) for t in range(1, 13)} | {(3, 9)}
    assert len(pairs) == 78
    assert pairs[2, 11]["mmd2"] > pairs[2, 3]["mmd2"]
    assert pairs[0, 12]["differs"]
    assert pairs[0, 12]["p_adjusted"] == pytest.approx(24 * pairs[0, 12]["p_value"] / 0.8)  # Cuts get a fifth of α.


def test_copied_files_are_counted_and_take_part_once(tmp_path):
    a, b = (write_discs(tmp_path / name, {"red": 20}, seed) for seed, name in enumerate("ab"))
    clean = first_pair([a, b])
    for i in range(30):
        shutil.copy(b / "red0.png", b / f"same{i}.png")
    copied = first_pair([a, b])
    assert copied["p_value"] == clean["p_value"]
    assert copied["mmd2"] == pytest.approx(clean["mmd2"], abs=0.01)
    for i in range(3):
        shutil.copy(a / f"red{i}.png", b / f"leak{i}.png")
    found = dmmd.compare([a, b], encoder="pixels").to_dict()
    assert [dataset["copies"] for dataset in found["datasets"]] == [0, 30]
    assert (found["pairs"][0]["shared_files"], found["pairs"][0]["rows_used"]) == (3, [20, 20])
    assert first_pair({"a": a, "again": a})["problem"] == "same files"


def test_related_rows_move_together_even_if_both_datasets_hold_them():
    rng = np.random.default_rng(3)
    patients, labels = rng.normal(size=(30, 4)), {"a": np.repeat(range(18), 10), "b": np.repeat(range(12, 30), 10)}
    datasets = {name: patients[own] + 0.25 * rng.normal(size=(180, 4)) for name, own in labels.items()}
    assert first_pair(datasets)["differs"]
    grouped = first_pair(datasets, labels=labels, test_groups="label")
    assert (grouped["differs"], grouped["shared_groups"], grouped["rows_used"]) == (False, 6, [150, 150])


def test_too_little_data_says_so_and_never_passes_for_no_drift():
    comparison = dmmd.compare({"a": np.eye(4), "b": 9 + np.eye(4)})
    assert comparison.to_dict()["pairs"][0]["problem"] == "too little data"
    assert "too little data" in str(comparison)
    with pytest.raises(dmmd.InputError, match="at least 5"):
        comparison.drifted()


def test_a_repeat_remembers_its_p_values(decades, monkeypatch):
    first = first_pair(decades)
    monkeypatch.setattr(verdicts.ContrastTest, "_outcome", None)
    assert first_pair(decades) == first


def test_fail_on_drift(decades, tmp_path):
    def status(*arguments):
        return main(["compare", *map(str, arguments), "--encoder", "pixels", "--fail-on-drift"])

    like_1980s = write_discs(tmp_path / "alike", {"red": 16, "green": 10, "blue": 16}, seed=7)
    assert status(decades) == 1
    assert status(decades, "--min-effect", 1.5) == 0
    assert status(decades / "1980s", like_1980s) == 0
    assert status(decades / "1980s") == 2


def test_one_testable_pair_does_not_hide_a_dataset_that_is_too_small():
    rng = np.random.default_rng(0)
    comparison = dmmd.compare({"a": rng.normal(size=(40, 3)), "b": rng.normal(size=(40, 3)), "live": 50 + np.eye(3)})
    with pytest.raises(dmmd.InputError, match="“a” and “live”"):
        comparison.drifted()
    assert comparison.to_dict()["exemplars"][0]["intervals"]["live"] is None


def test_among_many_pairs_only_those_that_are_not_obvious_are_scanned(monkeypatch):
    rng, scanned, scan = np.random.default_rng(0), [], verdicts.ContrastTest.scan
    monkeypatch.setattr(
        verdicts.ContrastTest, "scan", lambda test, enough=0: scanned.append((enough, test)) or scan(test, enough)
    )
    datasets = {f"set{t}": rng.normal(size=(100, 8)) + 2 * max(t, 1) for t in range(5)}
    pairs = dmmd.compare(datasets, cache=False, **QUICKLY).to_dict()["pairs"]
    assert [pair["differs"] for pair in pairs] == [False] + [True] * 9
    assert [test.contrast.datasets for enough, test in scanned if enough and test.contrast.is_pair] == [(0, 1)]
