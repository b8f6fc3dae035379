"""One reading of each file, for its digest and all that is seen of it."""

import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy.stats import binom

import dmmd_dash as dmmd
from dmmd_dash.analysis.vectors import embedding, first_reading, intensity
from dmmd_dash.analysis.vectors.intensity import depth_of
from dmmd_dash.cli import main
from dmmd_dash.data.files import File
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.services import reading
from tests.helpers import encoded, scene, write_discs, write_leaky, write_metadata, write_scenes

QUICKLY = {"encoder": "pixels", "exemplars": 3, "criticisms": 0}


@pytest.fixture
def opened(monkeypatch):
    """Counts the readings of each image, of which none stays in memory."""
    counts = Counter()
    monkeypatch.setattr(reading, "_BYTES_HELD", 0)
    monkeypatch.setattr("dmmd_dash.data.files._opened", lambda path: counts.update([path.name]) or path.open("rb"))
    return counts


@pytest.fixture
def seen(monkeypatch):
    """A hash of each image that is looked at."""
    contents = []
    monkeypatch.setattr(intensity, "depth_of", lambda content: contents.append(hash(content)) or depth_of(content))
    return contents


@pytest.fixture
def scenes(tmp_path):
    return [write_scenes(tmp_path / "scenes" / name, 70, seed) for seed, name in enumerate("ab")]


def hashed_first(monkeypatch, *given, **options):
    with monkeypatch.context() as patch:
        patch.setattr(File, "put_off", lambda file: file)
        return dmmd.compare(*given, **options, cache=False).to_dict()


@pytest.mark.parametrize("kind", ["folders", "manifests", "paths"])
@pytest.mark.parametrize("cache", [True, False])
def test_each_file_is_read_once(scenes, opened, monkeypatch, kind, cache):
    paths = {folder.name: sorted(folder.iterdir()) for folder in scenes}
    for folder in scenes:
        folder.with_suffix(".txt").write_text("\n".join(map(str, paths[folder.name])))
    given = {"folders": scenes, "manifests": [folder.with_suffix(".txt") for folder in scenes], "paths": paths}[kind]
    found = dmmd.compare(given, **QUICKLY, cache=cache).to_dict()
    assert [count for name, count in opened.items() if name.endswith(".jpg")] == [1] * 140
    assert found == hashed_first(monkeypatch, given, **QUICKLY)


def test_only_samples_are_read_again_to_choose_the_input_size(scenes, opened):
    dmmd.compare(scenes)
    assert opened.total() == 140 + 2 * embedding._SIZE_SAMPLE


def test_a_small_folder_is_read_once_even_for_its_samples_and_suspected_copies(tmp_path, opened, monkeypatch):
    monkeypatch.setattr(reading, "_BYTES_HELD", 10**6)
    dmmd.compare(write_discs(tmp_path / "discs", {"red": 6}))
    assert set(opened.values()) == {1}


def test_a_monitor_reads_each_file_once(scenes, opened):
    assert main(["monitor", "create", "m", str(scenes[0]), "--encoder", "pixels"]) == 0
    assert main(["monitor", "add", "m", str(scenes[1])]) == 0
    assert set(opened.values()) == {2}  # The second is for the copy that the monitor keeps.


def test_what_is_cached_or_there_twice_is_not_looked_at_again_whatever_its_name(scenes, tmp_path, seen):
    dmmd.compare(scenes[:1], **QUICKLY)
    seen.clear()
    moved = [shutil.copytree(scenes[place], tmp_path / name) for place, name in [(0, "x"), (1, "y"), (1, "z")]]
    dmmd.compare(moved, **QUICKLY)
    assert sorted(seen) == sorted(hash(file.read_bytes()) for file in scenes[1].iterdir())


def test_masks_are_not_even_read(scenes, opened):
    (scenes[0] / "0-0_mask.png").write_bytes(encoded(scene(np.random.default_rng(9))))
    dmmd.compare(scenes, **QUICKLY)
    assert (len(opened), opened["0-0_mask.png"]) == (140, 0)


def test_images_that_have_vectors_are_read_once_and_need_no_encoder(scenes, tmp_path, opened, monkeypatch):
    rows = [f"{file.name},{i % 7},{i % 11}" for i, file in enumerate(sorted(tmp_path.glob("scenes/*/*.jpg")))]
    (vectors := tmp_path / "vectors.csv").write_text("\n".join(["file,v0,v1", *rows]))
    monkeypatch.setattr(first_reading, "Network", None)
    found = dmmd.compare(scenes, vectors=vectors).to_dict()
    assert {count for name, count in opened.items() if name != vectors.name} == {1}
    assert found == hashed_first(monkeypatch, scenes, vectors=vectors)


@pytest.mark.parametrize("fault", [{"group_by": "nothing"}, {"reference": "nobody"}, {"test_groups": "nothing"}])
def test_a_fault_in_the_inputs_waits_for_no_file(scenes, opened, fault):
    with pytest.raises(dmmd.InputError, match=r"nothing|nobody"):
        dmmd.compare(scenes, **fault)
    assert not opened


