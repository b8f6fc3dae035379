"""Every route and every callback that the application has, tried by those who must learn and change nothing."""

import inspect
import json
import re

import pytest

from dmmd_dash.analysis.monitoring.rules import Rules
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import dialogs
from dmmd_dash.web.views import VIEWS
from tests.helpers import everything_stored, upload, work_off, write_discs

# What answers anyone, since it holds no data. A route that is added here must not either.
PUBLIC = re.compile(
    r"/(healthz|login|_dash-(layout|dependencies|update-component)|assets/.*|_dash-component-suites/.*)"
)
DIALOGS = re.findall(r'case "(.+)":', inspect.getsource(dialogs))


@pytest.fixture
def secret(store, labelled, tmp_path):
    """A comparison, values for every argument that points at it, and the words that would give it away."""
    store.comparisons.rename(labelled, "Top-secret")
    (workspace := Workspace(store)).tasks.request(labelled, "importance", {"a": 0, "b": 1})
    monitor = workspace.monitors.start_from_comparison("Top-secret", labelled, "train", 2, 0, None).monitor_id
    work_off(store)
    workspace.monitors.set_destination(workspace.monitors.get(monitor), "json://127.0.0.1/hushed")
    workspace.sharing.create_token("Top-secret")
    dataset = store.datasets.newest(1)[0]
    store.datasets.rename(dataset.id, "Top-secret")
    running = store.jobs.claim(store.jobs.request("map", {"unusual": True}, labelled, "short").id)
    store.jobs.report(running, "Top-secret", 0.5, None)
    values = {
        "digest": store.datasets.samples(dataset.id, 1)[0],
        "dataset": dataset.id,
        "id_": labelled,
        "job": running.id,
        "monitor": monitor,
        "batch": store.batches.latest(monitor, 1)[0].comparison_id,
    }
    return values | {
        "upload": store.uploads.begin(),
        "size": "small",
        "number": 1,
        "task": "apart",
        "token": "x",
    }, re.compile(r'Top-secret|"train"|(red|green|blue)\d+\.png')


@pytest.fixture(params=["stranger", "revoked token", "another link", "revoked link", "expired link"])
def outsider(request, server, store, secret, tmp_path):
    """A client, and the (kind, key) that it can try."""
    values, visitor, workspace = secret[0], server.test_client(), Workspace(store)
    own = [("c", values["id_"]), ("s", values["id_"]), ("m", values["monitor"]), ("s", values["monitor"])]
    if request.param == "revoked token":
        visitor.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {workspace.sharing.create_token('old')[1]}"
        assert visitor.get("/api/v1/monitors").status_code == 200
        workspace.sharing.revoke_token("old")
    elif request.param == "another link":
        discs = upload(store, write_discs(tmp_path / "other", {"black": 12}))
        other = workspace.comparisons.start(discs, Settings(encoder="pixels"))
        monitor = workspace.monitors.start_from_datasets("Other", discs, Rules(Settings(encoder="pixels")), None)
        work_off(store)
        token = workspace.sharing.add_link(monitor.monitor_id, reuse=False)
        own += [("s", store.shares.token(other)), ("s", token), ("s", f"{token}.{values['batch']}")]
    elif request.param != "stranger":
        for subject in (values["id_"], values["monitor"]):
            token = workspace.sharing.add_link(subject, reuse=False)
            store.shares.revoke(subject) if request.param == "revoked link" else store.shares.expire(token, -1)
            own.append(("s", token))
        own.append(("s", f"{token}.{values['batch']}"))
    return visitor, own


def route_requests(server, values, addresses):
    build = server.url_map.bind("localhost").build
    for rule in server.url_map.iter_rules():
        for kind, key in addresses:
            for name in (
                ("exemplars", "criticisms", "selection", "label-next", "importance", "features")
                if "name" in rule.arguments
                else [""]
            ):
                given = values | {
                    "kind": kind.replace("m", "c"),  # A monitor has a page, but no routes for files.
                    "key": key,
                    "name": name,
                    "path": f"{kind}/{key}",
                    "filename": "base.css",
                }
                given |= {"id_": values["monitor"]} if "/monitors/" in rule.rule else {}
                given |= {"package_name": "dash", "fingerprinted_path": "deps/none.js"}
                if "component-suites" not in rule.rule:
                    url = build(rule.endpoint, {each: given[each] for each in rule.arguments})
                    yield from ((method, f"{url}?pick=near:0") for method in rule.methods - {"HEAD", "OPTIONS"})


