"""Findings: what they say, which items they hold, and that every output agrees."""

import csv
import html
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from scipy.stats import binom

import dmmd_dash as dmmd
from dmmd_dash.analysis.findings.members import exemplar_findings
from dmmd_dash.analysis.models.errors import label_next
from dmmd_dash.cli import main
from tests.helpers import embeddings, real_data, write_discs, write_metadata, write_people, write_scenes

QUICKLY = {"exemplars": 4, "criticisms": 0}
FAULTS = {
    "Blurry images": lambda image: image.filter(ImageFilter.GaussianBlur(1.2)),
    "Noisy images": lambda image: Image.blend(image, Image.effect_noise(image.size, 60).convert("RGB"), 0.12),
    "Dark images": lambda image: ImageEnhance.Brightness(image).enhance(0.6),
    "Small images": lambda image: image.reduce(2),
}


def compared(*datasets, names="abcdefg", **options):
    return dmmd.compare(dict(zip(names, datasets, strict=False)), **QUICKLY | options)


def rows_of(finding, dataset):
    return {int(item["path"]) for item in finding.items if item["dataset"] == dataset}


@pytest.fixture
def paintings(tmp_path):
    files = sorted(real_data("watercolours/by_decade/1910s").iterdir())
    for i, at in enumerate(np.random.default_rng(0).choice(len(files), 240, replace=False)):
        (folder := tmp_path / "paintings" / ("train", "live")[i % 2]).mkdir(parents=True, exist_ok=True)
        shutil.copy(files[at], folder)
    return [tmp_path / "paintings" / name for name in ("train", "live")]


def test_a_new_group_is_told_with_true_counts_and_its_items():
    rng = np.random.default_rng(0)
    comparison = compared(embeddings(rng, 400), embeddings(rng, 300, {20: 30}), names=["train", "live"])
    (finding,) = comparison.findings
    assert (finding.kind, finding.a, finding.b, finding.more_in) == ("group", "train", "live", "live")
    assert len(rows_of(finding, "live") ^ set(range(270, 300))) <= 3
    assert finding.counts == {name: len(rows_of(finding, name)) for name in ("train", "live")}
    assert f"{finding.counts['live']} of its 300 rows" in finding.text
    assert finding.p_adjusted <= 0.05
    assert vars(finding) == comparison.to_dict()["findings"][0]


def test_a_group_that_vanished_is_told_from_the_later_dataset():
    rng = np.random.default_rng(1)
    (finding,) = compared(embeddings(rng, 300, {20: 40}), embeddings(rng, 300)).findings
    assert (finding.more_in, finding.title) in [("a", "Gone from b"), ("a", "Far rarer in b")]


def test_where_nothing_is_shared_the_later_dataset_is_what_is_new():
    rng = np.random.default_rng(0)
    (finding,) = compared(embeddings(rng, 80), embeddings(rng, 80, {20: 80})).findings
    assert finding.text == "New in b: all of its 80 rows are like these, against none of the 80 in a."


