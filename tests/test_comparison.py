"""One `Comparison`, live or opened."""

import hashlib
import io
import pickle
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest
from PIL import Image

import dmmd_dash as dmmd
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import image_dataset
from dmmd_dash.data.items import Item
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.progress import silent
from dmmd_dash.services import recipes
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import create_server
from tests.helpers import clusters, disc, encoded, predictions_for, upload, write_metadata, write_people


def test_an_opened_comparison_is_the_one_that_was_saved(shop, store, tmp_path):
    live = dmmd.compare(shop, encoder="pixels")
    live.test("mmd")
    (tmp_path / "net.csv").write_text(predictions_for(shop))
    live.add_predictions(tmp_path / "net.csv")
    path = live.save("Shop")
    token = store.shares.token(path[3:])
    for address in (path, path[3:], f"https://example.org/dmmd{path}?view=map", f"/s/{token}"):
        opened = dmmd.open(address)
        assert type(opened) is type(live) is dmmd.Comparison
        assert (opened.id, opened.title, opened.to_dict(), str(opened)) == (path[3:], "Shop", live.to_dict(), str(live))
    opened.report(tmp_path / "report.html")
    assert "net</bdi> is right on" in (tmp_path / "report.html").read_text("utf-8")
    assert "data:image/webp" in opened._repr_html_()


def test_what_is_added_to_an_opened_comparison_is_saved_in_place_and_once(finished, store):
    opened = dmmd.open(finished)
    outcome = opened.test("mmd")
    assert "tests" not in dmmd.open(finished).to_dict()
    assert opened.save("Renamed") == opened.save() == f"/c/{finished}"
    assert (dmmd.open(finished).to_dict()["tests"], dmmd.open(finished).title) == ([outcome], "Renamed")
    assert len(store.comparisons.newest(9)) == 1


def test_an_opened_comparison_extends(finished, decades):
    datasets = {folder.name: folder for folder in sorted(decades.iterdir())} | {"again": decades / "1980s"}
    assert dmmd.compare(datasets, extend=dmmd.open(finished)).to_dict()["datasets"][-1]["new"]


def test_what_cannot_be_opened_says_why(store, decades, tmp_path):
    waiting = Workspace(store).comparisons.start(upload(store, decades), Settings())
    for address, message in (("/c/00ff", "no such comparison"), (waiting, "not finished"), ("/s/x", "does not work")):
        with pytest.raises(dmmd.InputError, match=message):
            dmmd.open(address)
    with pytest.raises(dmmd.InputError, match="no data folder"):
        dmmd.open(waiting, data_dir=tmp_path / "elsewhere")
    assert not (tmp_path / "elsewhere").exists()


def test_a_file_that_changed_since_it_was_compared_is_not_saved_in_silence(decades):
    comparison = dmmd.compare(decades, encoder="pixels")
    (decades / "1980s" / "1983_red0.png").write_bytes(disc(np.random.default_rng(9), "black"))
    with pytest.raises(dmmd.InputError, match=r"1980s/1983_red0\.png has changed"):
        comparison.save()


def test_figures_show_the_results_weights_and_hold_their_pictures(finished):
    comparison = dmmd.open(finished)
    figures = {name: comparison.figure(name) for name in ("bubbles", "timeline", "map", "differences", "fit")}
    weights = comparison.result.weights
    assert all(isinstance(figure, go.Figure) for figure in figures.values())
    for own, trace in zip(weights, figures["bubbles"].data, strict=True):
        assert dict(trace.customdata) == {i: weight for i, weight in enumerate(own) if weight}
    bubbles = [weight for trace in figures["bubbles"].data for _, weight in trace.customdata]
    areas = np.array([image.sizex for image in figures["bubbles"].layout.images]) ** 2 / bubbles
    assert np.ptp(areas) < 1e-6 * areas.mean()
    assert sorted(trace.y for trace in figures["timeline"].data) == sorted(map(tuple, weights.T))
    assert [(trace.name, len(trace.x)) for trace in figures["map"].data] == [
        (name, 42) for name in comparison.result.names
    ]
    assert all("image/webp" in image.source for figure in figures.values() for image in figure.layout.images)


