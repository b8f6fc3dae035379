import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import dmmd_dash as dmmd
from dmmd_dash.analysis.result_format import dump_result, load_result
from dmmd_dash.analysis.vectors.embedding import choose_encoding
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.services.reading import Reader
from tests.helpers import as_stored, clusters, naive_mmd2, write_discs


def compare(datasets, **options):
    return dmmd.compare(datasets, encoder="pixels", **options).to_dict()


def weight_of(colour, dataset, found):
    return sum(exemplar["weights"][dataset] for exemplar in found["exemplars"] if colour in exemplar["path"])


def test_weights_follow_what_is_in_each_folder(decades):
    found = compare(decades)
    assert [(dataset["name"], dataset["size"]) for dataset in found["datasets"]] == [
        ("1970s", 42),
        ("1980s", 42),
        ("1990s", 42),
    ]
    for name, red in [("1970s", 30), ("1980s", 16), ("1990s", 2)]:
        assert weight_of("red", name, found) == pytest.approx(red / 42, abs=0.06)
    assert all((decades / exemplar["dataset"] / exemplar["path"]).exists() for exemplar in found["exemplars"])
    assert dump_result(load_result(json.loads(json.dumps(found)))) == as_stored(found)


def test_reported_mmd2_is_true_for_arrays():
    datasets = clusters(0)
    found = compare(datasets)
    exemplars = [datasets[exemplar["dataset"]][exemplar["row"]] for exemplar in found["exemplars"]]
    for dataset in found["datasets"]:
        weights = np.array([exemplar["weights"][dataset["name"]] for exemplar in found["exemplars"]])
        naive = naive_mmd2(datasets[dataset["name"]], exemplars, weights, found["method"]["kernel_scales"])
        assert dataset["mmd2"] == pytest.approx(naive, abs=1e-5)
        assert dataset["mmd2"] <= dataset["eps2"]


def test_small_datasets_get_a_threshold_at_their_own_noise():
    datasets = clusters(0, sizes=(400, 12), features=30)
    aware, plain = compare(datasets), compare(datasets, noise_aware=False)
    kernel = dmmd.GaussianKernel(aware["method"]["kernel_scales"])
    noise = (1 - kernel(datasets["set1"], datasets["set1"]).mean()) / 12
    assert [dataset["eps2"] for dataset in aware["datasets"]] == pytest.approx([0.01, noise], abs=1e-6)
    assert [dataset["eps2"] for dataset in plain["datasets"]] == [0.01, 0.01]
    assert len(aware["exemplars"]) < len(plain["exemplars"])


def test_a_second_comparison_embeds_only_what_is_new(decades, tmp_path, monkeypatch):
    first, seen = compare(decades), []

    def counting(size):
        return lambda pixels: seen.append(len(pixels)) or original.load(size)(pixels)

    monkeypatch.setitem(BUILT_IN, "pixels", replace(original := BUILT_IN["pixels"], load=counting))
    assert compare(shutil.copytree(decades, tmp_path / "copy")) == first
    assert sum(seen) == 0
    write_discs(decades / "1970s", {"black": 3})
    compare(decades)
    assert sum(seen) == 3


def test_unreadable_files_are_listed_and_change_nothing_else(decades):
    clean = compare(decades)
    (decades / "1980s" / "broken.png").write_bytes(next((decades / "1980s").iterdir()).read_bytes()[:90])
    (decades / "1980s" / "empty.jpg").touch()
    found = compare(decades)
    assert [file["path"] for file in found["datasets"][1]["skipped"]] == ["broken.png", "empty.jpg"]
    assert found["exemplars"] == clean["exemplars"]


def test_a_single_dataset_gets_a_summary_and_criticisms(decades):
    (dataset,) = compare(decades, group_by="none", criticisms=3)["datasets"]
    assert (dataset["size"], len(dataset["criticisms"]), len(dataset["outliers"])) == (126, 3, 3)


def test_an_empty_dataset_says_what_to_do(decades, tmp_path):
    (tmp_path / "void").mkdir()
    with pytest.raises(dmmd.InputError, match=r"“void” has no readable images.*Leave it out"):
        compare([decades / "1970s", tmp_path / "void"])


def test_identical_images_say_so(tmp_path):
    for seed_folder in ("a", "b"):
        write_discs(tmp_path / "same" / seed_folder, {"red": 1})
    with pytest.raises(dmmd.InputError, match="identical"):
        compare(tmp_path / "same")


def test_an_unreachable_eps2_names_one_that_can_be_met():
    options = {"noise_aware": False, "candidates": ["set0"]}
    (warning,) = compare(clusters(0), eps2=1e-7, **options)["warnings"]
    assert not compare(clusters(0), eps2=float(warning.rstrip(".").split()[-1]), **options)["warnings"]


def test_a_number_of_exemplars_replaces_eps2():
    assert len(compare(clusters(0), exemplars=7)["exemplars"]) == 7


def test_folders_of_one_name_are_told_apart(tmp_path):
    folders = [write_discs(tmp_path / name / "images", {"red": 4}, seed) for seed, name in enumerate(["train", "live"])]
    assert [dataset["name"] for dataset in compare(folders)["datasets"]] == ["train/images", "live/images"]


@pytest.mark.parametrize(
    ("side", "fast", "expected"), [(28, False, 112), (160, False, 168), (900, False, 224), (900, True, 112)]
)
def test_the_input_size_follows_the_images(tmp_path, side, fast, expected):
    Image.new("RGB", (side, side)).save(tmp_path / "x.png")
    assert choose_encoding(Reader().dataset("a", tmp_path), BUILT_IN["resnet18"], fast).input_size == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eps2": -1}, "eps2"),
        ({"exemplars": 501}, "500"),
        ({"colour": 1}, "no setting"),
        ({"candidates": ["z"]}, "“z”"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(dmmd.InputError, match=message):
        compare(clusters(0), **options)
