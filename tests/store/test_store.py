import os

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from dmmd_dash import config
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.tasks.base import NO_PARAMETERS, NoParameters
from dmmd_dash.data.files import File
from dmmd_dash.services.computing import stored_inputs
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import schema, upkeep
from tests.helpers import disc, upload, work_off


def stored_files(store):
    return [
        path
        for folder in ("files", "cache", "results")
        for path in (store.folder / folder).rglob("*")
        if path.is_file()
    ]


def test_migrations_build_the_schema(store):
    with store.catalogue.engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_an_upload_becomes_datasets_with_skipped_files(store, decades):
    (decades / "1980s" / "notes.txt").write_text("hello")
    (decades / "1980s" / ".DS_Store").write_text("hello")
    datasets = upload(store, decades)
    assert [(dataset.name, dataset.size, dataset.skipped) for dataset in datasets] == [
        ("1970s", 42, 0),
        ("1980s", 42, 1),
        ("1990s", 42, 0),
    ]
    assert store.datasets.skipped(datasets[1].id, 5)[0].path == "notes.txt"
    assert store.datasets.newest(10) == datasets


def test_files_are_stored_once_and_a_batch_may_be_sent_twice(store):
    content, id_ = disc(np.random.default_rng(0), "red"), store.uploads.begin()
    for _ in range(2):
        store.uploads.add(id_, [File.of_bytes(path, content) for path in ("a/x.png", "../../a/y.png")])
    assert store.datasets.newest(10) == []
    assert [(each.name, each.size) for each in store.datasets.get(Workspace(store).imports.finish(id_))] == [("a", 2)]
    assert len(stored_files(store)) == 1


def test_a_file_past_the_limit_is_skipped(store, decades, monkeypatch):
    monkeypatch.setattr(config, "BYTES_PER_FILE", 10)
    assert "larger than the limit" in store.datasets.skipped(upload(store, decades)[0].id, 1)[0].reason


def test_abandoned_uploads_free_their_files(store, monkeypatch):
    store.uploads.add(store.uploads.begin(), [File.of_bytes("a/x.png", disc(np.random.default_rng(0), "red"))])
    store.uploads.forget_abandoned()
    assert stored_files(store)
    monkeypatch.setattr(config, "UNFINISHED_UPLOAD_DAYS", -1)
    store.uploads.forget_abandoned()
    assert not stored_files(store)


def test_sub_folders_can_be_joined_into_one_dataset(store, decades):
    parts = [each.id for each in upload(store, decades)]
    store.datasets.delete(store.datasets.merge(parts))
    assert len(store.datasets.get(parts)) == 3
    store.datasets.merge(parts, replace=True)
    assert [(dataset.name, dataset.size) for dataset in store.datasets.newest(10)] == [("discs", 126)]


def test_a_comparison_outlives_its_datasets_and_then_frees_the_disk(store, finished):
    for dataset in store.datasets.newest(10):
        store.datasets.rename(dataset.id, "other")
        assert store.datasets.used_by(dataset.id) == ["1970s vs 1980s vs 1990s"]
        store.datasets.delete(dataset.id)
    datasets = stored_inputs(store, store.comparisons.get(finished)).datasets
    assert [(dataset.name, len(dataset.items)) for dataset in datasets] == [("1970s", 42), ("1980s", 42), ("1990s", 42)]
    assert all(dataset.read(digest) for dataset in datasets for digest in dataset.pictures())
    store.comparisons.delete(finished)
    assert not stored_files(store)
    assert not store.catalogue.rows(schema.vectors.select())


def test_deleting_a_comparison_keeps_its_datasets(store, finished):
    store.comparisons.delete(finished)
    digests = [digest for dataset in store.datasets.newest(3) for digest in store.datasets.samples(dataset.id, 100)]
    assert len(digests) > 120
    assert all(map(store.files.read, digests))


def test_a_revoked_token_is_never_used_again(store, finished):
    token = store.shares.token(finished)
    assert (store.shares.token(finished), store.shares.subject(token)) == (token, finished)
    store.shares.revoke(finished)
    assert store.shares.token(finished) != token
    assert store.shares.subject(token) is None


def test_links_are_listed_and_revoked_one_by_one_and_expire_for_good(store, finished):
    first, second, third = (store.shares.create(finished) for _ in range(3))
    store.shares.revoke(finished, first)
    store.shares.expire(second, -1)
    store.shares.expire(second, None)
    store.shares.expire(third, 3600)
    assert [(link.token, bool(link.expires)) for link in store.shares.links(finished)] == [(third, True)]
    assert [store.shares.subject(each) for each in (first, second, third, "\0")] == [None, None, finished, None]


def test_deleting_one_comparison_never_breaks_another_of_the_same_images(store, finished, decades):
    other = Workspace(store).comparisons.start(upload(store, decades), Settings(encoder="pixels"))
    work_off(store)
    for dataset in store.datasets.newest(10):
        store.datasets.delete(dataset.id)
    store.comparisons.delete(finished)
    upkeep.sweep(store)
    assert all(
        dataset.read(digest)
        for dataset in store.results.analysis(other).items.datasets
        for digest in dataset.pictures()
    )


def test_a_sweep_clears_what_a_crash_left_and_nothing_else(store, finished):
    before = set(stored_files(store))
    store.files.put(b"stored, but never catalogued")
    store.results.save_artifact("deleted", "job", NO_PARAMETERS, NoParameters())
    (draft := store.folder / "results" / finished / "old.part").touch()
    os.utime(draft, (0, 0))
    upkeep.sweep(store)
    assert set(stored_files(store)) == before


@pytest.mark.only_on("sqlite")
def test_the_catalogue_shrinks_when_its_rows_go(store, finished):
    def pages():
        return store.catalogue.rows(text("PRAGMA page_count"))[0][0]

    full = pages()
    store.comparisons.delete(finished)
    for dataset in store.datasets.newest(10):
        store.datasets.delete(dataset.id)
    assert pages() < full / 3


@pytest.mark.only_on("postgresql")
def test_nothing_is_prepared_since_a_pooler_may_change_the_session(store):
    with store.catalogue.transaction() as connection:
        counts = [connection.exec_driver_sql("SELECT count(*) FROM pg_prepared_statements").scalar() for _ in range(9)]
    assert counts == [0] * 9
