"""What a released version wrote, from `format-N-full.zip`: its data folder, its backup and its JSON."""

import csv
import io
import json
import os
import shutil

import numpy as np
import pytest
from alembic import command, config
from sqlalchemy import MetaData, create_engine

import dmmd_dash as dmmd
from dmmd_dash.cli import main
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.formats import FORMAT
from dmmd_dash.web import create_server
from tests.helpers import embeddings, restored_release, unpacked_release, upload, work_off


def move_catalogue(folder, url):
    """Into PostgreSQL, at the revision that it has, as if that release had been run there."""
    source, target = create_engine(f"sqlite:///{folder / 'catalogue.sqlite'}"), Catalogue(folder, url).engine
    with source.connect() as reading, target.begin() as writing:
        settings = config.Config(attributes={"connection": writing})
        settings.set_main_option("script_location", "dmmd_dash.store:migrations")
        command.upgrade(settings, reading.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())
        (tables := MetaData()).reflect(reading, only=lambda name, _: name != "alembic_version")
        for table in tables.sorted_tables:
            if rows := [dict(row) for row in reading.execute(table.select()).mappings()]:
                writing.execute(table.insert(), rows)
    source.dispose(), target.dispose()
    for file in folder.glob("catalogue.sqlite*"):
        file.unlink()


@pytest.fixture(params=range(1, FORMAT + 1), ids="format {}".format)
def version(request):
    return request.param


@pytest.fixture(params=["in place", pytest.param("restored", marks=pytest.mark.thorough)])
def release(request, version, tmp_path, database):
    if request.param == "restored":
        found = restored_release(tmp_path, version)
    else:
        found = unpacked_release(tmp_path, version)
        shutil.copytree(found.folder / "backup", tmp_path / "data")
        if database == "postgresql":
            move_catalogue(tmp_path / "data", os.environ["DMMD_DATABASE_URL"])
        found.store = Store(tmp_path / "data")
    yield found
    found.store.catalogue.engine.dispose()


def assert_contains(now, then, place):
    """Later versions may add keys, and nothing else."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_contains(now[key], value, f"{place}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for position, value in enumerate(then):
            assert_contains(now[position], value, f"{place}/{position}")
    else:
        assert now == then or now == pytest.approx(then, rel=1e-3, abs=1e-4), place


def any_equal_row(item):
    """Which of two rows of one age and job is picked depends on how the processor rounds."""
    kept = {key: value for key, value in item.items() if key not in ("id", "path", "row", "dataset")}
    return kept | {"fields": {key: value for key, value in item["fields"].items() if key in ("age", "job")}}


def parsed(name, text):
    if name.endswith(".json"):
        return json.loads(text)
    rows = csv.reader(io.StringIO(text.removeprefix("\ufeff")), quoting=csv.QUOTE_NONNUMERIC)
    header = next(rows)
    # The column that named the images was wrongly left empty then.
    return [{key: value for key, value in zip(header, row, strict=True) if key != "File"} for row in rows]


def test_everything_opens_whole_and_work_goes_on(release):
    store = release.store
    viewer = create_server(Workspace(store), "127.0.0.1").test_client()
    for title, comparison in release.comparisons.items():
        for name, text in comparison["downloads"].items():
            now = viewer.get(f"/s/{comparison['token']}/{name}").text
            assert_contains(parsed(name, now), parsed(name, text), f"{title}/{name}")
    assert (
        sorted([dataset.name, dataset.size, dataset.skipped] for dataset in store.datasets.newest(99))
        == release.datasets
    )

    (release.inputs / "added").mkdir()
    shutil.copy(release.inputs / "more.csv", release.inputs / "added")
    more = upload(store, release.inputs / "added")
    parents = {name: store.comparisons.get(found["id"]) for name, found in release.comparisons.items()}
    extended = [Workspace(store).comparisons.extend(parents[name].id, more) for name in ("tables", "saved tables")]
    resized = [
        Workspace(store).comparisons.resize(parents[name].id, 2)
        for name in ("split", "pool", "vectors", "by fair features")
    ]
    work_off(store)
    assert [store.results.load(id_).pairs[-1].differs for id_ in extended] == [True, True]
    assert [len(store.results.load(id_).exemplars) for id_ in resized] == [2] * 4
    for name, id_ in release.waiting.items():
        then = json.loads(release.comparisons[name]["downloads"]["result.json"])
        assert store.results.load(id_).names == [dataset["name"] for dataset in then["datasets"]]
    assert store.jobs.latest(parents["vectors"].id, "test").state == "done"


@pytest.mark.parametrize("version", range(3, FORMAT + 1), ids="format {}".format)
def test_a_monitor_keeps_its_history_its_link_and_its_token_and_goes_on(release, tmp_path, monkeypatch):
    monkeypatch.setenv("DMMD_PASSWORD", "sesame")
    then, workspace = release.monitor, Workspace(release.store)
    client = create_server(workspace, "127.0.0.1").test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {then['token']}"
    assert_contains(client.get("/api/v1/monitors/Weekly").json, then["about"], "about")
    assert_contains(client.get("/api/v1/monitors/Weekly/batches").json["items"], then["batches"], "batches")
    assert workspace.sharing.monitor_shared_by(then["link"]).name == "Weekly"
    np.save(tmp_path / "next.npy", embeddings(np.random.default_rng(5), 100, {21: 30}))
    assert main(["monitor", "add", "Weekly", str(tmp_path / "next.npy")]) == 1


@pytest.mark.parametrize(
    ("name", "paths", "added"),
    [
        ("images", ["discs/1970s", "discs/1980s", "discs/1990s"], "later"),
        ("tables", ["people/after.csv", "people/before.csv"], "more.csv"),
        ("vectors", ["set0.npy", "set1.npy"], "set2.npy"),
    ],
)
def test_the_same_seed_gives_the_same_result_and_its_json_extends(tmp_path, version, name, paths, added):
    folder = unpacked_release(tmp_path, version).folder
    then, paths = json.loads((folder / f"{name}.json").read_text()), [folder / "inputs" / path for path in paths]
    options = {"cache": False, "metadata": [folder / "inputs/discs/metadata.csv"] * (name == "images")}
    now = dmmd.compare(paths, **then["settings"], **options).to_dict()
    for dataset in then["datasets"]:
        del dataset["outliers"]  # They now go by novelty.
    expected = {key: then[key] for key in ("datasets", "exemplars", "pairs", "shifts")}
    if name == "tables":
        expected["exemplars"] = list(map(any_equal_row, then["exemplars"]))
        for dataset in then["datasets"]:
            dataset["criticisms"] = list(map(any_equal_row, dataset["criticisms"]))
        del then["pairs"][0]["confirmed"]  # It turns on which rows those are.
    if (version, name) == (3, "images"):  # Its scans took a straight edge for blockiness, which moves p a little.
        for pair, same in zip(then["pairs"], now["pairs"], strict=True):
            assert (pair.pop("p_value"), pair.pop("p_adjusted")) == pytest.approx(
                (same["p_value"], same["p_adjusted"]), abs=0.02
            )
    assert_contains(now, expected, name)

    later = dmmd.compare([*paths, folder / "inputs" / added], extend=folder / f"{name}.json", **options).to_dict()
    kept = [{key: exemplar[key] for key in ("path", "position")} for exemplar in then["exemplars"]]
    assert_contains(later["exemplars"][: len(kept)], kept, name)
    assert [dataset["new"] for dataset in later["datasets"]] == [False] * len(paths) + [True]
