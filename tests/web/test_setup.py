import re

import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services import previews
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import urls
from dmmd_dash.web.pages import settings_form
from dmmd_dash.web.pages.preview import groupings
from dmmd_dash.web.query import Query
from tests.helpers import upload, upload_files, work_off, write_discs, write_people


def test_any_column_of_years_offers_decades_and_one_of_many_values_no_split(store):
    rows = "".join(f"{1890 + i % 40},{i % 3},n{i}\n" for i in range(300))
    table = upload_files(store, {"works.csv": f"Year painted,Room,Name\n{rows}".encode()})
    offered = groupings(previews.preview(store, table, Settings()))
    assert list(offered) == ["Year painted:decade", "Year painted:year", "Room"]


def test_images_are_offered_no_split_by_an_id_and_no_date_twice(store, tmp_path):
    files = sorted(write_discs(tmp_path / "discs", {"red": 130}).iterdir())
    rows = "".join(f"{file.name},{1890 + i % 40},{i % 3},n{i}\n" for i, file in enumerate(files))
    (tmp_path / "discs/metadata.csv").write_text(f"file,year,Room,Name\n{rows}")
    offered = groupings(previews.preview(store, upload(store, tmp_path / "discs"), Settings()))
    assert list(offered) == ["label", "year:decade", "year:year", "Room"]


def test_large_tables_are_previewed_outside_the_server(store, tmp_path, monkeypatch):
    tables = upload_files(store, {f"{i}.csv": write_people(tmp_path / "t.csv", i).read_bytes() for i in (1, 2)})
    here = previews.preview(store, tables, Settings())
    monkeypatch.setattr(previews, "_BYTES_IN_SERVER", 0)
    monkeypatch.setattr(previews, "typed_columns", lambda *_: pytest.fail("typed in the server"))
    apart = previews.preview(store, tables, Settings())
    assert (apart.groups, apart.tables, apart.left_out) == (here.groups, here.tables, here.left_out)
    assert apart.columns["job"].texts == here.columns["job"].texts
    assert list(apart.groups.values()) == [150, 150]


def test_changing_the_settings_starts_from_all_of_them_and_names_what_is_gone(owner, call, store, decades):
    datasets, workspace = upload(store, decades), Workspace(store)
    id_ = workspace.comparisons.start(datasets, Settings(encoder="pixels", seed=7, candidates=("1980s",)))
    work_off(store)
    record, inputs = workspace.comparisons.record(id_), workspace.comparisons.inputs(id_)
    values = settings_form.starting_values(Query(""), record.settings, inputs)
    assert (values["encoder"], values["seed"], values["candidates"]) == ("pixels", 7, [datasets[1].id])
    workspace.datasets.delete(datasets[0].id)
    path, _, query = urls.setup_like(record, workspace.comparisons.inputs(id_)).partition("?")
    assert re.search(
        "1970s.{0,80}deleted", call(owner, "page", location={"path": path, "query": query, "selection": ""})
    )
    assert dmmd.open(id_).result.names == ["1970s", "1980s", "1990s"]
