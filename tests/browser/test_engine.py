import pytest
from playwright.sync_api import expect

from tests.browser.steps import choose, compare_by_pixels, drop, open_view
from tests.helpers import write_discs


@pytest.mark.thorough
def test_a_dataset_can_be_added_to_a_finished_comparison(finished, page, tmp_path):
    page.goto(f"/c/{finished}")
    page.get_by_role("link", name="Add a dataset").click()
    expect(page.locator("h1")).to_contain_text("Add to")
    drop(page, write_discs(tmp_path / "2000s", {"black": 20, "red": 10}))
    expect(page.locator(".chosen h2")).to_have_text(["2000s"])
    page.get_by_role("button", name="Compare", exact=True).click()
    open_view(page, "Bubbles")
    expect(page.locator(".panel")).to_have_count(4)
    expect(page.locator(".panel").last.locator(".is-new img[alt^=black]").first).to_be_visible()


@pytest.mark.thorough
def test_contrasts_are_computed_on_request_and_a_viewer_cannot_ask(finished, store, page, new_page):
    viewer = new_page()
    viewer.goto(f"/s/{store.shares.token(finished)}?view=fit")
    expect(viewer.get_by_text("has not been computed")).to_be_visible()
    page.goto(f"/c/{finished}?view=fit")
    page.get_by_role("button", name="Try all four").click()
    expect(page.locator(".chart.in-row .js-plotly-plot")).to_have_count(3)
    viewer.reload()
    expect(viewer.locator(".chart.in-row .js-plotly-plot")).to_have_count(3)

    open_view(page, "Bubbles")
    page.get_by_text("Per dataset").click()
    page.get_by_role("button", name="Summarise each dataset alone").click()
    expect(page.locator(".panel")).to_have_count(3)
    expect(page.locator(".panel").first.locator("img:not([alt^='1973_'])")).to_have_count(0)

    bubble = page.locator(".panel").last.locator(".bubble").first
    bubble.click()
    expect(page.locator("#detail")).to_contain_text(f"From 1990s: {bubble.locator('img').get_attribute('alt')}")
    fewer = 2 * len(store.results.load(finished).exemplars) // 3
    page.get_by_role("button", name="Fewer exemplars").click()
    expect(page.locator(".title")).to_contain_text(f"by {fewer} exemplars")


def test_settings_reach_the_comparison(page, store, decades, home):
    drop(page, decades)
    page.get_by_text("Settings", exact=True).click()
    choose(page, "Separate pool", "1980s")
    choose(page, "Algorithm", "ProtoDash")
    page.get_by_label("Number of exemplars").fill("6")
    page.get_by_text("Settings", exact=True).click()
    compare_by_pixels(page)
    result = store.results.load(page.url.rpartition("/")[2])
    assert (result.names, result.settings.algorithm) == (["1970s", "1990s"], "protodash")
    assert [exemplar.dataset for exemplar in result.exemplars] == ["1980s"] * 6
