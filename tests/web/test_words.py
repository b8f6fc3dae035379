import re

import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services import alerts
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import urls
from tests.helpers import upload, work_off, write_discs


@pytest.fixture
def described(fruity, orchard, owner, store):
    id_ = Workspace(store).comparisons.start([upload(store, own)[0] for own in orchard], Settings(encoder="pixels"))
    work_off(store)
    assert owner.post(f"/api/v1/comparisons/{id_}/tasks/describe", json={"vocabulary": "<b>kiwis"}).status_code == 202
    work_off(store)
    return id_


def suggested(page):
    return set(re.findall(r"class=.{2}suggested[^>]*><bdi>([^<]+)", page))


def test_a_share_link_shows_suggestions_and_the_owners_names_win(described, server, call, store):
    path, viewer = urls.shared(store.shares.token(described)), server.test_client()
    for view in ("overview", "bubbles", "differences"):
        assert "plums" in suggested(call(viewer, "view", path=path, query=f"view={view}")), view
    assert viewer.get(f"{path}/result.json").json["findings"][0]["words"][0] == "plums"
    assert '"plums"' in viewer.get(f"{path}/exemplars.csv").text
    for position in range(len(dmmd.open(described).result.exemplars)):
        store.comparisons.name_exemplar(described, position, "Mine")
    page = call(viewer, "view", path=path, query="view=differences").partition("</p>")[2].partition("</p>")[2]
    assert "Mine" in page
    assert not suggested(page)


def test_what_is_made_from_a_described_comparison_is_described_too(described, store, tmp_path):
    workspace = Workspace(store)
    added = upload(store, write_discs(tmp_path / "next", {"red": 30, "blue": 30}, seed=5))
    children = workspace.comparisons.resize(described, 6), workspace.comparisons.extend(described, added)
    monitor = workspace.monitors.start_from_comparison("Fruit", described, "train", 2, 0, None).monitor_id
    work_off(store)
    for child in map(dmmd.open, children):
        assert child.result.settings.vocabulary == ("<b>kiwis",)
        assert ["plums"] in [finding.words[:1] for finding in child.findings]
    (batch,) = store.batches.latest(monitor, 1)
    assert "look like this (plums)" in alerts._message(workspace.monitors.get(monitor), batch)[1]


def test_only_the_owner_asks_and_a_viewer_reads_the_answer(described, owner, server, call, store):
    address, viewer = f"/api/v1/comparisons/{described}/tasks/ask", server.test_client()
    assert viewer.post(address, json={"text": "plums"}).status_code == 401
    assert "a few words" in owner.post(address, json={"text": "x" * 101}).json["error"]
    for text in ("plums", "<img src=x>"):
        owner.post(address, json={"text": text})
    work_off(store)
    path = urls.shared(store.shares.token(described))
    page = call(viewer, "view", path=path, query="view=ask&text=Plums")
    assert "live has more images that fit “plums”" in page
    assert "<form" not in page
    assert "<img src=x>" not in page + call(viewer, "view", path=path, query="view=ask&text=<img src%3Dx>")
