import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.spatial.distance import pdist

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web.views import views_of
from tests.browser.steps import choose, compare_by_pixels, drop, expect_painted, faults, open_view, rename, show
from tests.helpers import upload, wait_for, write_discs, write_scenes


@pytest.mark.real_server
def test_from_folder_upload_to_a_share_link_in_a_logged_out_browser(page, new_page, decades, home):
    (decades / "1980s" / "notes.txt").write_text("not a picture")
    page.locator("[webkitdirectory]").set_input_files(decades)
    expect(page.locator(".chosen h2")).to_have_text(["1970s", "1980s", "1990s"])
    page.get_by_text("1 file skipped").click()
    expect(page.get_by_text("notes.txt")).to_be_visible()
    compare_by_pixels(page)

    open_view(page, "Differences")
    page.get_by_role("slider").press("ArrowRight")
    expect(page).to_have_url(re.compile("ratio=2.1"))
    choose(page, "A", "1980s")
    expect(page.locator(".finding h2")).to_contain_text("1970s and 1980s")
    page.keyboard.press("Escape")
    page.locator(".gallery .tile").first.click()
    expect(page.locator("#detail .js-plotly-plot")).to_be_visible()
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_role("dialog")).to_contain_text("only works on this machine")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")

    viewer = new_page()
    viewer.goto(link)
    expect(viewer.locator(".finding h2")).to_have_text(page.locator(".finding h2").text_content())
    expect(viewer.get_by_role("slider")).to_have_attribute("aria-valuenow", "2.1")
    expect(viewer.locator(".gallery .tile").first).to_have_class(re.compile("is-selected"))
    expect_painted(viewer.locator(".portrait img"))
    assert viewer.locator("[data-request], [data-dialog]").count() == 0
    for title in ("Bubbles", "Timeline", "Criticisms"):
        open_view(viewer, title)
    expect(viewer.locator(".criticisms")).to_have_count(3)

    viewer.goto("about:blank")
    page.get_by_role("button", name="Stop sharing").click()
    expect(page.get_by_text("no longer work")).to_be_visible()
    viewer.goto(link)
    expect(viewer.locator("h1")).to_contain_text("does not work any more")
    viewer.goto("/")
    expect(viewer.get_by_label("Password")).to_be_visible()


@pytest.mark.thorough
def test_dropped_folders_can_be_renamed_reordered_left_out_reused_and_deleted(page, decades, home):
    drop(page, *sorted(decades.iterdir()))
    names = page.locator(".chosen h2")
    expect(names).to_have_text(["1970s", "1980s", "1990s"])
    page.get_by_label("Move up 1990s").click()
    expect(names).to_have_text(["1970s", "1990s", "1980s"])
    page.get_by_label("Leave out 1980s").click()
    expect(names).to_have_text(["1970s", "1990s"])
    rename(page, "1970s", "before")
    expect(names).to_have_text(["before", "1990s"])
    compare_by_pixels(page)
    rename(page, "before vs 1990s", "Discs")
    expect(page.locator("h1")).to_have_text("Discs")

    page.get_by_role("link", name="dmmd-dash").click()
    page.get_by_label("Delete before").click()
    expect(page.get_by_role("dialog")).to_contain_text("used in 1 comparison")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator(".kept li")).to_have_count(2)
    page.get_by_label("Delete Discs").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("None yet")).to_be_visible()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.get_by_role("checkbox")).to_have_count(2)
    for box in page.get_by_role("checkbox").all():
        box.check()
    page.get_by_role("button", name="Compare the ticked").click()
    expect(names).to_have_text(["1980s", "1990s"])


def test_class_folders_can_be_kept_as_one_dataset(page, shop, home):
    drop(page, shop / "train")
    page.get_by_role("button", name="Make them one dataset").click()
    expect(page.locator(".chosen h2")).to_have_text(["train"])
    compare_by_pixels(page)
    expect(page.get_by_role("link", name="Differences")).to_have_count(0)


def test_two_folders_of_the_same_classes_picked_in_turn_become_two_datasets(page, shop, home):
    for count, name in ((3, "train"), (6, "live")):
        page.locator("[webkitdirectory]").set_input_files(shop / name)
        expect(page.locator(".chosen h2")).to_have_count(count)
    page.get_by_role("button", name="Make them 2 datasets").click()
    expect(page.locator(".chosen h2")).to_have_text(["train", "live"])


def test_a_picture_keeps_its_height_when_the_panel_opens_beside_it(finished, page):
    page.goto(f"/c/{finished}?view=criticisms")
    tile = page.locator(".criticisms").nth(1).locator(".tile").last
    tile.hover()
    before = tile.bounding_box()["y"]
    tile.click()
    expect(page.locator("#detail .members")).to_be_visible()
    wait_for(lambda: tile.bounding_box()["y"] == pytest.approx(before, abs=2), 20)


