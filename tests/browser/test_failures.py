"""A request that fails is always shown, and can be tried again."""

import time

import numpy as np
import pytest
from playwright.sync_api import expect

import dmmd_dash as dmmd
from tests.browser.steps import choose, drop
from tests.helpers import disc, serving, upload_files


def test_with_the_network_cut_nothing_looks_done(finished, page):
    page.goto(f"/c/{finished}?view=bubbles&exemplar=0")
    name = page.get_by_label("Name of this exemplar")
    expect(name).to_be_visible()
    expect(page.locator(".panel")).to_have_count(3)
    page.context.set_offline(True)
    name.fill("Red ones")
    name.press("Enter")
    expect(page.get_by_text("That was not done. The server cannot be reached.")).to_be_visible()
    expect(name).to_have_attribute("aria-invalid", "true")
    page.get_by_role("button", name="Rename 1970s vs").click()
    expect(page.get_by_text("This page could not be updated.")).to_be_visible()

    page.context.set_offline(False)
    name.press("Enter")
    expect(page.locator(".bubble img[alt='Red ones']").first).to_be_attached()
    assert dmmd.open(finished).exemplar_names == {0: "Red ones"}
    page.problems.clear()


def test_compare_says_what_is_wrong_and_can_be_pressed_again(page, decades, home):
    drop(page, decades)
    expect(page.locator(".chosen h2")).to_have_count(3)
    compare = page.get_by_role("button", name="Compare", exact=True)
    page.route("**/api/v1/comparisons", lambda route: route.fulfill(status=502, body="Bad gateway"), times=1)
    compare.click()
    expect(page.get_by_text("The server cannot be reached.")).to_be_visible()
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Closeness").fill("0")
    compare.click()
    expect(page.get_by_text("greater than 0")).to_be_visible()
    page.get_by_label("Closeness").fill("0.02")
    compare.click()
    expect(page.locator("[data-page-title]")).to_have_text("1970s vs 1980s vs 1990s")
    assert all("Failed to load resource" in problem for problem in page.problems)
    page.problems.clear()


def test_with_the_server_stopped_a_view_says_so(finished, store, new_page):
    with serving(store.folder, DMMD_PASSWORD="") as other:
        page = new_page()
        page.goto(f"{other}/c/{finished}")
        expect(page.locator(".finding").first).to_be_visible()
    page.get_by_role("navigation", name="Views").get_by_role("link", name="Bubbles").click()
    expect(page.get_by_text("The server cannot be reached.").first).to_be_visible()
    page.close()
    page.problems.clear()


def test_nothing_is_left_out_during_an_upload(page, decades, store, home):
    drop(page, decades / "1970s")
    expect(page.locator(".chosen h2")).to_have_count(1)
    held = []
    page.route("**/files", lambda route: held.append(route))
    drop(page, decades / "1980s")
    expect(page.locator(".dropzone")).to_contain_text("Uploaded 0")
    drop(page, decades / "1990s")
    expect(page.get_by_text("That was not added")).to_be_visible()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("An upload is still under way")).to_be_visible()
    held[0].continue_()
    expect(page.locator(".chosen h2")).to_have_text(["1970s", "1980s"])
    assert store.comparisons.newest(1) == []


@pytest.mark.thorough
def test_settings_outlast_a_reload_and_a_split_offers_its_groups(page, decades, store, home):
    drop(page, decades)
    page.get_by_label("Group by").select_option("date:year")
    expect(page.locator(".groups bdi")).to_have_count(3)
    page.get_by_text("Settings", exact=True).click()
    choose(page, "Encoder", "Pixels")
    page.get_by_label("Seed").fill("7")
    choose(page, "Exemplars from", "1983")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Move down 1970s").click()
    expect(page.locator(".chosen h2").first).to_have_text("1980s")
    page.reload()
    expect(page.get_by_label("Seed")).to_have_value("7")
    expect(page.locator(".fields")).to_contain_text("1983")
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.locator("h1")).to_contain_text(", by year")
    settings = store.comparisons.newest(1)[0].settings
    assert (settings.encoder, settings.seed, settings.candidates) == ("pixels", 7, ("1983",))
    page.get_by_role("link", name="Add a dataset").click()
    page.get_by_text("Settings", exact=True).click()
    expect(page.locator(".fields")).to_contain_text("1983")


def test_ticks_outlast_a_page_and_any_kept_dataset_can_be_added(page, store):
    picture = disc(np.random.default_rng(0), "red")
    upload_files(store, {f"top/set{i:02}/1.png": picture for i in range(50)})
    page.goto("/")
    page.get_by_label("set00 in top").check()
    page.get_by_role("link", name="Older").click()
    page.get_by_label("set49 in top").check()
    page.get_by_role("button", name="Compare the ticked ones").click()
    expect(page.locator(".chosen h2")).to_have_text(["set00", "set49"])
    page.get_by_text("Add one that you already have").click()
    page.get_by_role("link", name="Older").click()
    page.get_by_role("link", name="Add set45").click()
    expect(page.locator(".chosen h2")).to_have_count(3)


def test_the_keyboard_keeps_its_place(finished, page, store):
    page.goto(f"/c/{finished}?view=bubbles&exemplar=0")
    name = page.get_by_label("Name of this exemplar")
    name.fill("Red ones")
    name.press("Home")
    name.press("ArrowRight")
    name.press("Enter")
    expect(page.locator(".bubble img[alt='Red ones']").first).to_be_attached()
    expect(name).to_have_attribute("value", "Red ones")
    expect(name).to_be_focused()
    expect(name).to_have_js_property("selectionStart", 1)

    page.get_by_role("button", name="Share").click()
    expiry = page.get_by_label("Expiry of link 1")
    for key in ("ArrowDown", "ArrowDown"):
        expiry.press(key)
    assert (expiry.input_value(), store.shares.links(finished)[0].expires) == ("7", None)
    expiry.press("Tab")
    expect(expiry).to_contain_text("Expires on")
    assert store.shares.links(finished)[0].expires == pytest.approx(time.time() + 7 * 86_400, abs=600)