def test_figures_work_for_tables_and_say_when_they_do_not_apply(tmp_path):
    pair = dmmd.compare([write_people(tmp_path / f"{name}.csv", seed) for seed, name in enumerate("ab")], exemplars=4)
    assert len(pair.figure("bubbles").layout.images) > 4
    for comparison, name, message in [
        (pair, "timeline", "at least three"),
        (pair, "pie", "Choose one of: bubbles"),
        (dmmd.compare(clusters(0, sizes=[30])), "differences", "two datasets"),
    ]:
        with pytest.raises(dmmd.InputError, match=message):
            comparison.figure(name)


def test_an_item_keeps_its_id_through_a_split_and_copies_have_their_own(decades):
    (decades / "1970s" / "copy.png").write_bytes((decades / "1970s" / "1973_red0.png").read_bytes())
    write_metadata(decades)

    def ids(**options):
        items = dmmd.compare(decades, encoder="pixels", exemplars=2, **options).analysis.items
        return {item.id: item.digest for item in items.items_at(np.arange(len(items)))}

    folders = {name: decades / name for name in ("1970s", "1980s", "1990s")}
    items = dmmd.compare(folders, encoder="pixels", exemplars=2, group_by="date:decade").analysis.items
    assert {item.id: item.digest for item in items.items_at(np.arange(len(items)))} == ids()
    assert len(ids()) == 127


def test_regions_of_one_file_are_items_of_their_own(store):
    rng, contents, boxes = np.random.default_rng(0), {}, {"left": (0, 0, 48, 48), "right": (48, 0, 96, 48)}
    for _ in range(12):
        halves = [np.asarray(Image.open(io.BytesIO(disc(rng, colour)))) for colour in ("red", "blue")]
        content = encoded(Image.fromarray(np.hstack(halves)))
        contents[hashlib.sha256(content).hexdigest()] = content
    datasets = [
        image_dataset(
            name, [Item(path=f"{i}.png#1", digest=key, region=box) for i, key in enumerate(contents)], [], contents.get
        )
        for name, box in boxes.items()
    ]
    settings = Settings(encoder="pixels")
    first, again = (recipes.fresh(Inputs(datasets), settings, store.cache, silent) for _ in range(2))
    assert first.result == again.result
    assert (first.result.pairs[0].differs, first.result.pairs[0].shared_files) == (True, 0)

    workspace = Workspace(store)
    id_ = workspace.saving.save_new(dmmd.Comparison(first, None), "Boxes", settings, datasets, None, silent)
    client = create_server(workspace, "127.0.0.1").test_client()
    for number, colour in ((0, (255, 0, 0)), (12, (0, 0, 255))):
        picture = Image.open(io.BytesIO(client.get(client.get(f"/c/{id_}/items/{number}").json["picture"]).data))
        assert (picture.width, picture.getpixel((picture.width // 2,) * 2)) == (picture.height, colour)
    for region in ("0,0,999,9", "x"):
        assert client.get(f"/c/{id_}/images/{next(iter(contents))}@{region}/small.webp").status_code == 404


def test_two_encoders_of_one_revision_do_not_share_cached_vectors(decades, monkeypatch):
    twin = replace(
        BUILT_IN["pixels"], name="twin", load=lambda size: lambda pixels: pixels.mean(axis=(1, 2), dtype="f4")
    )
    monkeypatch.setitem(BUILT_IN, "twin", twin)
    first, second = (dmmd.compare(decades, encoder=name, exemplars=2) for name in ("pixels", "twin"))
    assert [made.analysis.items.datasets[0].rows.shape[1] for made in (first, second)] == [768, 3]
    with pytest.raises(dmmd.InputError, match="another encoder"):
        dmmd.compare(decades, encoder="twin", extend=first)


def test_a_comparison_of_arrays_can_be_sent_to_another_process():
    rows = np.random.default_rng(0).normal(size=(100, 3))
    comparison = dmmd.compare({"a": rows[:60], "b": rows[60:] + 2})
    comparison.test("mmd")
    received = pickle.loads(pickle.dumps(comparison))
    assert dmmd.open(received.save()).to_dict() == comparison.to_dict()
