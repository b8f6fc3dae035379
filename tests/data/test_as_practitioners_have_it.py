"""Containers, side files and objects in memory; and that nothing is compared in the place of what was not read."""

import gzip
import io
import json
import tarfile
import zipfile
from collections import Counter
from posixpath import normpath

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import dmmd_dash as dmmd
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.files import File
from dmmd_dash.services.workspace import Workspace
from tests.helpers import disc, upload, work_off, write_discs

QUICKLY = {"encoder": "pixels", "exemplars": 3, "criticisms": 0}
COLOURS = {"train": "red", "test": "blue"}
LABELS = ["cat", "dog"] * 8


def discs(split):
    rng = np.random.default_rng(0)
    return [disc(rng, COLOURS[split]) for _ in LABELS]


def zipped(contents):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def in_zip(folder, split):
    (folder / split / "images.zip").write_bytes(zipped({f"{i}.png": content for i, content in enumerate(discs(split))}))
    rows = (f"{i}.png,{label}" for i, label in enumerate(LABELS))
    (folder / split / "metadata.csv").write_text("\n".join(["file_name,label", *rows]))


def in_shards(folder, split):
    for shard in range(2):
        with tarfile.open(folder / split / f"0000{shard}.tar", "w") as archive:
            for i in range(shard, len(LABELS), 2):
                for name, content in ((f"{i:09}.png", discs(split)[i]), (f"{i:09}.txt", b"a caption")):
                    (member := tarfile.TarInfo(name)).size = len(content)
                    archive.addfile(member, io.BytesIO(content))
    pq.write_table(pa.table({"key": [f"{i:09}" for i in range(16)], "label": LABELS}), folder / split / "00000.parquet")


def as_on_hugging_face(folder, split):
    about = {"huggingface": json.dumps({"info": {"features": {"label": {"names": ["cat", "dog"]}}}})}
    cells = [{"bytes": content, "path": None} for content in discs(split)]
    table = pa.table({"img": cells, "label": [0, 1] * 8}, metadata=about)
    for shard in range(2):
        pq.write_table(table.slice(8 * shard, 8), folder / f"{split}-0000{shard}-of-00002.parquet")
    (folder / split).rmdir()


def in_arrow_stream(folder, split):
    table = pa.table({"photos": [[content] for content in discs(split)], "label": LABELS})
    with pa.ipc.new_stream(folder / split / "data-00000-of-00001.arrow", table.schema) as writer:
        writer.write_table(table)


def in_nested_zips(folder, split):
    classes = {
        f"{label}.zip": zipped({f"{i}.png": discs(split)[i] for i in range(k, 16, 2)})
        for k, label in enumerate(LABELS[:2])
    }
    (folder / f"{split}.zip").write_bytes(zipped(classes))
    (folder / split).rmdir()


def described(comparison):
    rows = comparison.items().to_pylist()
    return {split: sorted(row["label"] for row in rows if row["dataset"] == split) for split in comparison.result.names}


@pytest.mark.parametrize("write", [in_zip, in_shards, as_on_hugging_face, in_arrow_stream, in_nested_zips])
def test_images_in_containers_are_read_alike_by_path_and_by_upload(store, tmp_path, write):
    for split in COLOURS:
        (tmp_path / "given" / split).mkdir(parents=True)
        write(tmp_path / "given", split)
    workspace = Workspace(store)
    id_ = workspace.comparisons.start(upload(store, tmp_path / "given"), Settings(**QUICKLY))
    work_off(store)
    for comparison in (dmmd.compare(tmp_path / "given", **QUICKLY), workspace.open(id_)):
        assert described(comparison) == dict.fromkeys(COLOURS, sorted(LABELS))
        assert comparison.drifted()


def test_a_table_of_images_given_by_itself_is_a_dataset(tmp_path):
    for split in COLOURS:
        pq.write_table(
            pa.table({"bytes": [*discs(split), None], "label": [*LABELS, "cat"]}), tmp_path / f"{split}.parquet"
        )
    found = dmmd.compare({split: tmp_path / f"{split}.parquet" for split in COLOURS}, **QUICKLY).to_dict()
    assert found["datasets"][0]["skipped"] == [{"path": "train_row_17", "reason": "its row holds no image"}]
    assert found["pairs"][0]["differs"]


def test_tables_are_not_compared_in_the_place_of_files_that_cannot_be_read(tmp_path):
    for split in COLOURS:
        (tmp_path / split).mkdir()
        (tmp_path / split / "README.md").write_text("Scans")
        (tmp_path / split / "labels.csv").write_text(
            "\n".join(["id,label", *(f"{i},{own}" for i, own in enumerate(LABELS))])
        )
    paths = [tmp_path / split for split in COLOURS]
    assert dmmd.compare(paths).to_dict()["warnings"] == []
    (tmp_path / "train" / "0.nii").write_bytes(scan := b"a volume")
    assert "Only the tables were compared, and not: train/0.nii." in str(dmmd.compare(paths))
    (tmp_path / "train" / "1.nii").write_bytes(scan)
    with pytest.raises(dmmd.InputError, match=r"Most of “train” cannot be read.*not an image"):
        dmmd.compare(paths)
    (tmp_path / "test" / "images.h5").write_bytes(bytes(200_000))
    with pytest.raises(dmmd.InputError, match=r"Most of “test” cannot be read.*images\.h5"):
        dmmd.compare(paths[::-1])


