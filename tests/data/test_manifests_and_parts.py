"""Lists of paths, tables in several parts, and names as other tools write them."""

import io
import zipfile

import numpy as np
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dmmd_dash as dmmd
from dmmd_dash import config
from dmmd_dash.analysis.inputs.assembly import assemble
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.files import File
from dmmd_dash.data.joining import PathIndex
from dmmd_dash.services.workspace import Workspace
from tests.helpers import disc, work_off, write_discs

QUICKLY = {"encoder": "pixels", "exemplars": 3, "criticisms": 0}
PICTURE = disc(np.random.default_rng(0), "red")


@pytest.fixture
def names(tmp_path):
    """The paths of red and of blue discs, which lie in one folder."""
    folder = write_discs(tmp_path / "given" / "all of them", {"red": 9, "blue": 9})
    return {colour: [f"{folder.name}/{file.name}" for file in folder.glob(f"{colour}*")] for colour in ("red", "blue")}


@pytest.mark.parametrize(
    ("suffix", "header", "line", "label"),
    [
        (".txt", [], "{path}", None),
        (".txt", [], "{path} 3", "3"),
        (".csv", ["image,label"], "{folder}/{path},disc", "disc"),
        (".tsv", ["label\tsource"], "disc\t.\\{path}", "disc"),
        (".jsonl", [], '{{"file": "{quoted}", "label": "disc"}}', "disc"),
    ],
)
def test_a_manifest_is_a_dataset(tmp_path, names, suffix, header, line, label):
    folder = tmp_path / "given"
    for colour, paths in names.items():
        lines = [
            line.format(path=path, folder=folder, quoted=path.replace(" ", "%20")) for path in [*paths, "gone.png"]
        ]
        (folder / f"{colour}{suffix}").write_text("\n".join([*header, *lines]))
    comparison = dmmd.compare([folder / f"{colour}{suffix}" for colour in names], **QUICKLY)
    assert comparison.drifted()
    assert dmmd.open(comparison.save()).items()["label"].to_pylist() == [label] * 18
    assert [(own.size, own.skipped[0].reason) for own in comparison.result.datasets] == [
        (9, "there is no such file")
    ] * 2


def test_manifests_that_are_uploaded_with_their_images_are_the_datasets(names, tmp_path):
    files = [File.of_bytes(path, (tmp_path / "given" / path).read_bytes()) for own in names.values() for path in own]
    lists = [File.of_bytes(f"{colour}.txt", "\n".join(paths).encode()) for colour, paths in names.items()]
    datasets = assemble(discover([*files, *lists]), Settings()).datasets
    assert {own.name: {path[:3] for path in own.paths()} for own in datasets} == {"blue": {"blu"}, "red": {"red"}}


def test_a_table_about_images_that_were_given_too_is_metadata(tmp_path):
    folders = [write_discs(tmp_path / colour, {colour: 9}) for colour in ("red", "blue")]
    rows = [f"{path.relative_to(tmp_path)},disc" for folder in folders for path in folder.iterdir()]
    (tmp_path / "about.csv").write_text("\n".join(["path,label", *rows]))
    comparison = dmmd.compare([*folders, tmp_path / "about.csv"], **QUICKLY)
    assert str(comparison).startswith("18 images in 2 datasets, labels from about.csv")


def test_labels_are_not_compared_in_the_place_of_images_that_are_not_there(tmp_path):
    for name in "ab":
        rows = (f"https://example.org/{name}{i}.jpg?key=1,{i % 2}" for i in range(20))
        (tmp_path / f"{name}.csv").write_text("\n".join(["url,label", *rows]))
    with pytest.raises(dmmd.InputError, match=r"a\.csv names images.*not found, so nothing was compared"):
        dmmd.compare(tmp_path)
    assert not dmmd.compare(tmp_path, columns=["label"]).drifted()


