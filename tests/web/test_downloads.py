import csv
import io
import re

import pytest

import dmmd_dash as dmmd
from dmmd_dash.cli import main
from dmmd_dash.render.exports.spreadsheets import as_csv
from dmmd_dash.services.workspace import Workspace
from tests.helpers import clusters, predictions_for, upload, work_off, write_discs, write_metadata


def table(response):
    assert response.status_code == 200
    return list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig"))))


def test_formulas_stay_text_and_numbers_stay_numbers():
    written = b"".join(as_csv([["=1+1", "+A1", "-A1", "@x", " =x", "a;=b", "-5", -0.5, None]])).decode("utf-8-sig")
    assert next(csv.reader([written])) == ["'=1+1", "'+A1", "'-A1", "'@x", "' =x", "a;=b", "-5", "-0.5", ""]
    assert '"a;=b"' in written


def test_every_table_downloads_through_a_share_link(server, store, labelled):
    store.comparisons.name_exemplar(labelled, 0, "=cmd()")
    Workspace(store).tasks.request(labelled, "importance", {"a": 0, "b": 1})
    work_off(store)
    result, address = store.results.load(labelled), f"/s/{store.shares.token(labelled)}"

    def get(name):
        return server.test_client().get(f"{address}/{name}")

    first, (a, b) = table(get("exemplars.csv"))[0], result.weights[:, 0]
    assert first["name"] == "'=cmd()"
    assert float(first["low live"]) <= float(first["weight live"]) == pytest.approx(b, abs=1e-5)
    assert float(first["ratio live / train"]) == pytest.approx(b / a, rel=1e-4)
    assert {row["kind"] for row in table(get("criticisms.csv"))} == {"under-covered", "outlier"}
    assert [row["dataset"] for row in table(get("label-next.csv?count=7"))] == ["live"] * 7
    regions = [table(get(f"selection.csv?pick=near:{i}&of=1")) for i in range(len(result.exemplars))]
    assert len({row["path"] for rows in regions for row in rows}) == 50
    assert max(table(get("importance.csv")), key=lambda row: float(row["importance weight"]))["label"] == "blue"
    assert get("result.json").json["exemplars"][0]["name"] == "=cmd()"
    assert "attachment" in get("report.html").headers["Content-Disposition"]
    for senseless in ("near:999", "near:-1", "lasso:1", "confused:0,0,0", "copies:0,9", "shifted:99", "x", ""):
        assert get(f"selection.csv?pick={senseless}").status_code == 404


def test_bad_predictions_leave_the_comparison_as_it_was(owner, call, labelled, shop):
    path = f"/c/{labelled}"
    before = call(owner, "view", path=path, query="view=model")
    refused = owner.post(f"{path}/predictions?name=net.csv", data=predictions_for(shop).replace("0.9", "9"))
    assert (refused.status_code, "row 41" in refused.json["error"]) == (400, True)
    assert call(owner, "view", path=path, query="view=model") == before
    assert owner.post(f"{path}/predictions?name=<i>.csv", data=predictions_for(shop)).json == {"model": 0}
    assert "&lt;i&gt;</bdi> is right on 98% of" in call(owner, "view", path=path, query="view=model")


def test_a_removed_model_is_gone_everywhere_and_links_to_another_still_hold(owner, call, labelled, shop):
    path = f"/c/{labelled}"

    def attach(name):
        return owner.post(f"{path}/predictions?name={name}.csv", data=predictions_for(shop)).json["model"]

    def predicted():
        return [name for name in table(owner.get(f"{path}/selection.csv?pick=near:0"))[0] if "predicted" in name]

    assert [attach("first"), attach("second")] == [0, 1]
    assert owner.delete(f"/api/v1/comparisons/{labelled}/models/0").status_code == 204
    assert predicted() == ["predicted by second"]
    assert "<bdi>first" not in call(owner, "view", path=path, query="view=model&model=0")
    assert [owner.get(f"{path}/selection.csv?pick=confused:{i},0,1").status_code for i in (0, 1)] == [404, 200]
    assert attach("first") == 0
    assert "first</bdi> is right on 98%" in call(owner, "view", path=path, query="view=model&model=0")


def test_no_answer_but_the_map_grows_with_the_items(owner, call):
    def sizes(count):
        data = clusters(0, sizes=(count, count))
        path = dmmd.compare(data, labels={name: rows[:, 0] > 0 for name, rows in data.items()}, exemplars=8).save()
        views = ("overview", "bubbles", "differences", "criticisms", "model", "fit", "export")
        answers = [call(owner, "view", path=path, query=f"view={view}") for view in views]
        each_finding = len(answers.pop(0)) / len(dmmd.open(path).findings)
        return [each_finding, *map(len, answers), len(call(owner, "detail", path=path, selection="exemplar=0"))]

    assert all(large < 1.3 * small for small, large in zip(sizes(500), sizes(10_000), strict=True))


def test_the_command_line_writes_a_report_and_saves_into_the_dashboard(owner, call, shop, tmp_path, capsys):
    (tmp_path / "net.csv").write_text(predictions_for(shop))
    options = ["--predictions", tmp_path / "net.csv", "--report", tmp_path / "r.html", "--save", "--title", "<b>Shop"]
    assert main(list(map(str, ["compare", shop / "train", shop / "live", "--encoder", "pixels", *options]))) == 0
    report = (tmp_path / "r.html").read_text()
    assert "<title>&lt;b&gt;Shop" in report
    assert "is right on 98%" in report
    path = re.search(r"/c/\w+", capsys.readouterr().err)[0]
    assert "is right on 98%" in call(owner, "view", path=path, query="view=model")
    assert owner.get(owner.get(f"{path}/items/70").json["picture"]).mimetype == "image/webp"


def test_a_saved_comparison_can_be_resized_and_extended(store, decades, tmp_path):
    made = dmmd.compare(decades, metadata=write_metadata(decades), encoder="pixels")
    parent = store.comparisons.get(made.save().removeprefix("/c/"))
    added = upload(store, write_discs(tmp_path / "2000s", {"black": 9}))
    children = Workspace(store).comparisons.resize(parent.id, 2), Workspace(store).comparisons.extend(parent.id, added)
    store.comparisons.delete(parent.id)
    work_off(store)
    resized, extended = map(store.results.load, children)
    assert (len(resized.exemplars), extended.names[-1]) == (2, "2000s")
    assert extended.exemplars[0].fields == made.to_dict()["exemplars"][0]["fields"] != {}


def test_a_notebook_gets_pictures(decades):
    shown = dmmd.compare(decades, encoder="pixels")._repr_html_()
    assert "1970s and 1990s differ" in shown
    assert shown.count("data:image/webp") >= 3