@pytest.mark.parametrize("group_by", ["colour", "taken:decade", "date:decade"])
def test_groups_have_the_ids_and_results_that_hashing_first_gives(decades, monkeypatch, group_by):
    metadata = write_metadata(decades) if group_by != "date:decade" else ()
    options = {**QUICKLY, "metadata": metadata, "group_by": group_by}
    assert dmmd.compare(decades, **options).to_dict() == hashed_first(monkeypatch, decades, **options)


def test_a_pool_and_what_is_saved_are_hashed_too(tmp_path, scenes, monkeypatch):
    parent = write_leaky(tmp_path / "leaky")
    given = {"one": parent / "train", "other": parent / "test"}
    comparison = dmmd.compare(given, pool=scenes[0], **QUICKLY)
    assert comparison.to_dict() == hashed_first(monkeypatch, given, pool=scenes[0], **QUICKLY)
    assert dmmd.open(comparison.save()).items().equals(comparison.items())


def test_a_file_that_goes_before_its_turn_is_skipped(scenes, monkeypatch):
    check = first_reading.check_inputs
    monkeypatch.setattr(first_reading, "check_inputs", lambda *given: ((scenes[0] / "0-3.jpg").unlink(), check(*given)))
    first, _ = dmmd.compare(scenes, **QUICKLY).to_dict()["datasets"]
    assert (first["size"], first["skipped"]) == (69, [{"path": "0-3.jpg", "reason": "there is no such file"}])


@pytest.mark.parametrize("is_labelled", [False, True])
def test_a_file_that_goes_has_no_say_in_the_others_labels(tmp_path, monkeypatch, is_labelled):
    for seed, name in enumerate(("cat", "dog")):
        write_scenes(tmp_path / "pets" / "batch" / name, 6, seed)
    paths = [shutil.copy(tmp_path / "pets/batch/cat/0-0.jpg", tmp_path / "pets/a.jpg"), *tmp_path.glob("pets/*/*/*")]
    check = first_reading.check_inputs
    monkeypatch.setattr(first_reading, "check_inputs", lambda *given: (paths[0].unlink(), check(*given)))
    given = [(path, path.parent.name.upper()) for path in paths] if is_labelled else paths
    labels = dmmd.compare({"pets": given}, **QUICKLY).items()["label"].to_pylist()
    assert labels == [name.upper() if is_labelled else name for name in ("cat", "dog") for _ in range(6)]


def test_given_labels_that_equal_the_folders_outlast_a_file_that_goes(tmp_path, monkeypatch):
    for seed, (name, count) in enumerate({"north/cat": 6, "north/dog": 6, "south/cat": 1}.items()):
        write_scenes(tmp_path / "sites" / name, count, seed)
    given, check = [(path, path.parts[-3]) for path in sorted(tmp_path.glob("sites/*/*/*"))], first_reading.check_inputs
    monkeypatch.setattr(first_reading, "check_inputs", lambda *inputs: (given[-1][0].unlink(), check(*inputs)))
    assert dmmd.compare({"sites": given}, **QUICKLY).items()["label"].to_pylist() == ["north"] * 12


def test_shards_with_other_columns_all_count_as_described(tmp_path):
    (tmp_path / "shards").mkdir()
    for shard, cells in enumerate(({"site": ["north", "south"] * 6}, {})):
        images = [encoded(scene(np.random.default_rng([shard, i]))) for i in range(12)]
        parquet.write_table(pa.table({"image": images, **cells}), tmp_path / f"shards/0000{shard}.parquet")
    assert not [note for note in dmmd.compare(tmp_path / "shards", **QUICKLY).result.warnings if "no row" in note]


@pytest.mark.parametrize("sides", [(96, 96), (96, 200), (200, 96)])
def test_no_image_is_embedded_at_a_size_that_is_then_not_chosen(tmp_path, monkeypatch, sides):
    def load(size):
        loaded.append(size)
        return lambda pixels: np.float32(pixels[:, ::50, ::50]).reshape(len(pixels), -1)

    loaded = []
    monkeypatch.setitem(BUILT_IN, "pixels", replace(BUILT_IN["pixels"], sizes=(112, 168, 224), load=load))
    for seed, side in enumerate(sides):
        write_scenes(
            tmp_path / "sized" / str(seed), 60, seed, change=lambda image, side=side: image.resize((side,) * 2)
        )
    found = dmmd.compare(tmp_path / "sized", **QUICKLY).to_dict()
    assert loaded == [found["method"]["encoding"]["input_size"]]
    assert found == hashed_first(monkeypatch, tmp_path / "sized", **QUICKLY)


def test_a_wrong_forecast_of_the_size_costs_only_time_and_is_rare(scenes, monkeypatch):
    expected, foresee = dmmd.compare(scenes, cache=False).to_dict(), first_reading.foresee_encoding
    monkeypatch.setattr(first_reading, "foresee_encoding", lambda *given: replace(foresee(*given), input_size=168))
    assert dmmd.compare(scenes, cache=False).to_dict() == expected
    count, beyond = embedding._SIZE_SAMPLE, np.linspace(0, 1, 201)
    assert (binom.cdf(count // 4, count, beyond) * binom.sf(count // 2 - 1, count, beyond)).max() < 1 / 200
