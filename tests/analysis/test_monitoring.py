"""What a monitor says, through its commands."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageFilter

import dmmd_dash as dmmd
from dmmd_dash.analysis.monitoring.rules import Rules
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.cli import main
from dmmd_dash.services.workspace import Workspace
from tests.helpers import embeddings, everything_stored, scene, work_off, write_discs, write_people, write_scenes


def monitor(*arguments):
    return main(["monitor", *map(str, arguments)])


@pytest.fixture
def weeks(tmp_path):
    """Makes the monitor “m” of 600 vectors. Returns a function that adds a week, and gives that one's JSON."""
    rng, names = np.random.default_rng(0), (f"week {number}" for number in range(1, 99))

    def add(planted=None, size=200):
        np.save(file := tmp_path / f"{next(names)}.npy", embeddings(rng, size, planted))
        status = monitor("add", "m", file, "--name", file.stem, "--json", tmp_path / "batch.json")
        batch = json.loads((tmp_path / "batch.json").read_text())
        assert status == batch["alarm"]
        return batch

    def create(*options, size=600):
        np.save(tmp_path / "usual.npy", embeddings(rng, size))
        assert monitor("create", "m", tmp_path / "usual.npy", *options) == 0
        (tmp_path / "usual.npy").unlink()
        return add

    return create


def shown(capsys):
    capsys.readouterr()
    assert monitor("show", "m", "--json", "-") == 0
    return json.loads(capsys.readouterr().out)


def test_a_change_is_followed_from_its_first_week_to_its_last_and_no_verdict_changes(weeks, capsys):
    add = weeks()
    batches = [add(), add({20: 24}), add({20: 60})]
    assert shown(capsys)["followed"][0]["course"] == "first seen in week 2, growing"
    batches += [add(), add({21: 40})]
    assert [batch["alarm"] for batch in batches] == [False, True, True, False, True]
    assert [[own["followed"] for own in batch["findings"]] for batch in batches] == [[], [1], [1], [], [2]]
    planted = set(map(str, range(140, 200)))
    found = {item["path"] for item in batches[2]["findings"][0]["items"] if item["dataset"] == "week 3"}
    assert len(found & planted) >= 0.9 * len(found | planted)

    whole = shown(capsys)
    assert whole["batches"] == batches
    assert whole["followed"][0]["course"] == "first seen in week 2, last in week 3"
    assert [count for count, _ in whole["followed"][0]["counts"].values()] == pytest.approx([0, 24, 60, 0, 0], abs=4)
    results = [dmmd.open(batch["comparison"]).result for batch in batches]
    assert len({result.method.kernel_scales for result in results}) == 1
    sizes = [
        len(dmmd.open(whole["references"][0]["comparison"]).result.exemplars),
        *(len(own.exemplars) for own in results),
    ]
    assert sizes[0] == sizes[1] <= sizes[2] <= sizes[3] == sizes[4] <= sizes[5] > sizes[0]


def test_the_levels_of_a_horizon_add_up_to_alpha():
    rules = Rules(Settings(alpha=0.1), horizon=365)
    assert 365 * (rules.level(pooled=False) + rules.level(pooled=True)) == pytest.approx(0.1)


def test_slow_drift_is_caught_by_pooling_and_ends_with_its_cause(weeks):
    add = weeks(size=1500)
    batches = [add({20: 4}) for _ in range(4)]
    first = next(batch for batch in batches if batch["alarm"])
    assert (first["slow"], first["pooled"][0], first["pooled"][-1]) == (True, "week 1", first["name"])
    assert first["findings"][0]["text"].startswith("Slow drift. ")
    assert not add()["alarm"]


def test_a_change_below_the_least_share_is_told_but_raises_no_alarm(weeks):
    add = weeks("--min-share", 0.2)
    small, large = add({20: 24}), add({20: 70})
    assert (small["alarm"], small["findings"][0]["excuse"], large["alarm"]) == (False, "small", True)
    assert add({21: 24, 22: 24, 23: 24})["alarm"], "small ones add up"


