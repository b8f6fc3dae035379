import csv
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageEnhance, ImageOps

import dmmd_dash as dmmd
from dmmd_dash.analysis.copies.pixels import _is_recoloured
from dmmd_dash.cli import main
from dmmd_dash.errors import InputError
from dmmd_dash.examples import EXAMPLES
from tests.helpers import real_data, write_leaky, write_scenes

WAYS = {
    "saved-again": lambda image: image,
    "resized": lambda image: image.resize((image.width * 2 // 3, image.height * 2 // 3)),
    "brightened": lambda image: ImageEnhance.Brightness(image).enhance(1.2),
    "mirrored": ImageOps.mirror,
    "cropped": lambda image: image.crop((0.1 * image.width, 0, 0.9 * image.width, 0.8 * image.height)),
}


def compare(*sources, **settings):
    return dmmd.compare(*sources, encoder="pixels", exemplars=3, cache=False, **settings)


def of_kind(comparison, kind):
    return [finding for finding in comparison.to_dict()["findings"] if finding["kind"] == kind]


def matched(finding, dataset):
    return {item["path"]: item["match"]["path"] for item in finding["items"] if item["dataset"] == dataset}


@pytest.fixture
def leaky(tmp_path):
    return write_leaky(tmp_path / "leaky")


def test_every_way_of_copying_is_found_among_look_alikes_and_matched_to_its_original(tmp_path):
    files = sorted(real_data("watercolours/by_decade/1910s").iterdir())
    train, test, planted = tmp_path / "train", tmp_path / "test", {}
    chosen = [files[at] for at in np.random.default_rng(1).permutation(len(files))[:200]]
    for folder, own in ((train, chosen[:120]), (test, chosen[120:])):
        folder.mkdir()
        for file in own:
            shutil.copy(file, folder)
    for file, way in zip(chosen, list(WAYS) * 6, strict=False):
        planted[name := f"{way} {file.stem}.jpg"] = file.name
        WAYS[way](Image.open(file).convert("RGB")).save(test / name, quality=80)
    (leak,) = of_kind(compare({"train": train, "test": test}), "leak")
    found = matched(leak, "test")
    assert found.items() <= planted.items()
    assert all(sum(name.startswith(way) for name in found) >= 5 for way in WAYS)
    assert leak["counts"] == {"train": len(found), "test": len(found)}


def test_leaks_and_conflicts_are_counted_and_matched(leaky):
    comparison = compare(leaky)
    (leak,), (conflict,) = of_kind(comparison, "leak"), of_kind(comparison, "conflict")
    assert matched(leak, "test") == {f"cat/leak-{i}.jpg": f"cat/0-{i}.jpg" for i in range(3)} | {
        "dog/wrong.jpg": "cat/0-3.jpg"
    }
    assert "4 of its 44 images (9.1%) are also in train: 3 as the very same file, and 1 " in leak["text"]
    assert matched(conflict, "test") == {"dog/wrong.jpg": "cat/0-3.jpg"}
    assert matched(conflict, "train") == {"cat/0-3.jpg": "dog/wrong.jpg"}
    assert "“cat” and “dog”" in conflict["text"]


def test_a_conflict_is_found_in_a_single_dataset_but_not_between_spellings_of_a_label(tmp_path):
    for seed, label in enumerate(("cat", "Cat ", "dog")):
        write_scenes(tmp_path / "pets" / label, 10, seed)
    shutil.copy(tmp_path / "pets/cat/0-0.jpg", tmp_path / "pets/Cat /same.jpg")
    assert of_kind(compare({"pets": tmp_path / "pets"}), "conflict") == []
    shutil.copy(tmp_path / "pets/cat/0-1.jpg", tmp_path / "pets/dog/same.jpg")
    (conflict,) = of_kind(compare({"pets": tmp_path / "pets"}), "conflict")
    assert matched(conflict, "pets") == {"cat/0-1.jpg": "dog/same.jpg", "dog/same.jpg": "cat/0-1.jpg"}


def test_the_keep_list_has_each_picture_once_and_changes_no_file(leaky, tmp_path):
    before = {file: file.read_bytes() for file in leaky.rglob("*.jpg")}
    assert main(["compare", str(leaky), "--encoder=pixels", "--keep-list", str(tmp_path / "keep.csv")]) == 0
    with (tmp_path / "keep.csv").open(encoding="utf-8-sig") as file:
        kept = {leaky / row["dataset"] / row["path"] for row in csv.DictReader(file)}
    assert {file.name for file in before.keys() - kept} == {"wrong.jpg", "0-small.jpg"} | {
        f"leak-{i}.jpg" for i in range(3)
    }
    assert kept <= before.keys()
    assert before == {file: file.read_bytes() for file in leaky.rglob("*.jpg")}


def test_rows_have_no_keep_list_and_cannot_pass_a_check_for_leaks():
    rows = np.random.default_rng(0).normal(size=(80, 3))
    comparison = dmmd.compare({"a": rows[:40], "b": rows[40:]})
    for ask in (comparison.keep_list, lambda: comparison.failures("leak")):
        with pytest.raises(InputError, match="hold no"):
            ask()


def test_the_gate_fails_on_leaks_and_a_pass_says_what_it_left_out(leaky, capsys):
    def gate(*arguments):
        status, printed = main(["compare", *map(str, arguments), "--encoder=pixels"]), capsys.readouterr()
        return status, (printed.out + printed.err).splitlines()[-1]

    assert gate(leaky, "--fail-on", "leak,conflict")[0] == 1
    status, line = gate(leaky, "--fail-on-drift")
    assert status == 0
    assert "Checked 85 images in test and train for drift only" in line
    assert "1 “leak”" in line
    assert "1 “conflict”" in line
    for file in [*leaky.glob("test/*/leak*"), leaky / "test/dog/wrong.jpg"]:
        file.unlink()
    status, line = gate(leaky, "--fail-on", "leak,conflict")
    assert (status, line.endswith("for leak and conflict only.")) == (0, True)


def test_accuracy_is_given_with_and_without_the_leaked_images(leaky, tmp_path):
    said = [
        f"{file.relative_to(leaky)},{file.parent.name if 'leak-' in file.name or 'wrong' in file.name else 'cat'}"
        for file in leaky.glob("test/*/*.jpg")
    ]
    (tmp_path / "net.csv").write_text("\n".join(["path,predicted", *said]))
    comparison = compare(leaky)
    comparison.add_predictions(tmp_path / "net.csv")
    report = comparison.report_html()
    assert "<b>55%</b> with the copies" in report
    assert "<b>50%</b> without them (20 of 40)" in report


def test_thumbnails_of_like_clothes_are_no_copies_but_mirrored_ones_are():
    with zipfile.ZipFile(EXAMPLES["fashion"].archive) as archive:
        shirts = [Image.open(archive.open(name)).copy() for name in archive.namelist() if "training/t-shirt" in name]
    (leak,) = of_kind(compare({"a": shirts[:110], "b": [*shirts[110:], *map(ImageOps.mirror, shirts[:10])]}), "leak")
    assert leak["counts"]["b"] == 10


@pytest.mark.parametrize("pair", [("black heart", "orange heart"), ("belgium", "france")])
def test_one_shape_in_other_colours_is_no_copy(pair):
    colours = {"black heart": ["#31373d"] * 3, "orange heart": ["#f4900c"] * 3}
    colours |= {"belgium": ["#141414", "#fddb21", "#ed2939"], "france": ["#002495", "#eeeeee", "#ed2939"]}
    one, other = (Image.fromarray(np.uint8([list(map(ImageColor.getrgb, colours[name]))])) for name in pair)
    assert _is_recoloured(one, other)
    assert not any(
        _is_recoloured(other, same) for same in (WAYS["brightened"](other), other.convert("L").convert("RGB"))
    )


@pytest.mark.parametrize("dead", ["train", "live"])
def test_a_dead_camera_is_no_all_clear(tmp_path, dead):
    for seed, name in enumerate(["train", "live", "spare"]):
        write_scenes(tmp_path / "all" / name, 30, seed)
    for i in range(40):
        shutil.copy(min((tmp_path / "all" / dead).iterdir()), tmp_path / "all" / dead / f"stuck{i}.png")
    comparison = dmmd.compare(tmp_path / "all", encoder="pixels")
    (finding,) = comparison.findings
    assert (finding.title, finding.counts[dead], len(finding.items)) == (f"One picture over and over in {dead}", 41, 41)
    assert comparison.drifted(min_effect=0.5)
    assert "no difference found besides the repeats" in str(comparison)
    comparison.report(tmp_path / "report.html")


def test_a_burst_in_the_reference_does_not_hide_a_dead_camera(tmp_path):
    for seed, (name, count) in enumerate({"train": 25, "live": 70}.items()):
        write_scenes(tmp_path / "all" / name, 100 - count, seed)
        for i in range(count):
            shutil.copy(min((tmp_path / "all" / name).iterdir()), tmp_path / "all" / name / f"stuck{i}.png")
    assert [own.title for own in compare(tmp_path / "all").findings] == ["One picture over and over in live"]


@pytest.mark.parametrize(("right", "wrong"), [("red", "blue"), ("blue", "red")])
def test_the_keep_list_keeps_the_likelier_of_two_labels(tmp_path, right, wrong):
    for seed, (label, tint) in enumerate({"red": (90, 0, -60), "blue": (-60, 0, 90)}.items()):
        write_scenes(tmp_path / "train" / label, 12, seed, tint)
    shutil.copy(original := min((tmp_path / "train" / right).iterdir()), tmp_path / "train" / wrong / "0a.png")
    kept = compare(tmp_path / "train", group_by="none").keep_list()["path"].to_pylist()
    assert (len(kept), any(path.endswith(f"{right}/{original.name}") for path in kept)) == (24, True)