def callback_requests(server, values, addresses):
    def filled(part, state):
        id_ = json.loads(part["id"]) if part["id"].startswith("{") else part["id"]
        if isinstance(id_, dict):
            if ["ALL"] in id_.values():
                return []
            id_ = {name: values[name] if value == ["MATCH"] else value for name, value in id_.items()}
        return {"id": id_, "property": part["property"], "value": state.get(str(id_), 1)}

    pages = [f"/{kind}/{key}" for kind, key in addresses]
    queries = [
        f"view={view.name}&datasets={values['dataset']}&like={values['id_']}&extends={values['id_']}" for view in VIEWS
    ]
    for each in server.test_client().get("/_dash-dependencies").json:
        if each["clientside_function"]:
            continue
        outputs = [
            dict(zip(("id", "property"), part.rsplit(".", 1), strict=False))
            for part in each["output"].strip(".").split("...")
        ]
        acts = each["inputs"][0]["id"] == "ask"
        states = [{"path": path, "query": query, "selection": "item=0"} for path in pages for query in queries]
        asked = [
            {"ask": {"name": name, "id": values[subject], "query": "", "origin": "", "copy": False}}
            for name in DIALOGS
            for subject in ("dataset", "id_", "monitor")
        ]
        states += [states[0] | {"path": path} for path in ("/", "/new")]
        for state in asked if acts else states:
            state = state | {"location": state}
            made = [] if each["no_output"] else [filled(part, {}) for part in outputs]
            yield (
                each["output"],
                {
                    "output": each["output"],
                    "outputs": made[0] if len(made) == 1 else made,
                    "changedPropIds": [],
                    **{side: [filled(part, state) for part in each[side]] for side in ("inputs", "state")},
                },
            )


def test_no_route_or_callback_lets_an_outsider_see_or_change_anything(server, store, secret, outsider):
    (values, giveaway), (visitor, addresses), before = secret, outsider, everything_stored(store)
    for method, url in route_requests(server, values, addresses):
        response = visitor.open(url, method=method)
        assert response.status_code < 500 or PUBLIC.match(url), url
        assert not giveaway.search(response.get_data().decode(errors="replace")), url
        assert response.mimetype != "image/webp", url
        if response.status_code < 300 and not PUBLIC.match(url) and b'id="react-entry-point"' not in response.data:
            assert store.shares.subject(url.split("/")[2]) not in (None, values["id_"], values["monitor"]), url
    for name, body in callback_requests(server, values, addresses):
        response = visitor.post("/_dash-update-component", json=body)
        assert (response.status_code in (200, 204), giveaway.search(response.text)) == (True, None), name
    assert everything_stored(store) == before


def test_the_same_walk_does_reach_the_data_for_the_owner(server, owner, store, secret):
    """Or the test above would prove nothing."""
    values, giveaway = secret
    own = [("c", values["id_"]), ("m", values["monitor"])]
    fetched = [owner.get(url) for method, url in route_requests(server, values, own) if method == "GET"]
    assert (
        sum(
            each.mimetype == "image/webp" or bool(giveaway.search(each.data.decode(errors="replace")))
            for each in fetched
        )
        >= 10
    )
    requests = [(name, body) for name, body in callback_requests(server, values, own)]
    answers = [(name, owner.post("/_dash-update-component", json=body).text) for name, body in requests]
    assert len({name for name, text in answers if giveaway.search(text)}) >= 10
    assert not any("hushed" in text for _, text in answers), "not even the owner is shown where alerts go"
    assert not any(b"hushed" in each.data for each in fetched)


def test_a_live_link_starts_nothing_and_shows_no_path_of_the_server(server, store, secret, tmp_path):
    values, _ = secret
    failed = store.jobs.claim(store.jobs.request("algorithms", {"unusual": True}, values["id_"], "short").id)
    store.jobs.finish(failed, f"{tmp_path} cannot be read")
    token, viewer = Workspace(store).sharing.add_link(values["monitor"], reuse=False), server.test_client()
    link = [("s", store.shares.token(values["id_"])), ("s", token), ("s", f"{token}.{values['batch']}")]
    before = everything_stored(store)
    answers = [
        viewer.open(url, method=method).get_data().decode(errors="replace")
        for method, url in route_requests(server, values, link)
    ]
    answers += [
        viewer.post("/_dash-update-component", json=body).text for _, body in callback_requests(server, values, link)
    ]
    forbidden = (tmp_path.name, "data-request=", "data-dialog=", "hushed")
    assert not [each[:200] for each in answers if any(word in each for word in forbidden)]
    assert everything_stored(store) == before