def test_an_accepted_finding_hides_no_other_and_a_promotion_keeps_the_history(weeks, store, capsys):
    add, monitors = weeks(), Workspace(store).monitors
    before = [add({20: 40})]
    monitors.change_followed(monitors.get("m"), 1, "Kiwis", accepted=True)
    before += [add({20: 40}), add({20: 40, 21: 40})]
    assert [batch["alarm"] for batch in before] == [True, False, True]
    assert sorted(str(own["excuse"]) for own in before[2]["findings"]) == ["None", "accepted"]

    monitors.start_promotion(monitors.get("m"), [1, 2], keep_reference=False)
    work_off(store)
    same, without = add({20: 40}), add()
    assert (same["reference"], same["findings"], without["alarm"]) == (2, [], True)
    whole = shown(capsys)
    assert (whole["batches"][:3], whole["followed"][0]["name"]) == (before, "Kiwis")
    assert whole["references"][1]["made_of"] == ["week 1", "week 2"]


def test_the_same_items_count_once_and_a_name_is_never_given_twice(weeks, tmp_path, capsys):
    weeks()({20: 40})
    np.save(tmp_path / "again.npy", np.load(tmp_path / "week 1.npy")[::-1])
    assert monitor("add", "m", tmp_path / "again.npy") == 1
    assert "added before, as “week 1”" in capsys.readouterr().err
    np.save(tmp_path / "other.npy", embeddings(np.random.default_rng(9), 50))
    assert monitor("add", "m", tmp_path / "other.npy", "--name", "week 1") == 2
    assert [batch["name"] for batch in shown(capsys)["batches"]] == ["week 1"]


def test_images_alarm_without_their_reference_folder_and_a_refused_batch_leaves_no_trace(store, tmp_path, capsys):
    assert monitor("create", "m", write_scenes(tmp_path / "usual", 120, 0), "--encoder", "pixels") == 0
    shutil.move(tmp_path / "usual", tmp_path / "moved")
    np.save(tmp_path / "rows.npy", np.eye(30))
    (tmp_path / "broken").mkdir()
    for number in range(20):
        (tmp_path / f"broken/{number}.jpg").write_text(f"no picture {number}")
    refused = {
        write_scenes(tmp_path / "few", 4, 1): "too small",
        tmp_path / "broken": "no readable images",
        tmp_path / "rows.npy": "follows images, but",
        write_people(tmp_path / "people.csv", 0): "holds a table",
        tmp_path / "moved": "reference’s own files",
        tmp_path / "missing": "missing",
    }
    before = everything_stored(store, caches=False), sorted((store.folder / "results").iterdir())
    for path, reason in refused.items():
        assert monitor("add", "m", path) == 2
        assert reason in capsys.readouterr().err
    assert (everything_stored(store, caches=False), sorted((store.folder / "results").iterdir())) == before

    write_scenes(write_scenes(tmp_path / "week", 40, 2), 20, 3, change=lambda own: own.filter(ImageFilter.BoxBlur(4)))
    assert monitor("add", "m", tmp_path / "week") == 1
    assert "Blurry images" in capsys.readouterr().out
    assert monitor("add", "m", write_scenes(tmp_path / "next", 60, 4)) == 0
    assert monitor("delete", "m") == 0
    assert not [path for name in ("files", "results") for path in (store.folder / name).rglob("*") if path.is_file()]


def test_a_table_is_followed_by_its_column(tmp_path, capsys):
    assert monitor("create", "m", write_people(tmp_path / "usual.csv", 0)) == 0
    statuses = [
        monitor("add", "m", write_people(tmp_path / f"{i}.csv", i, own)) for i, own in enumerate((0.1, 0.6, 0.6), 1)
    ]
    assert statuses == [0, 1, 1]
    assert shown(capsys)["followed"][0]["course"] == "first seen in 2.csv, about steady"


@pytest.mark.parametrize(
    "options",
    [("--horizon", 0), ("--min-share", 2), ("--notify", "nowhere"), ("--encoder", "no")],
)
def test_a_monitor_that_cannot_be_made_leaves_its_name_free(tmp_path, capsys, options):
    assert monitor("create", "m", write_discs(tmp_path / "discs", {"red": 12}), *options) == 2
    assert monitor("list") == 0
    assert "no monitors" in capsys.readouterr().out


def write_rows(path, seed, week, income=1, shift=0, city="abc"):
    rng = np.random.default_rng(seed)
    rows = [
        f"{rng.choice(week)},{(rng.normal(50, 8) + shift) * income:.2f},{rng.choice(list(city))}" for _ in range(300)
    ]
    path.write_text("\n".join(["week,income,city", *rows]))
    return path


