"""A monitor's routes and page, where the browser's journey does not go."""

import socket
from types import SimpleNamespace

import pytest

from dmmd_dash.analysis.monitoring.courses import Course
from dmmd_dash.cli import main
from dmmd_dash.examples.weekly import weeks
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web.visit import Visit
from tests.helpers import predictions_for, upload, work_off, write_discs

API = "/api/v1"


def test_batches_come_from_datasets_or_the_server_and_an_undelivered_alert_is_shown(
    owner, store, call, shop, monkeypatch
):
    monkeypatch.setenv("DMMD_IMPORT_ROOTS", str(shop))
    monkeypatch.setattr("dmmd_dash.services.alerts._PAUSES", ())
    live, train = upload(store, shop)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        asked = {"datasets": [train.id], "settings": {"encoder": "pixels"}, "horizon": 4}
        notify = f"json://127.0.0.1:{deaf.getsockname()[1]}"
        made = owner.post(f"{API}/monitors", json=asked | {"name": "m", "notify": notify}).json
        sources = {"datasets": [live.id]}, {"path": str(shop / "live")}
        jobs = [owner.post(f"{API}/monitors/m/batches", json=own).json["id"] for own in sources]
        work_off(store)
        assert owner.post(f"{API}/monitors/m/alerts").status_code == 409
    jobs = [owner.get(f"{API}/jobs/{job}").json for job in jobs]
    assert [(job["batch"], job["is_new"]) for job in jobs] == [(1, True), (1, False)]
    assert "has not been delivered" in call(owner, "monitor-jobs", path=made["url"], query="")
    assert owner.get(f"{API}/monitors/m").json["unsent"] == ["live"]
    assert (len(owner.get(f"{API}/datasets").json["items"]), owner.get(f"{API}/comparisons").json["items"]) == (2, [])
    assert owner.delete(f"{API}/monitors/m").status_code == 204
    assert (owner.get(f"{API}/monitors").json["items"], list((store.folder / "results").iterdir())) == ([], [])


def test_accuracy_is_followed_where_batches_get_predictions_even_late(owner, store, call, shop, tmp_path, monkeypatch):
    header, *rows = predictions_for(shop).splitlines()
    for name in ("train", "live"):
        own = [row.removeprefix(f"{name}/") for row in rows if row.startswith(name)]
        (tmp_path / f"{name}.csv").write_text("\n".join([header, *own]))
    monkeypatch.chdir(tmp_path)
    commands = ["create m shop/train --encoder pixels --predictions train.csv", "add m shop/live"]
    commands.append("add m shop/live --predictions live.csv")
    assert [main(["monitor", *command.split()]) for command in commands] == [0, 1, 1]
    page = call(owner, "followed", path=f"/m/{Workspace(store).monitors.get('m').id}", query="")
    accuracy = page.partition("Accuracy in each batch")[2]
    assert ("reference: 60 of 61" in accuracy, "live: 20 of 50" in accuracy) == (True, True)


@pytest.mark.parametrize(
    ("counts", "heading"),
    [
        ([10, 30], "growing"),
        ([10, 16, 23], "growing"),
        ([30, 10], "shrinking"),
        ([20, 28], "perhaps growing"),
        ([30, 32], "about steady"),
    ],
)
def test_a_course_says_no_more_than_its_counts_show(counts, heading):
    sighting = SimpleNamespace(finding=SimpleNamespace(a="reference", more_in="week"))
    by_week = {f"week {number}": (count, 100) for number, count in enumerate(counts, 1)}
    assert Course(by_week, dict.fromkeys(by_week, sighting)).text == f"first seen in week 1, {heading}"


def test_the_example_has_eight_weeks_and_uses_no_image_twice():
    datasets = list(weeks())
    assert [dataset.size for dataset in datasets] == [600] + [100] * 8
    assert len({picture for dataset in datasets for picture in dataset.pictures()}) == 1400


def test_a_batchs_page_gives_the_monitors_own_number_for_a_finding(store, tmp_path):
    discs = {"usual": {"red": 60}, "one": {"red": 30, "blue": 30}, "two": {"red": 30, "green": 30}}
    usual, *batches = (write_discs(tmp_path / name, discs[name], seed) for seed, name in enumerate(discs))
    main(["monitor", "create", "m", str(usual), "--encoder", "pixels"])
    assert [main(["monitor", "add", "m", str(batch)]) for batch in batches] == [1, 1]
    workspace = Workspace(store)
    added = workspace.monitors.history(workspace.monitors.get("m")).batches
    visits = [Visit(workspace, workspace.comparisons.record(batch.comparison_id), "/c/") for batch in added]
    assert [visit.followed_as() for visit in visits] == [{}, {"1": 2}]
