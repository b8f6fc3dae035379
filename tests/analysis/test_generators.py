import shutil

import numpy as np
import pytest
from prdc import compute_prdc

import dmmd_dash as dmmd
from dmmd_dash.errors import InputError
from dmmd_dash.stats.fidelity import overlap
from tests.helpers import embeddings, write_scenes


@pytest.mark.parametrize(("sizes", "shift", "spread"), [((300, 300), 0, 1), ((2500, 900), 0.3, 1), ((40, 700), 0, 0.6)])
def test_the_scores_are_those_of_prdc(sizes, shift, spread):
    rng = np.random.default_rng(0)
    real, made = rng.normal(size=(sizes[0], 12)), shift + spread * rng.normal(size=(sizes[1], 12))
    expected, found = compute_prdc(real, made, nearest_k=5), overlap(real, made)
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected)


@pytest.fixture(scope="module")
def scored():
    rng = np.random.default_rng(0)
    real = embeddings(rng, 600, {20: 150})
    datasets = {
        "real": real,
        "copier": real[rng.permutation(600)[:400]] + 0.01 * rng.normal(size=(400, 64)),
        "inventor": embeddings(rng, 400, {20: 60, 21: 160}),
        "narrow": embeddings(rng, 400),
        "good": embeddings(rng, 400, {20: 100}),
    }
    return dmmd.compare(datasets, generated=list(datasets)[1:], exemplars=5, cache=False)


def test_a_faithful_generator_comes_first_and_a_copier_has_no_rank(scored):
    found = scored.to_dict()
    ranked = [(own["name"], own["rank"]) for own in found["generators"]]
    assert (ranked[0], ranked[-1]) == (("good", 1), ("copier", None))
    fidelity = {pair["b"]: pair["fidelity"] for pair in found["pairs"] if pair["a"] == "real"}
    assert (fidelity["copier"]["copied"], fidelity["good"]["copied"]) == (1, 0)
    assert fidelity["good"] == pytest.approx(found["generators"][0]["held_out"], abs=0.2)
    assert [own["b"] for own in found["findings"] if own["kind"] == "leak"] == ["copier"]
    assert "not ranked" in str(scored)


def test_what_is_invented_and_what_is_never_made_are_shown(scored):
    by_name = {own.name: own for own in scored.result.generators}
    assert min(by_name["inventor"].invented) >= 400 - 160
    assert min(by_name["narrow"].missed) >= 600 - 150
    assert by_name["good"].invented == by_name["good"].missed == by_name["narrow"].invented == []


def test_copied_images_are_counted(tmp_path):
    write_scenes(tmp_path / "in/real", 40, 0)
    write_scenes(tmp_path / "in/made", 30, 1)
    for i in range(10):
        shutil.copy(tmp_path / f"in/real/0-{i}.jpg", tmp_path / "in/made")
    (pair,) = dmmd.compare(tmp_path / "in", generated="made", encoder="pixels", exemplars=3).to_dict()["pairs"]
    assert pair["fidelity"]["copied"] == 0.25


@pytest.mark.parametrize(
    ("generated", "message"), [(["x"], "“x”"), (["a", "b", "few"], "real"), (["few"], "at least 12")]
)
def test_generators_that_cannot_be_scored_are_refused(generated, message):
    rows = np.random.default_rng(0).normal(size=(85, 3))
    with pytest.raises(InputError, match=message):
        dmmd.compare({"a": rows[:40], "b": rows[40:80], "few": rows[80:]}, generated=generated)