def test_frames_of_paths_or_of_images_are_images(tmp_path, names):
    red, blue = ([tmp_path / "given" / path for path in own] for own in names.values())
    given = {
        "paths": polars.DataFrame({"path": list(map(str, red)), "label": "disc"}).lazy(),
        "bytes": pa.table({"image": [{"bytes": path.read_bytes()} for path in blue], "label": ["disc"] * 9}),
    }
    assert dmmd.compare(given, **QUICKLY).items()["label"].to_pylist() == ["disc"] * 18


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 3, 1, 2)], ids=["bands last", "bands first"])
def test_arrays_of_floats_are_images(order):
    dark, light = np.random.default_rng(0).random((2, 9, 12, 10, 3)) * np.reshape([0.5, 1], (2, 1, 1, 1, 1))
    comparison = dmmd.compare({"dark": dark.transpose(order), "light": light.transpose(order)}, **QUICKLY)
    assert comparison.analysis.items.properties[:, 0].reshape(2, 9).mean(axis=1) == pytest.approx([0.25, 0.5], abs=0.02)


@pytest.mark.parametrize(
    "pattern",
    [
        "{split}-0000{part}-of-00002.parquet",
        "{split}.parquet/part-0000{part}-1f2e-c000.snappy.parquet",
        "{split}/part.{part}.parquet",
    ],
)
def test_a_table_in_parts_is_one_dataset(tmp_path, pattern):
    for split, part in np.ndindex(2, 2):
        (path := tmp_path / pattern.format(split="ab"[split], part=part)).parent.mkdir(exist_ok=True)
        pq.write_table(pa.table({"age": np.random.default_rng(part).normal(5 * split, 1, 30)}), path)
    assert [(own.name, own.size) for own in dmmd.compare(tmp_path).result.datasets] == [
        ("a.parquet", 60),
        ("b.parquet", 60),
    ]


def test_partitions_are_a_column_and_numbered_tables_stay_apart():
    files = [File.of_bytes(f"top/year={year}/part-00000.csv", b"age\n1\n2\n") for year in (2023, 2024)]
    (table,) = discover(files, whole=True)
    assert table.texts("year") == ["2023", "2023", "2024", "2024"]
    names = ["week_001.csv", "week_002.csv", "part1.csv", "part2.csv"]
    assert len(discover([File.of_bytes(f"top/{name}", b"age\n1\n2\n") for name in names])) == 4


@pytest.mark.parametrize(
    ("cell", "path"),
    [
        ("https://example.org/a/my%20cat.jpg?Signature=a/b&Expires=1", "a/my cat.jpg"),
        ("s3://bucket/a/my+cat.jpg", "a/my cat.jpg"),
        ("/data/local-files/?d=photos/a/my%20cat.jpg", "a/my cat.jpg"),
        ("/data/upload/3/8f3a2b1c-my_cat.jpg", "a/my cat.jpg"),
        ("0b1c2d3e-0000-4000-8000-0123456789ab_dog.jpg", "b/dog.jpg"),
        ("IMG_7.jpg", "b/IMG_7_jpg.rf.0123abcd.jpg"),
        ("20240101_north.jpg", None),
        ("https://example.org/a/dog.jpg", None),
    ],
)
def test_names_as_tools_write_them_find_their_image(cell, path):
    paths = ["a/my cat.jpg", "b/dog.jpg", "b/IMG_7_jpg.rf.0123abcd.jpg", "a/20240102_north.jpg"]
    assert [paths[item] for item in PathIndex(paths).match([cell])] == [path] * bool(path)


def test_an_image_with_several_rows_takes_their_commonest_values():
    rows = b"file,label,by\n1.png,cat,x\n1.png,dog,\n2.png,cat,y\n1.png,dog,\n"
    files = [
        File.of_bytes(f"top/{name}", rows if "csv" in name else PICTURE) for name in ("1.png", "2.png", "votes.csv")
    ]
    inputs = assemble(discover(files), Settings())
    assert [inputs.datasets[0].values(name) for name in ("label", "by")] == [["dog", "cat"], ["x", "y"]]
    assert inputs.notes == ["In votes.csv, 1 image has several rows. Each takes its commonest value in every column."]


@pytest.mark.parametrize("test", ["scan", "quick"])
def test_a_wild_value_neither_hides_a_shift_nor_invents_one(test):
    usual, same, moved = np.random.default_rng(0).normal([[[0, 0]], [[0, 0]], [[0, 1]]], size=(3, 200, 2))
    same[17, 1] = moved[17, 1] = 1e9
    tables = {
        name: pa.table(list(rows.T), ["age", "income"]) for name, rows in zip("abc", (usual, same, moved), strict=True)
    }
    comparison = dmmd.compare(tables, test=test)
    assert [pair.differs for pair in comparison.result.pairs] == [False, True, True]
    assert "“income” has values very far from the rest" in str(comparison)


