import csv
import shutil
from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

import dmmd_dash as dmmd
from tests.helpers import real_data, stamped, write_scenes

CENTRES = 3 * np.random.default_rng(0).normal(size=(3, 6))
NAMES = np.array(["cat", "dog", "owl"])


def animals(rng, counts, moved=0):
    """`moved` is how far the dogs are from their usual place."""
    kinds = np.repeat(np.arange(3), counts)
    rows = CENTRES[kinds] + rng.normal(size=(len(kinds), 6)) + moved * (kinds == 1)[:, None]
    return rows, NAMES[kinds]


def compare(folder, datasets, column="label", **settings):
    for name, (rows, labels) in datasets.items():
        np.savez(folder / f"{name}.npz", embeddings=rows, **{column: labels})
    return dmmd.compare([folder / f"{name}.npz" for name in datasets], exemplars=3, cache=False, **settings).to_dict()


@pytest.mark.thorough
def test_moved_shares_are_told_as_such_and_seldom_as_a_changed_class(tmp_path):
    alarms = only_labels = 0
    for seed in range(runs := 40):
        rng = np.random.default_rng(seed)
        found = compare(tmp_path, {"a": animals(rng, (90, 40, 20)), "b": animals(rng, (20, 40, 90))}, seed=seed)
        alarms += found["pairs"][0]["within"]["differs"]
        only_labels += {own["kind"] for own in found["findings"]} == {"label"}
    assert alarms <= 0.1 * runs
    assert only_labels >= 0.85 * runs


def test_a_changed_class_is_named_although_the_shares_moved_too(tmp_path):
    rng = np.random.default_rng(0)
    found = compare(tmp_path, {"a": animals(rng, (90, 60, 20)), "b": animals(rng, (20, 60, 90), moved=1)})
    assert {own["label"] for own in found["findings"] if own["kind"] != "label"} == {"dog"}
    assert "label" in {own["kind"] for own in found["findings"]}


@pytest.mark.parametrize(("moved", "differs"), [(0, False), (1, True)])
def test_any_column_can_be_held_fixed(tmp_path, moved, differs):
    rng = np.random.default_rng(1)
    datasets = {"a": animals(rng, (90, 60, 20)), "b": animals(rng, (20, 60, 90), moved)}
    (pair,) = compare(tmp_path, datasets, "camera", within="camera")["pairs"]
    assert (pair["differs"], pair["within"]["column"], pair["within"]["differs"]) == (True, "camera", differs)


def shortcuts(folder):
    found = dmmd.compare({"pets": folder}, encoder="pixels", exemplars=3, cache=False).to_dict()["findings"]
    return [(own["label"], own["by"], own["counts"]["pets"]) for own in found if own["kind"] == "quality"]


@pytest.mark.parametrize(
    ("by", "change"),
    [
        ("sharpness", lambda image: image.filter(ImageFilter.GaussianBlur(4))),
        ("size", lambda image: image.reduce(2)),
        ("colour", ImageOps.grayscale),
        ("mark", stamped),
    ],
)
def test_a_fault_of_one_class_is_one_shortcut_with_its_label_and_count(tmp_path, by, change):
    for seed, label in enumerate(("cat", "owl")):
        write_scenes(tmp_path / "pets" / label, 60, seed)
    write_scenes(tmp_path / "pets/dog", 45, 2, change=change)
    write_scenes(tmp_path / "pets/dog", 15, 3)
    assert shortcuts(tmp_path / "pets") == [("dog", by, pytest.approx(45, abs=1 if by == "sharpness" else 0))]


@pytest.mark.thorough
def test_faults_that_do_not_go_with_a_label_are_seldom_a_shortcut(tmp_path):
    changes = [stamped, ImageOps.grayscale, lambda image: image.reduce(2), lambda image: image, lambda image: image]
    for seed, change in enumerate(changes):
        write_scenes(tmp_path / "pets", 20, seed, change=change)
    names, alarms = sorted(file.name for file in (tmp_path / "pets").iterdir()), 0
    for seed in range(20):
        labels = NAMES[np.random.default_rng(seed).integers(2 + seed % 2, size=len(names))]
        rows = [f"{name},{label}" for name, label in zip(names, labels, strict=True)]
        (tmp_path / "pets/metadata.csv").write_text("\n".join(["file_name,label", *rows]))
        alarms += bool(shortcuts(tmp_path / "pets"))
    assert alarms <= 1


def test_a_class_fault_in_one_dataset_is_tied_to_its_shortcut(tmp_path):
    for seed, (name, label) in enumerate(product(("train", "test"), ("cat", "dog", "owl"))):
        change = ImageOps.grayscale if (name, label) == ("train", "dog") else lambda image: image
        write_scenes(tmp_path / "pets" / name / label, 30, seed, change=change)
    found = dmmd.compare([tmp_path / "pets/train", tmp_path / "pets/test"], encoder="pixels", exemplars=3).findings
    assert {(own.is_drift, "the shortcut to this label" in own.text) for own in found} == {(True, True), (False, False)}


@pytest.mark.parametrize(("quality", "expected"), [(None, []), (25, [("apple", "blockiness")])])
def test_smooth_subjects_are_not_called_compressed_unless_they_are(tmp_path, quality, expected):
    folder = real_data("watercolours")
    with (folder / "metadata.csv").open(encoding="utf-8") as table:
        rows = list(csv.reader(table))[1:]
    for row in np.random.default_rng(0).permutation(rows)[:300]:
        label, path = "apple" if "Malus" in " ".join(row) else "other", folder / row[0]
        (tmp_path / "fruit" / label).mkdir(parents=True, exist_ok=True)
        copy = shutil.copyfile(path, tmp_path / "fruit" / label / path.name)
        if quality and label == "apple":
            with Image.open(path) as image:
                image.save(copy, quality=quality)
    assert [own[:2] for own in shortcuts(tmp_path / "fruit")] == expected


def test_a_shortcut_is_set_against_the_other_labels(tmp_path):
    for seed, (label, grey, coloured) in enumerate([("cat", 2, 58), ("dog", 45, 15), ("owl", 1, 59)]):
        write_scenes(tmp_path / "pets" / label, grey, seed, change=ImageOps.grayscale)
        write_scenes(tmp_path / "pets" / label, coloured, seed + 3)
    comparison = dmmd.compare({"pets": tmp_path / "pets"}, encoder="pixels", exemplars=3, cache=False)
    assert [own.in_other_labels for own in comparison.findings] == [(3, 120)]
    comparison.report(tmp_path / "report.html")
    assert "3 of 120" in (tmp_path / "report.html").read_text("utf-8").partition("Of those with other labels")[2][:500]
