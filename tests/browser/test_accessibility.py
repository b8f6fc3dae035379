import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from dmmd_dash.ingest.tables.files import read_table
from dmmd_dash.jobs.launch import Launcher
from dmmd_dash.web.views import VIEWS
from tests.helpers import predictions_for


def faults(page):
    page.wait_for_load_state("networkidle")
    page.wait_for_function("() => document.getAnimations().every(each => each.playState !== 'running')")
    found = [each for each in Axe().run(page).response["violations"] if each["impact"] in ("serious", "critical")]
    too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return [(page.url, each["id"], each["nodes"][0]["html"][:150]) for each in found] + [(page.url, "wide")] * too_wide


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_no_page_has_a_serious_fault_or_scrolls_sideways(store, finished, labelled, shop, page, scheme, width):
    Launcher(store).attach_predictions(labelled, read_table("net.csv", predictions_for(shop).encode()))
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    found = faults(page)
    page.goto(f"/new?datasets={store.datasets.newest(1)[0].id}")
    page.get_by_text("Settings", exact=True).click()
    found += faults(page)
    for view in VIEWS:
        page.evaluate(
            "address => dmmd.go(address)",
            f"/c/{labelled if view.name in ('model', 'fairness') else finished}?view={view.name}",
        )
        expect(page.locator(f"#after-{view.name}")).to_be_attached()
        found += faults(page)
    page.locator("#view .tile").first.press("Enter")
    expect(page.locator("#detail .members")).to_be_visible()
    found += faults(page)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Share").press("Enter")
    expect(page.get_by_label("Share link")).to_be_visible()
    assert found + faults(page) == []
