import pytest
from playwright.sync_api import expect

from dmmd_dash.web.views import VIEWS
from tests.browser.steps import drop, faults, show
from tests.helpers import released_store

FURTHER_STATES = [
    "view=bubbles&exemplars=apart",
    "view=criticisms&kind=duplicates",
    "view=tests&method=me",
    "view=tests&method=c2st-l",
]


def tab_to(page, control):
    element = control.element_handle()
    for _ in range(150):
        if element.evaluate("control => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"The keyboard does not reach {control}")


def press(page, control):
    tab_to(page, control)
    page.keyboard.press("Enter")


class TestWithEverythingComputed:
    @pytest.fixture
    def store(self, tmp_path):
        return released_store(tmp_path / "data")

    @pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
    @pytest.mark.thorough
    def test_no_page_has_a_serious_fault_or_scrolls_sideways(self, store, finished, page, scheme, width, home):
        ids = {dataset.title: dataset.id for dataset in store.comparisons.newest(9)}
        images, table = ids["train vs live"], ids["after.csv vs before.csv"]
        # Text that is still fading in would be judged by its passing colour.
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.set_viewport_size({"width": width, "height": 900})
        expect(page.locator(".kept")).to_be_visible()
        found = faults(page)
        page.goto("/new?datasets=" + ",".join(dataset.id for dataset in store.datasets.newest(9)))
        expect(page.locator(".column-types")).to_be_visible()
        page.get_by_text("Settings", exact=True).click()
        found += faults(page)
        for address in [
            f"/c/{table}",
            f"/c/{table}?view=fairness&target=0&sensitive=1&method=cfair",
            *(f"/c/{images}?view={view.name}" for view in VIEWS if view.name != "timeline"),
            *(f"/c/{images}?{query}" for query in FURTHER_STATES),
            f"/c/{finished}",
            f"/c/{finished}?view=timeline",
        ]:
            show(page, address)
            found += faults(page)
        page.locator("#view .curve").first.press("Enter")
        expect(page.locator("#detail .members")).to_be_visible()
        found += faults(page)
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Share").press("Enter")
        expect(page.get_by_label("Share link")).to_be_visible()
        expect(page.get_by_role("dialog")).to_have_css("opacity", "1")
        assert found + faults(page) == []


@pytest.mark.thorough
def test_the_keyboard_alone_leads_to_a_link_and_keeps_its_place(page, decades, home):
    drop(page, decades)
    press(page, rename := page.get_by_label("Rename 1970s"))
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type("early\n")
    expect(rename).to_have_count(0)
    expect(page.get_by_label("Rename early")).to_be_focused()
    press(page, page.get_by_label("Leave out 1980s"))
    expect(page.locator("#chosen-datasets")).to_be_focused()
    press(page, page.get_by_role("button", name="Compare", exact=True))

    press(page, tile := page.locator(".found .tile").first)
    expect(page.locator("#detail").get_by_label("Close")).to_be_focused()
    page.keyboard.press("Escape")
    expect(tile).to_be_focused()
    press(page, page.get_by_role("link", name="Differences", exact=True))
    expect(page.locator(".tabs [aria-current]")).to_have_text("Differences")
    expect(page.locator("#view .js-plotly-plot")).to_be_visible()
    press(page, page.locator("#tab-bubbles"))
    expect(page.locator(".panel")).to_have_count(2)
    expect(page.locator("#tab-bubbles")).to_be_focused()
    press(page, page.get_by_role("button", name="Share"))
    expect(page.get_by_role("button", name="Copied")).to_be_focused()
    tab_to(page, expiry := page.get_by_label("Expiry of link 1"))
    page.keyboard.press("ArrowDown")
    expect(expiry).to_contain_text("Expires on")
    expect(expiry).to_be_focused()