def test_a_few_previews_are_not_compared_in_the_place_of_the_rest(tmp_path):
    folders = [write_discs(tmp_path / split, {colour: 6}) for split, colour in COLOURS.items()]
    for i in range(6):
        (folders[0] / f"red{i}.cr2").write_bytes(b"raw")
        (folders[0] / f"other{i}.nii").write_bytes(b"volume")
    assert dmmd.compare(folders, **QUICKLY).drifted()
    (folders[0] / "one more.nii").write_bytes(b"volume")
    with pytest.raises(dmmd.InputError, match="7 files, against 6 images"):
        dmmd.compare(folders, **QUICKLY)


@pytest.mark.parametrize("seed", range(20))
def test_every_file_of_a_dataset_is_an_item_a_table_or_listed(seed):
    rng, files, expected = np.random.default_rng(seed), {"top/first.png": discs("train")[0]}, {"first.png"}
    kinds = {".png": discs("test")[0], ".jpg": b"cut short", ".txt": b"words", ".bin": b"\0\1", ".csv": b"a,b\n1,2\n"}
    for i in range(12):
        folder, suffix = rng.choice(["", "x/", "x/y/", "images/"]), rng.choice(list(kinds))
        expected.add(name := f"file{i}{suffix}")
        is_packed = rng.random() < 0.3
        files[f"top/{folder}{f'pack{i}.zip' if is_packed else name}"] = (
            zipped({name: kinds[suffix]}) if is_packed else kinds[suffix]
        )
    dataset, *tables = discover([File.of_bytes(*file) for file in files.items()], whole=True, decode_all=True)
    paths = [*dataset.paths(), *(file.path for file in dataset.skipped), *(table.name for table in tables)]
    assert sorted(path.rpartition("/")[2] for path in paths) == sorted(expected)


def test_archives_nested_past_the_limit_are_listed():
    content = zipped({"deep.png": discs("train")[0]})
    for _ in range(3):
        content = zipped({"inner.zip": content})
    (dataset,) = discover(
        [File.of_bytes("top/a.zip", content), File.of_bytes("top/b.png", discs("test")[0])], whole=True
    )
    assert (dataset.paths(), "nested deeper" in dataset.skipped[0].reason) == (["b.png"], True)


@pytest.mark.parametrize(
    ("paths", "labels"),
    [
        (["images/1.png", "masks/1.png", "2.png", "2_mask.png"], {"images/1.png": "", "2.png": ""}),
        (
            ["images/no_label/1.png", "images/torn/1.png"],
            {"images/no_label/1.png": "no_label", "images/torn/1.png": "torn"},
        ),
        (["mask/1.png", "bare/1.png"], {"mask/1.png": "mask", "bare/1.png": "bare"}),
        (["train/cat/1.png", "test/dog/1.png"], {"train/cat/1.png": "cat", "test/dog/1.png": "dog"}),
    ],
)
def test_masks_are_no_photos_and_splits_no_labels(paths, labels):
    files = [File.of_bytes(f"top/{path}", discs("train")[0]) for path in paths]
    (dataset,) = discover(files, whole=True)
    assert dict(zip(dataset.paths(), dataset.values("label"), strict=True)) == labels
    assert len(dataset.skipped) == len(paths) - len(labels)


def test_a_stray_picture_is_no_dataset_and_a_counter_no_date():
    names = [f"top/{split}/IMG_19{50 + i}_jpg.rf.{i:032}.png" for split in COLOURS for i in range(6)]
    found = discover([File.of_bytes(name, discs("train")[0]) for name in [*names, "top/example.png"]])
    assert [(part.name, part.period) for part in found if isinstance(part, Dataset)] == [
        ("test", None),
        ("train", None),
    ]
    assert [file.path for file in found[0].skipped] == ["../example.png"]


def test_a_competitions_tables_and_unix_times(tmp_path):
    for split in COLOURS:
        (tmp_path / split).mkdir()
        for i, content in enumerate(discs(split)):
            (tmp_path / split / f"{i}.png").write_bytes(content)
    rows = [f"{i},{label},{1000 * (1_704_110_400 + 2_700_000 * (i % 2))}" for i, label in enumerate(LABELS)]
    (tmp_path / "train_labels.csv").write_text("\n".join(["id,label,shot", *rows]))
    (tmp_path / "sample_submission.csv").write_text("\n".join(["id,label", *(f"test/{i},cat" for i in range(16))]))
    items = dmmd.compare(tmp_path, **QUICKLY).items()
    assert items["label"].to_pylist() == [None] * 16 + LABELS
    assert dmmd.compare(tmp_path, group_by="shot:month", **QUICKLY).result.names == ["2024-01", "2024-02", "undated"]