def test_back_forward_and_reload_restore_the_view(finished, page, home):
    page.get_by_role("link", name="1970s vs").click()
    open_view(page, "Timeline")
    page.get_by_text("Mean weight").click()
    expect(page.locator(".curve").first).to_contain_text("on average")
    page.go_back()
    expect(page.get_by_role("radio", name="Peak")).to_be_checked()
    expect(page.locator(".curve").first).to_contain_text(re.compile(r"of \d+ there"))
    page.go_back()
    expect(page.locator(".tabs [aria-current]")).not_to_have_text("Timeline")
    page.go_forward()
    page.go_forward()
    page.reload()
    expect(page.get_by_role("radio", name="Mean weight")).to_be_checked()
    expect(page.locator(".curve").first).to_contain_text("on average")


def test_bubbles_keep_their_place_never_overlap_and_light_up_together(finished, store, page):
    page.goto(f"/c/{finished}?view=bubbles")
    expect(page.locator(".panel")).to_have_count(3)
    measure = """fields => fields.map(field => [...field.children].map(bubble => {
        const [box, frame] = [bubble.getBoundingClientRect(), field.getBoundingClientRect()];
        const radius = box.width / 2;
        return [+bubble.dataset.exemplar, box.x + radius - frame.x, box.y + radius - frame.y, radius];
    }))"""
    weights, places, areas = store.results.load(finished).weights, {}, []
    for t, panel in enumerate(map(np.array, page.locator(".field").evaluate_all(measure))):
        assert np.all(pdist(panel[:, 1:3]) >= (panel[:, 3, None] + panel[:, 3])[np.triu_indices(len(panel), 1)])
        for i, x, y, radius in panel:
            np.testing.assert_allclose(places.setdefault(i, (x, y)), (x, y), atol=0.5)
            areas += [radius**2 / weights[t, int(i)]] * int(radius > 8)
    assert np.ptp(areas) < 0.02 * np.mean(areas)
    everywhere = weights.min(axis=0).argmax()
    page.locator(f".bubble[data-exemplar='{everywhere}']").first.hover()
    expect(page.locator(".bubble.is-lit")).to_have_count(3)


@pytest.mark.thorough
def test_names_stay_text_and_every_view_fits_a_phone(page, store, tmp_path, home):
    nasty = "<img src=x onerror=alert(1)><b>é&amp;%{x}\"'"
    for i, colour in enumerate(["red", "blue", "green"]):
        write_discs(tmp_path / "odd" / f"{nasty} 199{i}", {colour: 8, "black": 4}, seed=i, prefix=nasty)
    drop(page, tmp_path / "odd")
    expect(page.locator(".chosen h2").first).to_have_text(f"{nasty} 1990")
    compare_by_pixels(page)
    page.set_viewport_size({"width": 390, "height": 800})
    address = page.url
    for view in reversed(views_of(store.results.load(address.rpartition("/")[2]))):
        show(page, f"{address}?view={view.name}&exemplar=0")
        expect(page.locator(".finding").first).to_be_visible()
        expect(page.locator("#detail .cartesianlayer")).to_contain_text("<img sr…")
        assert page.locator("img[src=x]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, view.name


@pytest.mark.real_server
@pytest.mark.thorough
def test_an_example_shows_progress_survives_a_reload_and_can_be_cancelled(page, home):
    page.get_by_role("button", name="Fashion").click()
    expect(page.locator(".progress")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("was cancelled")).to_be_visible()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".finding")).to_be_visible(timeout=180_000)
    expect(page.locator(".small-print")).to_contain_text("The split is constructed")


def test_bad_input_says_what_to_do(page, tmp_path, home):
    (tmp_path / "void").mkdir()
    drop(page, tmp_path / "void")
    expect(page.locator(".dropzone")).to_contain_text("no files in that folder")
    (tmp_path / "void" / "notes.txt").write_text("words")
    drop(page, tmp_path / "void", *(write_discs(tmp_path / name, {"red": 1}) for name in "ab"))
    expect(page.locator(".chosen")).to_contain_text("No readable images")
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("identical")


def test_the_theme_can_be_switched(page, home):
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")


@pytest.mark.real_server
@pytest.mark.thorough
def test_a_first_look_is_provisional_and_shows_the_time_left(store, page, tmp_path):
    for seed, name in enumerate("ab"):
        write_scenes(tmp_path / "many" / name, 150, seed)
    id_ = Workspace(store).comparisons.start(upload(store, tmp_path / "many"), Settings(encoder="dinov2"))
    page.goto(f"/c/{id_}")
    expect(look := page.locator(".first-look")).to_contain_text("Provisional")
    expect_painted(look.locator(".bubble img").first)
    expect(look.locator(".panel")).to_have_count(2)
    expect(page.locator(".progress")).to_contain_text(re.compile(r"Looking at the images.*left", re.DOTALL))
    assert (page.locator(".found, .finding").count(), faults(page)) == (0, [])
    page.get_by_role("button", name="Cancel").click()
    expect(look).to_have_count(0)
