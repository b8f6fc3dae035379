"""The JSON routes through which the dashboard makes its changes."""

import io
import json

import pytest

from dmmd_dash.services.running import perform
from tests.helpers import everything_stored, work_off

API = "/api/v1"


def sent(client, folder):
    files, upload = sorted(folder.glob("*/*")), client.post("/uploads").json["id"]
    form = {
        "paths": json.dumps([file.relative_to(folder.parent).as_posix() for file in files]),
        "files": [(io.BytesIO(file.read_bytes()), "file") for file in files],
    }
    assert client.post(f"/uploads/{upload}/files", data=form).status_code == 200
    return upload


def test_from_an_import_job_to_a_tasks_artifact(owner, store, decades):
    job = owner.post(f"{API}/datasets", json={"upload": sent(owner, decades)}).json
    assert (job["state"], job["comparison"], store.datasets.newest(9)) == ("queued", None, [])
    stages = []
    for _ in range(2):  # As after a kill between the work and its record.
        perform(store, store.jobs.get(job["id"]), lambda *report: stages.append(report))
    assert ("Reading the files", 64, 126) in stages
    work_off(store)
    datasets = owner.get(f"{API}/jobs/{job['id']}").json["datasets"]
    assert [dataset.id for dataset in store.datasets.newest(9)] == datasets

    asked = {"datasets": datasets, "settings": {"encoder": "pixels"}, "candidates": datasets[1:2]}
    started = owner.post(f"{API}/comparisons", json=asked).json
    work_off(store)
    assert {exemplar["dataset"] for exemplar in owner.get(f"{started['url']}/result.json").json["exemplars"]} == {
        "1980s"
    }
    job = owner.post(f"{API}/comparisons/{started['id']}/tasks/importance", json={"a": 0, "b": 1}).json
    assert owner.get(f"{API}/jobs/{job['id']}/artifact").status_code == 404
    work_off(store)
    assert len(owner.get(f"{API}/jobs/{job['id']}/artifact").json["weights"]) == 42


def test_a_folder_on_the_server_is_imported_by_a_job_within_the_roots(owner, store, decades, tmp_path, monkeypatch):
    (tmp_path / "private.png").write_bytes(next(decades.glob("*/*")).read_bytes())
    (decades / "1970s" / "link.png").symlink_to(tmp_path / "private.png")
    monkeypatch.setenv("DMMD_IMPORT_ROOTS", str(decades))
    assert "no such folder" in owner.post(f"{API}/datasets", json={"path": str(tmp_path)}).json["error"]
    owner.post(f"{API}/datasets", json={"path": str(decades)})
    monkeypatch.delenv("DMMD_IMPORT_ROOTS")
    work_off(store)
    assert [(dataset.size, dataset.skipped) for dataset in store.datasets.newest(9)] == [(42, 1), (42, 0), (42, 0)]


REFUSED = [
    ("POST /comparisons", "not JSON", 400),
    ("POST /comparisons", {"datasets": "all"}, 400),
    ("POST /comparisons", {"dataset": []}, 400),
    ("POST /comparisons", {}, 400),
    ("POST /comparisons", {"datasets": ["gone"]}, 404),
    ("POST /comparisons", {"example": "none"}, 400),
    ("POST /comparisons", {"datasets": ["DATASET"], "settings": {"encoder": "model.onnx"}}, 400),
    ("POST /comparisons", {"datasets": ["DATASET"], "settings": {"eps2": 0}}, 400),
    ("POST /comparisons", {"datasets": ["DATASET"], "pool": "gone"}, 400),
    ("POST /comparisons", {"datasets": ["DATASET"], "candidates": ["gone"]}, 400),
    ("POST /comparisons/ID/resize", {"exemplars": 0}, 400),
    ("POST /comparisons/ID/derive", {"job": "gone"}, 400),
    ("POST /comparisons/ID/tasks/compare", {}, 400),
    ("POST /comparisons/ID/tasks/importance", {"a": 0, "b": 9}, 400),
    ("POST /comparisons/ID/tasks/importance", [], 400),
    ("PATCH /comparisons/ID", {"title": " "}, 400),
    ("PATCH /comparisons/ID/exemplars/999", {"name": "x"}, 404),
    ("PATCH /comparisons/ID/links/gone", {"days": 7}, 404),
    ("DELETE /comparisons/gone", {}, 404),
    ("POST /datasets", {"upload": "gone"}, 400),
    ("POST /datasets/merge", {"groups": [["gone"]]}, 404),
    ("PATCH /datasets/gone", {"name": "x"}, 404),
    ("POST /jobs/gone/cancel", {}, 404),
    ("GET /comparisons/ID/tasks/map", {}, 405),
    ("POST /nothing", {}, 404),
]


def test_a_bad_request_says_why_and_changes_nothing(owner, store, finished):
    before, dataset = everything_stored(store), store.datasets.newest(1)[0].id
    for route, body, status in REFUSED:
        method, path = route.replace("ID", finished).split()
        text = body if isinstance(body, str) else json.dumps(body).replace("DATASET", dataset)
        answer = owner.open(API + path, method=method, data=text)
        assert (answer.status_code, list(answer.json)) == (status, ["error"]), (route, body)
    assert everything_stored(store) == before


@pytest.mark.parametrize(("error", "status"), [(OSError(28, "No space"), 507), (KeyError("secret"), 500)])
def test_a_failure_inside_is_told_without_its_details(owner, store, finished, monkeypatch, error, status):
    def fail(*_):
        raise error

    monkeypatch.setattr(store.comparisons, "rename", fail)
    answer = owner.patch(f"{API}/comparisons/{finished}", json={"title": "x"})
    assert (answer.status_code, "again" in answer.json["error"], "secret" in answer.text) == (status, True, False)
