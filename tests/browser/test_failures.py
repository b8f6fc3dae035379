"""A request that fails is always shown, and can be tried again."""

from playwright.sync_api import expect

import dmmd_dash as dmmd
from tests.browser.steps import drop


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
