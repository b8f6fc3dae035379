import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.render import differences, tests
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.stats.two_sample.interface import METHODS
from dmmd_dash.store import schema
from dmmd_dash.web import urls
from dmmd_dash.web.cache import forget_views
from dmmd_dash.web.markup import render
from dmmd_dash.web.views import VIEWS
from tests.helpers import predictions_for, upload, work_off, write_discs, write_people


def test_a_view_is_drawn_once_per_address(owner, call, store, finished, monkeypatch):
    drawn, draw = [], differences.draw
    monkeypatch.setattr(differences, "draw", lambda *arguments: drawn.append(True) or draw(*arguments))
    path, token = urls.comparison(finished), store.shares.token(finished)
    assert call(owner, "view", path=path, query="view=differences") == call(
        owner, "view", path=path, query="view=differences"
    )
    assert len(drawn) == 1
    shared = call(owner, "view", path=urls.shared(token), query="view=differences")
    assert token in shared
    assert finished not in shared


def test_a_job_that_ends_while_its_view_is_drawn_has_the_view_drawn_again(owner, call, store, finished, monkeypatch):
    job = owner.post(f"/api/v1/comparisons/{finished}/tasks/test", json={"a": 0, "b": 1, "method": "quick"}).json
    asked, draw = {"path": urls.comparison(finished), "query": "view=tests&a=0&b=1&method=quick"}, tests.draw
    monkeypatch.setattr(tests, "draw", lambda *arguments: (draw(*arguments), work_off(store))[0])
    first = call(owner, "view", **asked)
    assert all(part in first for part in ("Get a second opinion", "clock", job["id"]))
    again = call(owner, "view", **asked)
    assert "Quick test finds" in again
    assert "clock" not in again


def test_a_mangled_query_falls_back_to_the_defaults(owner, call, finished):
    path = urls.comparison(finished)
    for view in [*(view.name for view in VIEWS), "unknown"]:
        mangled = call(owner, "view", path=path, query=f"view={view}&a=9&b=x&ratio=nan&sort=%00&datasets=-1&kind=1")
        assert mangled == call(owner, "view", path=path, query=f"view={view}")
        assert "<h2>" in mangled, view


def test_the_chosen_pair_goes_along_to_other_views(owner, call, finished):
    tabs = call(owner, "toolbar", path=urls.comparison(finished), query="view=differences&a=2&b=0&ratio=3")
    assert re.search(r"\?view=export&amp;a=2&amp;b=0[^&]", tabs)
    assert "a=1" not in call(owner, "toolbar", path=urls.comparison(finished), query="view=model&a=1&b=1")


def test_a_missing_worker_is_only_reported_once_a_job_has_waited(owner, call, store, decades):
    path = urls.comparison(Workspace(store).comparisons.start(upload(store, decades), Settings(encoder="pixels")))
    location, later = {"path": path, "query": "", "selection": ""}, store.catalogue.now() + 600
    store.catalogue.change(schema.jobs.update().values(heartbeat=later))
    assert "Waiting for its turn" in call(owner, "page", location=location)
    store.catalogue.change(schema.jobs.update().values(heartbeat=0))
    assert "No worker is running" in call(owner, "page", location=location)
    store.workers.beat("here")
    assert "Waiting for its turn" in call(owner, "page", location=location)


def test_the_first_view_shows_each_finding_over_its_pictures_and_their_counterparts(owner, call, tmp_path):
    train = write_discs(tmp_path / "train", {"red": 40, "green": 20})
    live = write_discs(tmp_path / "live", {"red": 25, "green": 15, "blue": 20}, seed=1)
    path = dmmd.compare([train, live], encoder="pixels").save()
    card = call(owner, "view", path=path, query="").split("finding-1")[1].split("tallies")[0]
    own, others = (set(re.findall(r"alt=.{2}([a-z]+)", strip)) for strip in card.split("<figure>")[1:])
    assert own == {"blue"}
    assert others
    assert others <= {"red", "green"}


def test_a_pair_too_large_for_the_usual_test_is_offered_one_that_fits(owner, call, finished, monkeypatch):
    monkeypatch.setitem(METHODS, "fuse", replace(METHODS["fuse"], most_rows=50))
    path = urls.comparison(finished)
    assert "Linear-time test: " in call(owner, "view", path=path, query="view=tests")
    assert "takes 50 images, drawn at random" in call(owner, "view", path=path, query="view=tests&method=fuse")


@pytest.mark.parametrize(("parent", "title"), [("art/by_decade", "art / by_decade"), ("/home/client/tables", "tables")])
def test_many_datasets_are_titled_by_the_dropped_folder_and_never_by_a_path(store, decades, parent, title):
    four = [replace(each, folder=f"{parent}/{each.name}") for each in [*upload(store, decades)] * 2][:4]
    assert store.comparisons.get(Workspace(store).comparisons.start(four, Settings())).title == title


def test_the_chosen_test_is_kept_on_leaving_its_view(owner, call, finished):
    tabs = call(owner, "toolbar", path=urls.comparison(finished), query="view=bubbles&method=mmd")
    assert re.search(r"\?view=tests[^ ]*method=mmd", tabs)


def test_a_dataset_with_labels_but_no_predictions_is_told_so(owner, call, shop, tmp_path):
    lines = [line for line in predictions_for(shop).splitlines() if not line.startswith("live")]
    (tmp_path / "model.csv").write_text("\n".join(lines))
    comparison = dmmd.compare([shop / "train", shop / "live"], encoder="pixels")
    comparison.add_predictions(tmp_path / "model.csv")
    page = call(owner, "view", path=comparison.save(), query="view=model")
    assert "has no predictions for" in page
    assert "No labels show" not in page


def test_the_name_of_an_exemplar_is_in_every_view_of_it(owner, call, store, finished):
    for exemplar in range(len(dmmd.open(finished).result.exemplars)):
        store.comparisons.name_exemplar(finished, exemplar, f"Disc no. {exemplar}")
    work_off(store)
    for view in ("bubbles", "timeline", "differences", "map"):
        page = call(owner, "view", path=urls.comparison(finished), query=f"view={view}&a=0&b=2&pins=shown")
        assert ">Disc no. " in page, view
        assert view == "map" or "Disc no. " in page.partition("</h2>")[0], view


def test_a_heading_about_a_row_starts_with_a_capital(owner, call, tmp_path):
    path = dmmd.compare([write_people(tmp_path / "a.csv", 0), write_people(tmp_path / "b.csv", 1, 0.7)]).save()
    for view in ("bubbles", "differences"):
        assert "<h2>The one with " in call(owner, "view", path=path, query=f"view={view}")


@pytest.mark.parametrize(("after", "style"), [(0.01, "primary"), (0.03, "quiet")])
def test_weights_that_do_not_help_are_not_the_main_download(finished, after, style):
    found = SimpleNamespace(before=0.02, after=after, weights=[1, 2], effective_size=1.8)
    page = render(
        "export_weights.html", presenter=dmmd.open(finished).presenter(max), a=0, b=1, found=found, download=str
    )
    assert f'class="button {style}"' in page
    assert ("They do not help here" in page) == (style == "quiet")


@pytest.mark.parametrize("view", [view.name for view in VIEWS if not view.shows_pair])
def test_a_view_that_is_cached_for_every_pair_shows_none(owner, call, server, finished, view):
    pages = set()
    for pair in ("a=0&b=1", "a=2&b=0"):
        with server.app_context():
            forget_views()
        pages.add(call(owner, "view", path=urls.comparison(finished), query=f"view={view}&{pair}"))
    assert len(pages) == 1