@pytest.mark.parametrize("others", [["train"], ["train", "val"]])
def test_a_folder_of_unread_data_is_not_left_out_in_silence(tmp_path, others):
    for name in others:
        write_discs(tmp_path / "given" / name, {"red": 9})
    (tmp_path / "given" / "live").mkdir()
    for i in range(12):
        (tmp_path / "given" / "live" / f"scan{i}.nii").write_bytes(b"a volume")
    with pytest.raises(dmmd.InputError, match=r"cannot be read, so nothing was compared.*scan0\.nii"):
        dmmd.compare(tmp_path / "given", **QUICKLY)


def test_a_folder_of_masks_is_no_dataset():
    files = [File.of_bytes(f"top/{folder}/{i}.png", PICTURE) for folder in ("images", "masks") for i in range(5)]
    (dataset,) = discover(files)
    assert (dataset.size, [file.path for file in dataset.skipped]) == (5, [f"../masks/{i}.png" for i in range(5)])


def test_a_damaged_archive_is_listed_unless_it_is_much_of_the_data():
    images = [File.of_bytes(f"top/{i}.png", PICTURE) for i in range(20)]
    (dataset,) = discover([*images, File.of_bytes("top/notes.zip", b"PK\3\4")])
    assert "not a whole archive" in dataset.skipped[0].reason
    with pytest.raises(dmmd.InputError, match="not a whole archive"):
        discover([*images, File.of_bytes("top/rest.zip", b"PK\3\4" + PICTURE * 20)])


def test_containers_above_the_limit_for_files_are_uploaded(store, tmp_path, monkeypatch):
    monkeypatch.setattr(config, "BYTES_PER_FILE", 3 * len(PICTURE))
    rng = np.random.default_rng(0)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for i in range(9):
            archive.writestr(f"{i}.png", disc(rng, "red"))
    imports, rows = Workspace(store).imports, pa.BufferOutputStream()
    pq.write_table(pa.table({"image": [disc(rng, "blue") for _ in range(9)]}), rows)
    upload_id, sent = (
        imports.begin()[0],
        {"top/a/all.zip": packed.getvalue(), "top/b.parquet": rows.getvalue().to_pybytes()},
    )
    for name, content in sent.items():
        imports.add_to_archive(upload_id, name, 0, io.BytesIO(content))
    job = imports.start(upload_id, list(sent))
    work_off(store)
    assert [(own.name, own.size) for own in store.datasets.get(imports.datasets_of(job))] == [("a", 9), ("b", 9)]


def test_a_manifest_that_shares_an_image_with_a_folder_is_still_a_dataset(tmp_path):
    train, live = (write_discs(tmp_path / name, {colour: 9}) for name, colour in (("train", "red"), ("new", "blue")))
    (tmp_path / "live.txt").write_text("\n".join(map(str, [next(train.iterdir()), *live.iterdir()])))
    assert [own.size for own in dmmd.compare([train, tmp_path / "live.txt"], **QUICKLY).result.datasets] == [9, 10]
    (tmp_path / "lost.txt").write_text("elsewhere/1.png\nelsewhere/2.png")
    with pytest.raises(dmmd.InputError, match=r"that lost\.txt names cannot be found"):
        dmmd.compare([train, live, tmp_path / "lost.txt"], **QUICKLY)


def test_empty_parts_are_passed_over_and_a_table_that_is_not_read_is_named():
    contents = {
        "part-00000.csv": b"age\n1\n2\n",
        "part-00001.csv": b"",
        "part-00002.csv": b"age\n",
        "2025.txt": b"age\n9\n",
    }
    (table,) = discover([File.of_bytes(f"top/{name}", content) for name, content in contents.items()])
    assert (len(table), table.notes) == (2, ["Only the tables were compared, and not: top/2025.txt."])


def test_the_places_of_tiles_stay_columns():
    rows = b"file,x,y,width,height\n1.png,0,0,8,8\n2.png,8,0,16,8\n"
    files = [
        File.of_bytes(f"top/{name}", rows if "csv" in name else PICTURE) for name in ("1.png", "2.png", "tiles.csv")
    ]
    assert [own.name for own in assemble(discover(files), Settings(group_by="width")).datasets] == ["8", "16"]