@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.thorough
def test_all_kinds_of_finding_together_hold_alpha(count):
    alarms = 0
    for seed in range(runs := 200 // count):
        rng = np.random.default_rng(seed)
        labels = {name: rng.integers(4, size=30) for name in "abcde"[:count]}
        alarms += bool(compared(*(embeddings(rng, 30) for _ in labels), labels=labels, seed=seed, alpha=0.2).findings)
    assert alarms <= binom.ppf(0.99, runs, 0.2)


def test_a_burst_of_near_copies_is_no_finding():
    rng = np.random.default_rng(0)
    a, b = embeddings(rng, 200), embeddings(rng, 200)
    b[:40] = b[0] + 0.02 * rng.normal(size=(40, 64))
    for test in ("scan", "quick"):
        comparison = compared(a, b, test=test)
        assert not comparison.findings
        assert comparison.test("mmd")["p_value"] > 0.05
    assert [dataset["near_copies"] for dataset in comparison.to_dict()["datasets"]] == [0, 39]
    assert "39 in “b”" in str(comparison)


def test_frames_of_one_picture_are_no_finding(paintings):
    with Image.open(min(paintings[1].iterdir())) as image:
        for i in range(30):
            image.resize(image.size, box=(i / 20, i / 30, *image.size)).save(paintings[1] / f"frame{i}.jpg", quality=92)
    comparison = dmmd.compare(paintings, encoder="pixels", **QUICKLY)
    assert not comparison.findings
    assert comparison.to_dict()["datasets"][1]["near_copies"] >= 28
    assert re.search(r"A group of fewer than about \d+ images \(\d+% of live\) could have been missed", str(comparison))


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_and_its_files_are_listed_and_novel(paintings, name):
    spoilt = sorted(paintings[1].iterdir())[::5]
    for file in spoilt:
        with Image.open(file) as image:
            changed = FAULTS[name](image.convert("RGB"))
        changed.save(file, quality=92)
    comparison, names = dmmd.compare(paintings, encoder="pixels", exemplars=4), {file.name for file in spoilt}
    finding = comparison.findings[0]
    assert (finding.kind, finding.title.partition(",")[0], finding.more_in) == ("quality", name, "live")
    assert len({item["path"] for item in finding.items} ^ names) <= 5
    assert sum(outlier["path"] in names for outlier in comparison.to_dict()["datasets"][1]["outliers"]) >= 6


def test_a_new_label_does_not_make_the_others_rarer():
    rng = np.random.default_rng(0)
    labels = {"a": ["cat", "dog"] * 150, "b": ["cat", "dog"] * 90 + ["fox"] * 120, "c": [None] * 300}
    comparison = compared(*(embeddings(rng, 300) for _ in labels), labels=labels)
    (finding,) = comparison.findings
    assert (finding.kind, finding.label, finding.counts) == ("label", "fox", {"a": 0, "b": 120, "c": 0})
    assert finding.text == (
        "The label “fox”, only in b: 120 of its 300 rows are labelled “fox”, against none of the 300 in a."
    )
    assert not comparison.drifted()
    assert comparison.failures("group,label") == ["label"]


def test_one_group_over_dated_datasets_is_one_finding_that_says_when_it_began():
    rng = np.random.default_rng(0)
    years = {str(2020 + t): embeddings(rng, 150, {20: count}) for t, count in enumerate([0, 0, 0, 25, 30, 30])}
    (finding,) = compared(*years.values(), names=years).findings
    assert (finding.began, finding.title.endswith("from 2023 on")) == ("2023", True)
    assert list(finding.counts.values()) == pytest.approx([0, 0, 0, 25, 30, 30], abs=3)


def test_a_change_that_builds_up_counts_though_no_pair_differs():
    rng = np.random.default_rng(0)
    weeks = {f"2024-W{10 + t}": embeddings(rng, 60, {20: t}) for t in range(10)}
    comparison = compared(*weeks.values(), names=weeks)
    assert not any(pair["differs"] for pair in comparison.to_dict()["pairs"])
    assert [finding.kind for finding in comparison.findings] == ["group"]
    assert comparison.drifted(min_effect=1e-6)
    assert "taken together they show a change" in str(comparison)


def test_against_a_reference_only_its_pairs_are_tested():
    rng = np.random.default_rng(0)
    datasets = embeddings(rng, 150, {20: 40}), embeddings(rng, 150), embeddings(rng, 150)
    comparison = compared(*datasets, reference="b")
    tested = [(pair["a"], pair["b"]) for pair in comparison.to_dict()["pairs"] if pair["p_value"]]
    assert tested == [("a", "b"), ("b", "c")]
    assert [(finding.a, finding.b, finding.more_in) for finding in comparison.findings] == [("a", "b", "a")]
    assert np.argsort(-comparison.items()["novelty"].to_numpy())[:35].tolist() == pytest.approx([130] * 35, abs=20)
    with pytest.raises(dmmd.InputError, match="The reference cannot be “z”"):
        compared(*datasets, reference="z")


def test_metadata_tells_a_succession_and_a_number_but_not_what_names_the_datasets(tmp_path):
    rng, lines = np.random.default_rng(0), ["file,artist,era,camera,exposure"]
    for t, odds in enumerate([(0.8, 0.1, 0.1), (0.8, 0.1, 0.1), (0.1, 0.8, 0.1), (0.1, 0.1, 0.8)]):
        for file in write_discs(tmp_path / f"19{t}0s", {"red": 50}, seed=t).iterdir():
            artist, camera, exposure = (
                rng.choice(list("xyz"), p=odds),
                ("nikon", "canon")[t // 2],
                rng.normal(10 * (t == 1)),
            )
            lines.append(f"{file.parent.name}/{file.name},{artist},19{t}0s,{camera},{exposure:.3f}")
    (tmp_path / "metadata.csv").write_text("\n".join(lines))
    findings = dmmd.compare(tmp_path, encoder="pixels", **QUICKLY).findings
    found = {finding.by: finding for finding in findings if finding.kind != "leak"}  # Some discs are equal by chance.
    assert found.keys() == {"artist", "camera", "exposure"}
    assert re.search("“x” from 1900s to 1910s .*, then “y” in 1920s .*, then “z” in 1930s", found["artist"].text)
    assert found["exposure"].more_in == "1910s"


def test_a_tables_finding_is_a_rule_whose_counts_can_be_checked(tmp_path):
    tables = [write_people(tmp_path / "a.csv", 0), write_people(tmp_path / "b.csv", 1, pilots=0.6)]
    finding = dmmd.compare(tables, **QUICKLY).findings[0]
    assert finding.title.startswith("Rows with job “pilot”")
    assert list(finding.counts.values()) == [table.read_text().count("pilot") for table in tables]


def test_a_broad_difference_and_the_quick_test_give_an_overall_finding():
    rng = np.random.default_rng(0)
    comparison = compared(embeddings(rng, 200), embeddings(rng, 200, {20: 80}), test="quick")
    assert [finding.kind for finding in comparison.findings] == ["overall"]
    with pytest.raises(dmmd.InputError, match="makes no findings of the kind “group”"):
        comparison.failures("group")
    (finding,) = compared(embeddings(rng, 300), 1.2 * embeddings(rng, 300)).findings
    assert (finding.kind, finding.title.startswith("A broad difference"), bool(finding.items)) == (
        "overall",
        True,
        True,
    )


def test_label_next_starts_with_the_new_group():
    rng = np.random.default_rng(0)
    items = compared(embeddings(rng, 400), embeddings(rng, 400, {20: 30}), exemplars=10).item_table
    assert np.sum(label_next(items, items.novelty, None, 0, 1, 30) >= 770) >= 18


def test_every_output_has_the_same_findings(decades, tmp_path, capsys):
    files = {name: tmp_path / name for name in ("result.json", "report.html", "items.csv")}
    flags = [f"--{flag}={path}" for flag, path in zip(("json", "report", "items"), files.values(), strict=True)]
    assert main(["compare", str(decades), "--encoder=pixels", "--save", *flags]) == 0
    printed, findings = capsys.readouterr(), json.loads(files["result.json"].read_text())["findings"]
    opened = dmmd.open(re.search(r"/c/\w+", printed.err)[0])
    assert findings == [vars(finding) for finding in opened.findings] != []
    assert len(printed.out.splitlines()) <= 24
    rows = list(csv.DictReader(files["items.csv"].open(encoding="utf-8")))
    for finding in findings:
        for page in (files["report.html"].read_text("utf-8"), opened._repr_html_()):
            assert finding["text"].partition(": ")[2][1:] in html.unescape(page)
        assert finding["text"] in printed.out
        marked = {(row["dataset"], row["path"]) for row in rows if finding["id"] in row["findings"].split()}
        assert marked == {(item["dataset"], item["path"]) for item in finding["items"]}


def test_the_table_of_items_holds_properties_and_typed_metadata(decades, tmp_path):
    write_metadata(decades)
    table = dmmd.compare(decades, encoder="pixels", items=tmp_path / "items.parquet", **QUICKLY).items()
    assert table.column_names[:6] == ["dataset", "path", "label", "exemplar", "novelty", "findings"]
    assert (len(table), table["size"][0].as_py(), table["file format"][0].as_py()) == (126, pytest.approx(48), "PNG")
    assert table.num_columns > 18
    assert pq.read_table(tmp_path / "items.parquet").to_pylist() == table.to_pylist()
    with pytest.raises(dmmd.InputError, match=r"must end in \.csv or \.parquet"):
        dmmd.compare(decades, items=tmp_path / "items.xlsx")


def test_a_path_that_is_shown_after_a_split_leads_to_its_file(decades, tmp_path):
    rows = (f"{file.relative_to(decades)},{'blue' in file.name}" for file in decades.glob("*/*.png"))
    (tmp_path / "sides.csv").write_text("\n".join(["file,is blue", *rows]))
    comparison = dmmd.compare(decades, encoder="pixels", metadata=tmp_path / "sides.csv", group_by="is blue")
    shown = [*re.findall(r"\S+\.png", str(comparison)), *(item["path"] for item in comparison.findings[0].items)]
    assert len(shown) > 20
    assert [path for path in shown if not (decades / path).is_file()] == []


def test_fail_on(decades, capsys):
    def status(*arguments):
        return main(["compare", str(decades), "--encoder=pixels", *arguments])

    assert [status("--fail-on", kinds) for kinds in ("group,quality", "label", "skipped", "drift", "x")] == [
        1,
        0,
        0,
        1,
        2,
    ]
    assert "There is no check “x”" in capsys.readouterr().err
    (decades / "1970s" / "broken.png").write_bytes(b"no image")
    assert status("--fail-on=label,skipped") == 1
    with pytest.raises(dmmd.CheckFailedError, match="failed on: skipped") as raised:
        dmmd.compare(decades, encoder="pixels", fail_on="skipped")
    assert raised.value.comparison.findings
    with pytest.raises(dmmd.InputError, match="too little data"):
        dmmd.compare({"a": np.eye(4), "b": 9 + np.eye(4)}, fail_on="group")


def test_change_is_told_from_the_training_set_whatever_the_order_and_the_files_dates(tmp_path):
    for name, colours, years in (("live", {"red": 15, "blue": 15}, (1900, 1930)), ("train", {"red": 30}, (1905, 1935))):
        for seed, year in enumerate(years):
            write_discs(tmp_path / name, colours, seed + year, prefix=f"{year}_")
    finding = dmmd.compare([tmp_path / "live", tmp_path / "train"], encoder="pixels", **QUICKLY).findings[0]
    assert (finding.title, finding.began) == ("New in live", None)


@pytest.mark.parametrize(
    "clump",
    [
        lambda rows: 3 + 0.1 * rows[:60],
        lambda rows: rows[0] + 0.01 * rows[:150],
        lambda rows: 1e-3 * np.eye(60, 64, -59),
    ],
    ids=["far out", "half of the dataset", "zeros but for one"],
)
def test_a_clump_that_is_no_ordinary_burst_is_found(clump):
    a, b = np.random.default_rng(0).normal(size=(2, 300, 64))
    b[: len(clump(b))] = clump(b)
    assert compared(a, b).drifted()


def test_independent_rows_in_two_dimensions_have_no_near_copies():
    for seed in range(8):
        rng = np.random.default_rng(seed)
        rows = rng.normal(size=(2, 300, 2)) + seed % 2 * 8 * rng.integers(3, size=(2, 300, 1))
        assert compared(*rows).item_table.near_copies is None


def test_labels_that_change_altogether_are_a_finding():
    rng = np.random.default_rng(0)
    labels = {"a": ["x"] * 50, "b": ["y"] * 50}
    assert [finding.label for finding in compared(*rng.normal(size=(2, 50, 3)), labels=labels).findings] == ["y"]


def test_a_threshold_is_written_with_the_digits_that_make_its_counts_true(tmp_path):
    values = 51.5 + 1e-4 * np.random.default_rng(0).normal(size=(2, 300))
    values[1, :40] += 4e-4
    for name, own in zip("ab", values, strict=True):
        (tmp_path / f"{name}.csv").write_text("\n".join(["latitude", *map(str, own)]))
    finding = dmmd.compare([tmp_path / "a.csv", tmp_path / "b.csv"], **QUICKLY).findings[0]
    least = float(re.search(r"latitude of (\S+) or more", finding.text)[1])
    assert list(finding.counts.values()) == (values >= least).sum(axis=1).tolist()


def test_a_shift_in_one_column_is_told_once(tmp_path):
    ages = np.random.default_rng(0).normal([[40], [64]], 8, (2, 300)).round(1)
    for name, own in zip("ab", ages, strict=True):
        (tmp_path / f"{name}.csv").write_text("\n".join(["age", *map(str, own)]))
    (finding,) = dmmd.compare([tmp_path / "a.csv", tmp_path / "b.csv"], **QUICKLY).findings
    assert re.match(r"Rows with age of \S+ or more, far more common in b.csv", finding.title)


def test_the_same_pixels_in_another_format_are_no_change(tmp_path):
    for file in write_discs(tmp_path / "a", {"red": 40}).iterdir():
        (tmp_path / "b").mkdir(exist_ok=True)
        with Image.open(file) as image:
            image.save(tmp_path / "b" / f"{file.stem}.tif")
    assert not dmmd.compare(tmp_path, encoder="pixels", **QUICKLY).drifted()


def test_darkened_images_are_called_dark_and_not_low_in_contrast(tmp_path):
    write_scenes(tmp_path / "all/train", 100, 0)
    write_scenes(tmp_path / "all/live", 30, 1, change=lambda image: image.point(lambda value: value * 0.3))
    assert dmmd.compare(tmp_path / "all", encoder="pixels").findings[0].title == "Dark images, new in live"


@pytest.mark.parametrize("longer", [["sales"], ["sales", "clerk", "cook", "nurse", "pilot"]], ids=["one", "all"])
def test_a_change_in_a_column_is_put_down_to_a_subgroup_only_if_it_lies_there(tmp_path, longer):
    rng, written = np.random.default_rng(0), {}
    for name in "ab":
        jobs = rng.choice(["sales", "clerk", "cook", "nurse", "pilot"], 800)
        hours = rng.normal(40, 5, 800).round() + 15 * np.isin(jobs, longer) * (name == "b")
        (tmp_path / f"{name}.csv").write_text("job,hours\n" + "".join(map("{},{}\n".format, jobs, hours)))
        written[name] = jobs == "sales", hours
    (finding,) = dmmd.compare([tmp_path / "a.csv", tmp_path / "b.csv"], **QUICKLY).findings
    least, (in_sales, hours) = float(re.search(r"hours of (\S+) or", finding.title)[1]), written["b"]
    said = f"with “sales” as job: {np.sum(hours[in_sales] >= least)} of {in_sales.sum()} in b.csv"
    assert said in finding.text if longer == ["sales"] else "among those" not in finding.text


def test_an_exemplar_is_marked_only_if_its_weight_moves_with_the_finding(orchard):
    analysis = dmmd.compare(orchard, encoder="pixels").analysis
    result = analysis.result
    assert exemplar_findings(result, analysis.items)
    turned = [replace(own, more_in=own.a if own.more_in == own.b else own.b) for own in result.findings]
    assert not exemplar_findings(replace(result, findings=turned), analysis.items)


def test_a_subgroups_change_in_one_dataset_hides_no_group_of_another(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("moved", "added", "usual"):
        regions, numbers = rng.choice([*"nsew"], 600), rng.normal(size=(600, 5))
        numbers[:, 0] += 4 * (regions == "n") * (name == "moved")
        if name == "added":
            regions[:50], numbers[:50] = "n", [0, 1.2, -1.2, 1.2, -1.2] + 0.25 * numbers[:50]
        rows = (",".join([region, *map(str, own.round(2))]) for region, own in zip(regions, numbers, strict=True))
        (tmp_path / f"{name}.csv").write_text("\n".join(["region,amount,b,c,d,e", *rows]))
    found = dmmd.compare(sorted(tmp_path.glob("*.csv")), reference="usual.csv", **QUICKLY).findings
    assert {own.more_in for own in found} >= {"moved.csv", "added.csv"}
    assert any(re.search(r"as region: [^.]* in moved.csv, against [^.]* in usual.csv", own.text) for own in found)


def test_a_group_of_grey_images_counts_every_grey_image(tmp_path):
    """The few pale ones look nothing like the rest of the group, but anyone would count them."""
    for name, seed, grey, pale in [("a", 0, 0, 4), ("b", 3, 40, 3)]:
        write_scenes(tmp_path / name, 150 - grey - pale, seed)
        write_scenes(tmp_path / name, grey, seed + 1, change=ImageOps.grayscale)
        write_scenes(tmp_path / name, pale, seed + 2, tint=(100, 100, 100), change=ImageOps.grayscale)
    found = dmmd.compare([tmp_path / "a", tmp_path / "b"], encoder="pixels", exemplars=3, cache=False).findings
    assert [(own.by, own.counts) for own in found] == [("colour", {"a": 4, "b": 43})]


def test_new_dark_images_are_not_lost_among_the_many_grey_ones(tmp_path):
    def dark(image):
        return ImageEnhance.Brightness(image.convert("L")).enhance(0.3)

    for name, seed, grey, darkened in [("a", 0, 30, 0), ("b", 3, 15, 35)]:
        write_scenes(tmp_path / name, 150 - grey - darkened, seed)
        write_scenes(tmp_path / name, grey, seed + 1, change=ImageOps.grayscale)
        write_scenes(tmp_path / name, darkened, seed + 2, change=dark)
    found = dmmd.compare([tmp_path / "a", tmp_path / "b"], encoder="pixels", exemplars=3, cache=False).findings
    assert (found[0].by, found[0].counts) == ("brightness", {"a": 0, "b": pytest.approx(35, abs=1)})


def test_the_ordinary_images_are_no_finding_where_two_datasets_each_have_a_fault(tmp_path):
    def dark(image):
        return ImageEnhance.Brightness(image.convert("L")).enhance(0.3)

    for name, seed, count in [("a", 0, 150), ("b", 2, 120), ("c", 5, 120)]:
        write_scenes(tmp_path / "all" / name, count, seed)
    write_scenes(tmp_path / "all/b", 30, 3, change=ImageOps.grayscale)
    write_scenes(tmp_path / "all/c", 30, 4, change=dark)
    found = dmmd.compare(tmp_path / "all", encoder="pixels", exemplars=3, cache=False).findings
    assert sorted(list(own.counts.values()) for own in found) == [[0, 0, 30], [0, 30, 0]]


@pytest.mark.parametrize(
    ("change", "by", "titles"),
    [
        (ImageOps.grayscale, "colour", ("Grey images", "Colour images", "Only in")),
        (lambda image: ImageEnhance.Brightness(image).enhance(0.3), "brightness", ("Dark images", "Bright images")),
    ],
)
def test_a_fault_is_a_finding_though_most_images_have_it(tmp_path, change, by, titles):
    write_scenes(tmp_path / "2024-01", 50, 0)
    for month in (2, 3, 4):
        write_scenes(tmp_path / f"2024-0{month}", 50, month - 1, change=change)
    found = dmmd.compare(tmp_path, encoder="pixels", exemplars=3, cache=False).findings
    assert [list(own.counts.values()) for own in found if own.by == by and not own.counts["2024-01"]] == [
        pytest.approx([0, 50, 50, 50], abs=3)
    ]
    assert [own.title for own in found if not own.title.startswith(titles)] == []


@pytest.mark.parametrize("sizes", [{"a": 40, "b": 100}, {"a": 100, "b": 40}])
@pytest.mark.parametrize(
    ("change", "title"),
    [
        (lambda image: image.filter(ImageFilter.GaussianBlur(3)), "Blurry images"),
        (lambda image: ImageEnhance.Brightness(image).enhance(0.3), "Dark images"),
    ],
)
def test_a_wholly_damaged_dataset_is_blamed_though_it_is_the_larger(tmp_path, sizes, change, title):
    for seed, (name, size) in enumerate(sizes.items()):
        write_scenes(tmp_path / name, size, seed, change=change if size == 100 else lambda image: image)
    (found,) = dmmd.compare(tmp_path, encoder="pixels", exemplars=3, cache=False).findings
    assert found.title.startswith(title)
    assert found.counts == pytest.approx({name: 100 * (size == 100) for name, size in sizes.items()}, abs=3)