def written(tmp_path, name, header, rows):
    text = "\n".join([header, *(",".join(f'"{cell}"' for cell in row) for row in rows)])
    (tmp_path / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode()))
    return tmp_path / f"{name}.csv.gz"


def test_remarks_among_numbers_hide_no_shift_and_spellings_invent_none(tmp_path):
    rng = np.random.default_rng(0)
    levels, jobs = rng.normal(20, 5, (3, 200)).round(2), rng.choice(["Pilot", "Nurse"], (3, 200))
    usual = written(tmp_path, "usual", "level,job", zip(levels[0], jobs[0], strict=True))
    shouted = written(
        tmp_path, "shouted", "level,job", zip(levels[1], [f"{job.upper()}." for job in jobs[1]], strict=True)
    )
    moved = written(tmp_path, "moved", "level,job", zip(["<5"] * 40 + list(levels[2, 40:] + 15), jobs[2], strict=True))
    assert not (same := dmmd.compare([usual, shouted])).drifted()
    assert "were taken for one value" in str(same)
    assert dmmd.compare([usual, moved]).findings[0].by == "level"


@pytest.mark.parametrize(
    "spell", [lambda row: row[:4], lambda row: [row], lambda row: f"[{', '.join(f'np.float32({x})' for x in row)}]"]
)
def test_embeddings_written_as_text_are_vectors(tmp_path, spell):
    rows = np.random.default_rng(0).normal([[[0]], [[1]]], size=(2, 40, 20)).round(3).tolist()
    tables = [
        written(tmp_path, name, "label,embedding", [("x", ""), *(("x", spell(row)) for row in own)])
        for name, own in zip("ab", rows, strict=True)
    ]
    comparison = dmmd.compare(tables)
    assert (comparison.drifted(), len(comparison.items())) == (True, 80)
    assert "is empty were left out (1)" in str(comparison)


def test_tables_in_memory_are_matched_by_column_name():
    age, income = np.random.default_rng(0).normal([[[40]], [[50_000]]], [[[8]], [[12_000]]], (2, 3, 200))
    tables = {
        "train": pa.table({"age": age[0], "income": income[0]}),
        "reordered": pa.table({"income": income[1], "age": age[1]}),
        "older": pa.table({"age": age[2] + 24, "income": income[2]}),
    }
    assert [pair["differs"] for pair in dmmd.compare(tables).to_dict()["pairs"]] == [False, True, True]


@pytest.mark.parametrize(
    ("hold", "label"),
    [
        (lambda files: files, None),
        (lambda files: [Image.open(io.BytesIO(file.read_bytes())) for file in files], None),
        (lambda files: np.array([Image.open(io.BytesIO(file.read_bytes())) for file in files]), None),
        (lambda files: [(str(file), "disc") for file in files], "disc"),
        (lambda files: [{"image": Image.open(io.BytesIO(file.read_bytes())), "label": 3} for file in files], "3"),
    ],
    ids=["paths", "PIL", "array", "pairs", "rows"],
)
def test_images_in_memory_give_what_their_files_do_and_can_be_saved(tmp_path, hold, label):
    folders = {split: write_discs(tmp_path / split, {colour: 9}) for split, colour in COLOURS.items()}
    comparison = dmmd.compare({split: hold(sorted(folder.iterdir())) for split, folder in folders.items()}, **QUICKLY)
    assert comparison.to_dict()["pairs"] == dmmd.compare(folders, **QUICKLY).to_dict()["pairs"]
    assert dmmd.open(comparison.save()).items()["label"].to_pylist() == [label] * 18


@pytest.mark.parametrize("seed", range(40))
def test_no_file_of_any_layout_is_dropped_without_a_word(seed):
    """Each file is an item, is in a table or is listed; or else it is a document that lies in no dataset."""
    rng, picture, files = np.random.default_rng(seed), discs("train")[0], {}
    kinds = {".png": picture, ".jpg": b"cut", ".nii": b"volume", ".csv": b"a,b\n1,2\n", ".xml": b"<annotation/>"}
    folders = rng.choice(["", "a/", "a/x/", "b/", "images/", "masks/", "c/images/", "labels/"], rng.integers(1, 5))
    for i in range(30):
        suffix = rng.choice(list(kinds), p=[0.5, 0.1, 0.2, 0.1, 0.1]) if i else ".png"
        files[f"top/{rng.choice(folders)}{rng.integers(12)}{suffix}"] = kinds[suffix]
    parts = discover([File.of_bytes(*file) for file in files.items()], whole=seed % 4 == 0, decode_all=True)
    named = Counter()
    for part in parts:
        if isinstance(part, Dataset):
            named.update(normpath(f"{part.folder}/{path}") for path in [*part.paths(), *(f.path for f in part.skipped)])
        elif not part.made_from:
            named[f"{part.folder}/{part.name.rpartition('/')[2]}"] += 1
    assert {path: named[path] for path in files if not path.endswith(".xml")} == {
        path: 1 for path in files if not path.endswith(".xml")
    }
    assert named.keys() <= files.keys()