def test_accepting_a_change_excuses_nothing_that_lies_beyond_it(weeks, store, tmp_path):
    monitors, rng = Workspace(store).monitors, np.random.default_rng(5)
    weeks()({20: 30})
    assert monitor("create", "t", write_rows(tmp_path / "usual.csv", 0, range(40))) == 0
    assert monitor("add", "t", write_rows(tmp_path / "higher.csv", 1, [41], shift=8)) == 1
    for name in "mt":
        for record in monitors.history(monitors.get(name)).followed:
            monitors.change_followed(monitors.get(name), record.followed.number, None, accepted=True)
    np.save(tmp_path / "zeros.npy", np.vstack([embeddings(rng, 150), np.zeros((100, 64))]))
    assert monitor("add", "m", tmp_path / "zeros.npy") == 1
    assert monitor("add", "t", write_rows(tmp_path / "again.csv", 2, [42], shift=8)) == 0
    assert monitor("add", "t", write_rows(tmp_path / "cents.csv", 3, [43], income=100)) == 1


def test_a_table_leaves_out_its_week_and_learns_new_values_when_promoted(store, tmp_path, capsys):
    monitors = Workspace(store).monitors
    assert monitor("create", "m", write_rows(tmp_path / "usual.csv", 0, range(40))) == 0
    assert "Columns compared: income, city." in capsys.readouterr().out
    assert monitor("add", "m", write_rows(tmp_path / "1.csv", 1, [41])) == 0
    assert monitor("add", "m", write_rows(tmp_path / "2.csv", 2, [42], city="abcd")) == 1
    monitors.start_promotion(monitors.get("m"), [2], keep_reference=False)
    work_off(store)
    assert monitor("add", "m", write_rows(tmp_path / "3.csv", 3, [43], city="abcd")) == 0
    assert monitor("add", "m", write_rows(tmp_path / "4.csv", 4, [44], city="abce")) == 1
    assert (monitor("add", "m", tmp_path / "1.csv"), len(shown(capsys)["batches"])) == (0, 4)


def test_a_dead_camera_raises_an_alarm_but_bursts_like_the_references_do_not(tmp_path, capsys):
    def with_burst(folder, image, count):
        for number in range(count):
            image.save(folder / f"burst{number}.jpg")
        return folder

    rng, black = np.random.default_rng(9), Image.new("RGB", (96, 96))
    usual = with_burst(write_scenes(tmp_path / "usual", 120, 0), scene(rng), 10)
    assert monitor("create", "m", usual, "--encoder", "pixels") == 0
    assert monitor("add", "m", with_burst(write_scenes(tmp_path / "1", 40, 1), scene(rng), 15)) == 0
    assert "55 images (41 without near-copies)" in capsys.readouterr().out
    for week in (2, 3):
        assert monitor("add", "m", with_burst(write_scenes(tmp_path / str(week), 40, week), black, 60)) == 1
    assert "60 of its 100 images (60%) are the same" in capsys.readouterr().out
    assert [own["course"] for own in shown(capsys)["followed"]] == ["first seen in 2, about steady"]


def test_the_column_that_split_a_comparison_raises_no_alarm_in_its_monitor(store, tmp_path):
    files = sorted(write_scenes(tmp_path / "all", 90, 0).iterdir())
    (table := tmp_path / "m.csv").write_text(
        "\n".join(["file,delivery", *(f"{own.name},d{i % 3}" for i, own in enumerate(files))])
    )
    saved = dmmd.compare(tmp_path / "all", metadata=[table], group_by="delivery", encoder="pixels").save()
    (monitors := Workspace(store).monitors).start_from_comparison("m", saved[3:], "d0", 4, 0, None)
    work_off(store)
    assert [batch.verdict.alarm for batch in monitors.batches(monitors.get("m"))] == [False, False]


def test_a_wholly_frozen_camera_is_an_alarm_and_not_too_small_a_batch(tmp_path, capsys):
    assert monitor("create", "m", write_scenes(tmp_path / "usual", 60, 0), "--encoder", "pixels") == 0
    for name, image in {"black": Image.new("RGB", (96, 96)), "stuck": scene(np.random.default_rng(9))}.items():
        (tmp_path / name).mkdir()
        for i in range(20):
            image.save(tmp_path / name / f"{i}.png")
        assert monitor("add", "m", tmp_path / name) == 1
        assert f"One picture over and over in {name}: 20 of its 20" in capsys.readouterr().out
    assert monitor("add", "m", write_scenes(tmp_path / "well", 30, 1)) == 0
    assert [batch["alarm"] for batch in shown(capsys)["batches"]] == [True, True, False]
