import shutil

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

import dmmd_dash as dmmd
from dmmd_dash.analysis.findings.profiles import find_shifts, of_categories, of_numbers
from dmmd_dash.analysis.result_format import dump_result
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from tests.helpers import real_data, work_off, write_people


@pytest.fixture
def halves(tmp_path):
    files = sorted(real_data("watercolours/by_decade/1930s").iterdir())
    for i, at in enumerate(np.random.default_rng(0).permutation(len(files))[:160]):
        (tmp_path / "halves" / "ab"[i % 2]).mkdir(parents=True, exist_ok=True)
        shutil.copy(files[at], tmp_path / "halves" / "ab"[i % 2])
    return tmp_path / "halves"


def found_in(folder):
    return dmmd.compare(folder, encoder="pixels", exemplars=3, cache=False).to_dict()


def test_two_halves_of_one_dataset_raise_nothing(halves):
    found = found_in(halves)
    assert (found["shifts"], found["duplicates"]) == ([], [])


@pytest.mark.parametrize(
    ("name", "relation", "change"),
    [
        ("brightness", "below", lambda image: ImageEnhance.Brightness(image).enhance(0.7)),
        ("contrast", "below", lambda image: ImageEnhance.Contrast(image).enhance(0.5)),
        ("sharpness", "below", lambda image: image.filter(ImageFilter.GaussianBlur(1.5))),
        ("size", "at least", lambda image: image.resize((2 * image.width, 2 * image.height))),
        ("aspect ratio", "at least", lambda image: image.resize((image.height, image.width))),
        ("colour", "is", lambda image: image.convert("L")),
        ("file format", "is", lambda image: image),
    ],
)
def test_a_shift_planted_in_half_of_one_dataset_is_found(halves, name, relation, change):
    for file in sorted((halves / "b").iterdir())[::2]:
        with Image.open(file) as image:
            changed = change(image.convert("RGB"))
        changed.save(file, "PNG" if name == "file format" else "JPEG", quality=90)
    (shift,) = [shift for shift in found_in(halves)["shifts"] if shift["name"] == name]
    assert abs(shift["shares"][1] - shift["shares"][0]) == pytest.approx(0.5, abs=0.13)
    assert shift["relation"] == relation


def test_copies_and_near_copies_are_counted_within_and_across(halves):
    files = sorted((halves / "a").iterdir())
    for file in files[:3]:
        shutil.copy(file, halves / "b" / f"copy-{file.name}")
    for i, file in enumerate(files[3:9]):
        with Image.open(file) as image:
            image.resize((image.width // 2, image.height // 2)).save(halves / "ab"[i > 1] / f"{i}.webp", quality=70)
    assert found_in(halves)["duplicates"] == [
        {"a": "a", "b": "a", "exact": 0, "near": 2},
        {"a": "a", "b": "b", "exact": 3, "near": 4},
    ]
    assert "7 of its 87 images (8.0%) are also in a" in str(dmmd.compare(halves, encoder="pixels", exemplars=3))


def test_the_column_that_moved_is_named(tmp_path):
    tables = [write_people(tmp_path / "a.csv", 0), write_people(tmp_path / "b.csv", 1, pilots=0.6)]
    assert [(shift["name"], shift["value"]) for shift in dmmd.compare(tables).to_dict()["shifts"]] == [("job", "pilot")]


@pytest.mark.parametrize("sizes", [(30, 30), (300, 300), (2000, 40)])
def test_chance_rarely_raises_a_shift(sizes):
    rng, owners, alarms = np.random.default_rng(0), np.repeat([0, 1], sizes), 0
    for _ in range(200):
        profiles = [of_numbers(str(i), rng.lognormal(size=len(owners)), owners, 2) for i in range(4)]
        profiles.append(of_categories("kind", rng.integers(4, size=len(owners)), "wxyz", owners, 2))
        alarms += bool(find_shifts(profiles, ["a", "b"]))
    assert alarms <= 4


def test_a_pixel_more_is_no_cause():
    sizes, owners = np.log2(np.repeat([224, 225, 448], 50)), np.repeat([0, 1, 2], 50)
    found = find_shifts([of_numbers("size", sizes, owners, 3, 0.1)], "abc")
    found += find_shifts([of_numbers("size", sizes[:100], owners[:100], 2, 0.1)], "ab")
    assert [(each.a, each.b) for each in found] == [("a", "c"), ("b", "c")]


def test_metadata_that_moved_is_told_apart_from_a_property_of_the_same_name(decades, tmp_path):
    rows = (f"{file},{file.stem[5:].rstrip('0123456789')},{file.parent.name}" for file in decades.glob("*/*.png"))
    (tmp_path / "table.csv").write_text("\n".join(["file,colour,era", *rows]))
    plain, described = (dmmd.compare(decades, encoder="pixels", metadata=each) for each in ((), tmp_path / "table.csv"))
    shifts = described.to_dict()["shifts"]
    assert [shift for shift in shifts if not shift["in_metadata"]] == plain.to_dict()["shifts"]
    assert {shift["name"] for shift in shifts if shift["in_metadata"]} == {"colour"}
    described.report(tmp_path / "report.html")
    assert "larger share of images where colour is" in (tmp_path / "report.html").read_text("utf-8")
    path = described.save()
    store = Store()
    resized = Workspace(store).comparisons.resize(path.removeprefix("/c/"), 3)
    store.jobs.cancel(store.jobs.latest(path.removeprefix("/c/"), "map").id)
    work_off(store)
    assert dump_result(store.results.load(resized))["shifts"] == shifts


def test_metadata_for_one_dataset_alone_is_no_shift(decades, tmp_path):
    rows = (f"{file},{'xy'[i % 2]}" for i, file in enumerate(decades.glob("1970s/*.png")))
    (tmp_path / "table.csv").write_text("\n".join(["file,camera", *rows]))
    found = dmmd.compare(decades, encoder="pixels", metadata=tmp_path / "table.csv").to_dict()
    assert [each["name"] for each in found["method"]["categories"]] == ["camera"]
    assert not any(shift["in_metadata"] for shift in found["shifts"])
