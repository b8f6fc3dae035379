"""Every view and export of one comparison, with three datasets and two models, gives the same figures."""

import csv
import html
import io
import json
import re
import shlex
import socket
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.cli import main
from dmmd_dash.data.files import File
from dmmd_dash.phrases import percent
from dmmd_dash.render.words import figure
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store.formats import v2
from dmmd_dash.web.views import views_of
from tests.helpers import serving, upload, work_off, write_discs

COUNTS = {"week1": (30, 4), "week2": (17, 17), "week3": (4, 30)}


def words(markup):
    """The text of a page, or of a callback's answer."""
    markup = re.sub(r"<(script|style).*?</\1>", "", markup.replace("\\n", " ").replace('\\"', '"'), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def rows(response):
    return list(csv.DictReader(io.StringIO(response.text.removeprefix("\ufeff"))))


@pytest.fixture
def weeks(store, tmp_path):
    """Its id. The model “keen” is always right, and “red” always says red. The metadata has a row of another's."""
    folder, workspace = tmp_path / "path" / "to", Workspace(store)
    for t, (name, counts) in enumerate(COUNTS.items()):
        for i, (colour, count) in enumerate(zip(("red", "blue"), counts, strict=True)):
            write_discs(folder / name / colour, {colour: count}, seed=2 * t + i)
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*.png"))]
    (folder / "about.csv").write_text(
        "\n".join(["file,lens", *(f"{path},wide" for path in paths), "secret/patient.png,wide"])
    )
    id_ = workspace.comparisons.start(upload(store, folder), Settings(encoder="pixels"))
    work_off(store)
    lines = [f"{path},keen,{path.parent.name}\n{path},red,red" for path in paths]
    workspace.tasks.attach_predictions(
        id_, File.of_bytes("p.csv", "\n".join(["path,model,pred", *lines, "secret/2.png,red,red"]).encode())
    )
    return id_


def test_all_places_give_the_same_figures(weeks, owner, call, tmp_path, monkeypatch, capsys):
    address, comparison, query = f"/c/{weeks}", dmmd.open(weeks), "a=0&b=2&model=1"
    comparison.test("mmd", ["week1", "week3"])
    comparison.save()
    drawn = {
        view.name: call(owner, "view", path=address, query=f"view={view.name}&{query}")
        for view in views_of(comparison.result)
    }
    pages, report = (
        {name: words(view) for name, view in drawn.items()},
        words(owner.get(f"{address}/report.html?{query}").text),
    )
    content, items = owner.get(f"{address}/result.json").json, rows(owner.get(f"{address}/items.csv"))
    assert all("problem" not in view or "Something went wrong" not in view for view in drawn.values())
    assert (content["findings"], content["tests"]) == tuple(
        json.loads(json.dumps(comparison.to_dict()[key])) for key in ("findings", "tests")
    )

    for finding in content["findings"]:
        detail = finding["text"].removeprefix(finding["title"]).lstrip(":. ")[1:]
        assert all(detail in place for place in (pages["overview"], report, str(comparison)))
        members = [row for row in items if finding["id"] in row["findings"].split()]
        assert {name: sum(row["dataset"] == name for row in members) for name in COUNTS} == finding["counts"]
        assert len(rows(owner.get(f"{address}/selection.csv?pick=finding:{finding['id']}"))) == len(finding["items"])

    (pair,) = [pair for pair in content["pairs"] if (pair["a"], pair["b"]) == ("week1", "week3")]
    adjusted = figure(pair["p_adjusted"])
    assert all(f"{adjusted} allowing for the other tests" in place for place in (pages["overview"], report))
    assert f"own test {figure(pair['p_value'])}{adjusted}" in pages["tests"]
    assert f"week1 and week3 differ (p = {adjusted}" in str(comparison)

    exemplars = rows(owner.get(f"{address}/exemplars.csv?{query}"))
    assert all(row["file"] == row["path"] for row in exemplars)
    for row, exemplar in zip(exemplars, content["exemplars"], strict=True):
        assert float(row["weight week3"]) == pytest.approx(weight := exemplar["weights"]["week3"], rel=1e-5)
        assert weight < 0.01 or f"weight {percent(weight)}" in drawn["bubbles"]
    fell = max(exemplars, key=lambda row: float(row["weight week1"]) - float(row["weight week3"]))
    named = re.findall(r'data-exemplar=\\"(\d+)', drawn["timeline"].partition("fell most")[0])
    assert (named[-1], fell["confirmed"]) == (fell["exemplar"], "yes")

    assert all(
        f"red is right on {percent(30 / 34)} of week1 and {percent(4 / 34)} of week3" in place
        for place in (pages["model"], report)
    )

    command = re.search(r"dmmd compare .*?--fail-on-drift", pages["export"])[0].replace(
        "path/to/table", "path/to/about.csv"
    )
    monkeypatch.chdir(tmp_path)
    assert main([*shlex.split(command)[1:], "--json", "-"]) == 1
    assert [own["p_adjusted"] for own in json.loads(capsys.readouterr().out)["pairs"]] == [
        own["p_adjusted"] for own in content["pairs"]
    ]


def test_a_link_names_nothing_outside_its_comparison(weeks, store, server, owner, call):
    def seen(client, address):
        location = {"path": address, "query": "", "selection": ""}
        downloads = (client.get(f"{address}/{name}").text for name in ("result.json", "report.html?model=1"))
        return [
            call(client, "page", location=location),
            call(client, "view", path=address, query="view=model&model=1"),
            *downloads,
        ]

    assert all("secret/" in place for place in seen(owner, f"/c/{weeks}"))
    shared = seen(server.test_client(), f"/s/{store.shares.create(weeks)}")
    assert [("secret/" in place, "match no item" in place) for place in shared] == [(False, True)] * 4


def test_a_damaged_result_is_one_damaged_card(finished, labelled, store, owner, call):
    (store.folder / "results" / finished / "result.json").write_text("{")
    v2.read_result.cache_clear()
    cards = call(owner, "past-comparisons", query="")
    assert (cards.count("Damaged"), f"/c/{labelled}/images/" in cards) == (1, True)
    assert "dmmd check" in call(owner, "page", location={"path": f"/c/{finished}", "query": "", "selection": ""})
    assert owner.delete(f"/api/v1/comparisons/{finished}").status_code == 204


def test_logging_out_ends_every_copy_of_the_cookie(server, owner):
    (thief := server.test_client()).set_cookie("dmmd", owner.get_cookie("dmmd").value)
    assert thief.post("/uploads").status_code == 200
    owner.post("/logout")
    assert thief.post("/uploads").status_code == 401


def test_the_list_to_label_can_be_filled_in_and_attached(store, finished, owner):
    def to_label():
        return rows(owner.get(f"/c/{finished}/label-next.csv?a=0&b=2&count=6"))

    filled = [row | {"label": "disc"} for row in to_label()]
    (writer := csv.DictWriter(text := io.StringIO(), filled[0])).writeheader()
    writer.writerows(filled)
    assert owner.post(f"/c/{finished}/predictions?name=next.csv", data=text.getvalue()).json == {"model": None}
    assert {row["path"] for row in to_label()}.isdisjoint(row["path"] for row in filled)
    said = "\n".join(["path,pred", *(f"1990s/{row['path']},disc" for row in filled)])
    assert owner.post(f"/c/{finished}/predictions?name=net.csv", data=said).json == {"model": 0}
    assert dmmd.open(finished).models[0].scored.sum() == 6


def test_many_idle_connections_lock_nobody_out(store):
    with serving(store.folder) as site:
        address = urlsplit(site)
        held = [socket.create_connection((address.hostname, address.port)) for _ in range(200)]
        assert urlopen(f"{site}/healthz", timeout=20).status == 200
        for connection in held:
            connection.close()
