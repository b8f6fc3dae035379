"""Data folders as wholes: old ones, newer ones, strangers, and backups."""

import json
import shutil
from contextlib import nullcontext

import pytest
from sqlalchemy import text

from dmmd_dash import InputError
from dmmd_dash.analysis.result_format import dump_result
from dmmd_dash.cli import main
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store, upkeep
from dmmd_dash.store.backup import back_up, restore
from dmmd_dash.store.formats import FORMAT
from tests.helpers import new_database, work_off


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_a_folder_from_a_newer_version_is_refused_untouched(store, finished):
    store.catalogue.engine.dispose()
    (store.folder / "dmmd.json").write_text(json.dumps({"format": FORMAT + 1}))
    before = contents(store.folder)
    with pytest.raises(InputError, match="newer"):
        Store(store.folder)
    assert contents(store.folder) == before


def test_a_catalogue_from_a_newer_version_is_refused(store):
    store.catalogue.change(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer"):
        Store(store.folder)


@pytest.mark.only_on("postgresql")
def test_a_folder_is_never_paired_with_another_catalogue(store, tmp_path):
    Store(tmp_path / "local", "")
    for folder, database in ((store.folder, ""), (tmp_path / "local", None), (tmp_path / "new", None)):
        with pytest.raises(InputError, match="does not belong"):
            Store(folder, database)


def test_a_backup_restores_into_either_database(store, finished, tmp_path, monkeypatch, database):
    token, child = store.shares.token(finished), Workspace(store).comparisons.resize(finished, 2)
    assert main(["backup", str(tmp_path / "backup")]) == 0
    assert main(["backup", str(tmp_path / "backup")]) == main(["restore", str(tmp_path / "backup")]) == 2
    expected, untouched = dump_result(store.results.load(finished)), contents(tmp_path / "backup")
    with new_database() if database == "postgresql" else nullcontext("") as url:
        shutil.rmtree(store.folder)
        monkeypatch.setenv("DMMD_DATABASE_URL", url)
        assert main(["restore", str(tmp_path / "backup"), "--data-dir", str(tmp_path / "restored")]) == 0
        assert contents(tmp_path / "backup") == untouched
        restored = Store(tmp_path / "restored")
        work_off(restored)
        assert dump_result(restored.results.load(restored.shares.subject(token))) == expected
        assert restored.jobs.latest(child, "compare").state == "done"
        assert all(
            dataset.read(digest)
            for dataset in restored.results.analysis(child).items.datasets
            for digest in dataset.pictures()
        )


def test_what_is_deleted_during_a_backup_is_whole_in_it_and_freed_afterwards(store, finished, tmp_path, monkeypatch):
    copy = shutil.copyfileobj

    def delete_meanwhile(*files):
        store.comparisons.delete(finished)
        for dataset in store.datasets.newest(10):
            store.datasets.delete(dataset.id)
        copy(*files)

    monkeypatch.setattr(shutil, "copyfileobj", delete_meanwhile)
    back_up(store, tmp_path / "backup")
    kept = Store(tmp_path / "backup", "")
    assert all(
        dataset.read(digest)
        for dataset in kept.results.analysis(finished).items.datasets
        for digest in dataset.pictures()
    )
    upkeep.sweep(store)
    assert not [*store.folder.glob("files/*/*"), *store.folder.glob("results/*")]


def test_a_backup_that_broke_off_is_not_taken_for_a_whole_one(store, finished, tmp_path, monkeypatch):
    copy = shutil.copyfileobj
    monkeypatch.setattr(shutil, "copyfileobj", None)
    with pytest.raises(TypeError):
        back_up(store, tmp_path / "backup")
    monkeypatch.setattr(shutil, "copyfileobj", copy)
    with pytest.raises(InputError, match="did not finish"):
        restore(tmp_path / "backup", tmp_path / "restored", "")
