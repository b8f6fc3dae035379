"""The routes, CSV columns and share addresses of 12afb2d. Entries are only ever added here."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest

from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import create_server
from tests.helpers import predictions_for, restored_release

ITEM_COLUMNS = ["dataset", "path", "label"]
NEAREST = ["nearest exemplar", "exemplar name"]
WEIGHTS = [f"{what} {name}" for name in ("train", "live") for what in ("weight", "low", "high")]
COLUMNS = {
    "exemplars.csv": ["exemplar", "name", *ITEM_COLUMNS, *WEIGHTS, "ratio live / train", "confirmed"],
    "criticisms.csv": ["kind", *ITEM_COLUMNS, "witness", *NEAREST],
    "label-next.csv?count=3": [*ITEM_COLUMNS, *NEAREST, "predicted by net"],
    "importance.csv?a=0&b=1": [*ITEM_COLUMNS, "importance weight", *NEAREST],
    **{
        f"selection.csv?pick={pick}&of=1": [*ITEM_COLUMNS, *NEAREST, "predicted by Decision tree"]
        for pick in ("near:0", "wrong:0,0", "confused:0,0,1", "lasso:0,0,999,0,999,999", "copies:0,1", "shifted:0")
    },
}
# Each parameter of a share address: an address without it, and the parameter, which must change what is shown.
VIEW_PARAMETERS = {
    "images": [
        *(("", f"view={view}") for view in ("bubbles", "differences", "criticisms", "model", "map", "tests")),
        *(("", f"view={view}") for view in ("fairness", "fit", "export")),
        ("view=bubbles", "exemplars=apart"),
        ("view=differences", "ratio=7"),
        ("view=differences", "a=1&b=0"),
        ("view=criticisms", "kind=outliers"),
        ("view=criticisms", "kind=duplicates"),
        ("view=model", "model=3"),
        *(("view=map", f"colour={colour}") for colour in ("label", "witness", "error")),
        ("view=map", "pins=hidden"),
        ("view=tests", "method=me"),
        ("view=export", "count=3"),
    ],
    "weeks": [
        ("", "view=timeline"),
        ("view=overview", "a=3&b=9"),
        ("view=bubbles", "panels=large"),
        ("view=bubbles", "datasets=0,2"),
        ("view=timeline", "sort=mean"),
        ("view=timeline", "sort=change"),
    ],
    "tables": [
        ("view=fairness&target=0&sensitive=1", "method=cfair"),
        ("view=fairness&target=0&sensitive=1&method=cfair&level=1", "level=3"),
    ],
}


@pytest.fixture
def release(tmp_path):
    return restored_release(tmp_path)


@pytest.fixture
def store(release):
    return release.store


def test_downloads_keep_their_addresses_and_columns(owner, server, release):
    images = release.comparisons["images"]
    for client, address in ((owner, f"/c/{images['id']}"), (server.test_client(), f"/s/{images['token']}")):
        for name, columns in COLUMNS.items():
            header = next(csv.reader(io.StringIO(client.get(f"{address}/{name}").data.decode("utf-8-sig"))))
            assert [column for column in header if column in columns] == columns, name
        exemplar = client.get(f"{address}/result.json").json["exemplars"][0]
        assert exemplar["name"] == "The first"
        assert client.get(f"{address}/items/0").json.keys() >= {"picture", "caption"}
        for size in ("small", "large", "full"):
            assert client.get(f"{address}/images/{exemplar['digest']}/{size}.webp").mimetype == "image/webp"
        assert [client.get(address + rest).mimetype for rest in ("", "/report.html")] == ["text/html"] * 2


def test_share_addresses_keep_their_parameters(server, call, release):
    viewer = server.test_client()
    for name, changes in VIEW_PARAMETERS.items():
        path = f"/s/{release.comparisons[name]['token']}"
        for query, parameter in changes:
            before, after = (call(viewer, "view", path=path, query=text) for text in (query, f"{query}&{parameter}"))
            assert "<h2>" in after, parameter
            assert after != before, parameter
    path = f"/s/{release.comparisons['images']['token']}"
    panels = ["exemplar=1", "item=70", "pick=confused:0,0,1", "pick=confused:0,0,1&of=1"]
    shown = {call(viewer, "detail", path=path, selection=text) for text in [*panels, f"{panels[-1]}&page=1"]}
    assert len(shown) == 5
    assert all(".webp" in panel for panel in shown)


def test_a_script_can_upload_without_a_worker(store, release, tmp_path, monkeypatch):
    monkeypatch.setenv("DMMD_IMPORT_ROOTS", str(release.inputs))
    client = create_server(Workspace(store), "127.0.0.1").test_client()
    begun = client.post("/uploads?fingerprint=unfinished").json
    address, picture = f"/uploads/{begun['id']}", (release.inputs / "later" / "red0.png").read_bytes()
    assert len(begun["received"]) == 5

    form = {"paths": '["later/one.png"]', "unsent": '{"later/big.png": "large"}', "files": (io.BytesIO(picture), "f")}
    assert client.post(f"{address}/files", data=form).json == {"received": 2}
    packed = Path(shutil.make_archive(tmp_path / "packed", "zip", release.inputs / "later")).read_bytes()
    assert client.post(f"{address}/archive?name=packed.zip&offset=0", data=packed).json == {"size": len(packed)}
    for step in ("unpack?name=packed.zip", f"import?path={release.inputs / 'shop' / 'live'}"):
        assert json.loads(client.post(f"{address}/{step}").text.splitlines()[-1]) == {"done": True}
    datasets = store.datasets.get(client.post(f"{address}/finish").json["datasets"])
    assert [(dataset.name, dataset.size) for dataset in datasets] == [("later", 6), ("live", 50), ("packed", 12)]
    assert client.get(f"/d/{datasets[0].id}/images/{store.datasets.samples(datasets[0].id, 1)[0]}/small.webp").data
    refused = client.post(f"{address}/finish")
    assert (refused.status_code, list(refused.json)) == (400, ["error"])


def test_login_health_and_predictions_keep_their_routes(server, release):
    client, address = server.test_client(), f"/c/{release.comparisons['images']['id']}"
    assert client.get("/healthz").json.keys() >= {"status", "workers"}
    assert client.post("/login", data={"password": "sesame"}).status_code == 302
    assert [client.get(page).status_code for page in ("/", "/new")] == [200, 200]
    table = predictions_for(release.inputs / "shop")
    assert client.post(f"{address}/predictions?name=net.csv", data=table).json == {"model": 0}
    assert client.post("/logout").status_code == 302
    assert client.get(address).location.startswith("/login")
