"""Damage stays local, is named, and can be mended."""

import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.cli import main
from dmmd_dash.errors import DamagedError
from dmmd_dash.jobs.queue import Queue
from dmmd_dash.services.maintenance import check
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store, backup, opening
from dmmd_dash.store.files import stored_path
from dmmd_dash.store.formats import documents, v2
from tests.helpers import disc, unpacked_release, upload, upload_files, work_off

QUICKLY = Settings(encoder="pixels", exemplars=3)


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    v2.read_result.cache_clear(), documents.read_document.cache_clear()


def test_a_damaged_image_is_named_skipped_and_mended_by_uploading_it_again(store, decades, tmp_path, capsys):
    datasets = upload(store, decades)
    assert main(["check"]) == 0
    row = min(store.datasets.file_rows(datasets[0].id))
    cut_short(stored_path(store.folder, row.digest))
    assert (main(["check"]), main(["backup", str(tmp_path / "backup")])) == (1, 1)
    assert capsys.readouterr().out.count(f"is damaged: it is {row.path}, in “1970s”. To mend it, upload") == 2
    id_ = Workspace(store).comparisons.start(datasets, QUICKLY)
    work_off(store)
    assert [(file.path, "damaged" in file.reason) for file in store.results.load(id_).datasets[0].skipped] == [
        (row.path, True)
    ]
    assert [own.id for own in upload(store, decades)] == [own.id for own in datasets]
    assert main(["check"]) == 0


@pytest.mark.only_on("sqlite")
def test_each_file_of_a_result_is_checked(store, finished):
    work_off(store)
    for name in [*v2.ANALYSIS_FILES, f"{store.jobs.latest(finished, 'map').id}.json"]:
        whole = (path := store.folder / "results" / finished / name).read_bytes()
        cut_short(path)
        assert [damage.path for damage in check(store.folder)[1]] == [f"results/{finished}/{name}"]
        path.write_bytes(whole)
    (path.parent / "hashes.json").unlink()
    assert check(store.folder)[1] == []
    cut_short(path.parent / "vectors.npy")
    assert len(check(store.folder)[1]) == 1


@pytest.mark.only_on("sqlite")
def test_a_damaged_map_is_set_aside_and_can_be_drawn_again(store, finished):
    work_off(store)
    cut_short(store.folder / "results" / finished / f"{store.jobs.latest(finished, 'map').id}.json")
    with pytest.raises(DamagedError, match="set aside"):
        dmmd.open(finished).run("map")
    assert len(dmmd.open(finished).run("map").numbers) == 126


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize(("name", "advice"), [("catalogue.sqlite", "Restore a backup"), ("dmmd.json", "write it anew")])
def test_a_damaged_catalogue_or_marker_is_one_line_of_advice(store, capsys, name, advice):
    store.catalogue.engine.dispose()
    cut_short(store.folder / name)
    assert main(["worker"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert name in line and advice in line


@pytest.mark.only_on("sqlite")
def test_a_damaged_queue_is_made_anew(store, decades):
    (store.folder / "queue.sqlite").write_bytes(b"not a database" * 99)
    workspace = Workspace(Store(store.folder))
    id_ = workspace.comparisons.start(upload(store, decades), QUICKLY)
    assert workspace.comparisons._queue.take("short") == store.jobs.latest(id_, "compare").id


@pytest.mark.only_on("sqlite")
def test_a_read_only_folder_and_an_old_backup_are_left_untouched(database, tmp_path, monkeypatch):
    shutil.copytree(unpacked_release(tmp_path, 1).folder / "backup", old := tmp_path / "old")
    before = {path: path.stat().st_mtime_ns for path in old.rglob("*")}
    assert main(["check", "--data-dir", str(old)]) == 0
    monkeypatch.setattr(
        backup, "os", SimpleNamespace(access=lambda *_: False, W_OK=os.W_OK)
    )  # Root may write anywhere.
    assert main(["backup", str(tmp_path / "copy"), "--data-dir", str(old)]) == 0
    assert {path: path.stat().st_mtime_ns for path in old.rglob("*")} == before


@pytest.mark.only_on("sqlite")
def test_a_few_damaged_files_are_listed_before_many_others(store):
    files = {f"top/{i}.doc": b"words" for i in range(9)} | {
        "top/z.png": b"\x89PNG",
        "top/a.png": disc(np.random.default_rng(0), "red"),
    }
    (dataset,) = upload_files(store, files)
    assert [file.path for file in store.datasets.skipped(dataset.id, 2)] == ["z.png", "0.doc"]


@pytest.mark.only_on("sqlite")
def test_sqlite_on_a_network_disk_is_warned_of(database, tmp_path, monkeypatch, caplog):
    (mounts := tmp_path / "mounts").write_text(f"/dev/a / ext4 rw 0 0\nserver:/x {tmp_path}/shared nfs4 rw 0 0\n")
    monkeypatch.setattr(opening, "_MOUNTS", mounts)
    for folder in ("local", "shared/data"):
        Store(tmp_path / folder)
    assert caplog.text.count("is on a network disk (nfs4)") == 1


@pytest.mark.only_on("postgresql")
def test_the_queue_reads_an_escaped_database_url_as_the_catalogue_does(database, tmp_path, monkeypatch):
    monkeypatch.setenv("DMMD_DATABASE_URL", os.environ["DMMD_DATABASE_URL"] + "&options=-c%20statement_timeout%3D60000")
    queue = Queue(Store(tmp_path / "data"))
    job = queue.request("import", {}, None, "import")
    assert queue.take("import") == job.id
