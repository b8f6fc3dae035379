import re

import pytest
from playwright.sync_api import expect

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services.workspace import Workspace
from tests.browser.steps import choose, open_view
from tests.helpers import upload, work_off, write_discs


def compared(store, folder):
    id_ = Workspace(store).comparisons.start(upload(store, folder), Settings(encoder="pixels"))
    work_off(store)
    return f"/c/{id_}"


@pytest.mark.thorough
def test_the_overview_leads_from_the_matrix_to_a_test_of_one_pair(finished, page):
    page.goto(f"/c/{finished}")
    expect(page.locator(".finding h2")).to_have_text(["What differs among these 3 datasets", "1970s and 1990s differ"])
    expect(page.locator("#view")).to_contain_text("All 3 pairs of datasets differ")
    page.get_by_label("1980s and 1990s: differ").click()
    expect(page.locator(".finding h2").last).to_have_text("1980s and 1990s differ")
    page.get_by_role("link", name="Try another test").click()
    page.get_by_role("button", name="Run the test").click()
    expect(page.locator(".finding h2")).to_have_text("MMD-FUSE finds a difference between 1980s and 1990s")
    expect(page.locator(".witnesses img").first).to_have_attribute("alt", re.compile("red"))
    expect(page.locator("#view .js-plotly-plot")).to_be_visible()
    choose(page, "Method", "Quick test")
    page.get_by_role("button", name="Run the test").click()
    expect(page.locator(".finding")).to_contain_text("allowing for the 3 tests")


@pytest.mark.thorough
def test_with_no_difference_nothing_is_claimed_and_other_pairs_are_tested_on_request(store, page, tmp_path):
    for i in range(13):
        write_discs(tmp_path / "weeks" / f"week{i}", {"black": 16} if i == 7 else {"red": 8, "blue": 8}, seed=i)
    address = compared(store, tmp_path / "weeks")
    page.goto(f"{address}?a=0&b=1")
    expect(page.locator(".overview .finding")).to_contain_text("does not show that they are the same")
    page.get_by_label("week3 and week7: not tested").click()
    page.get_by_role("button", name="Test this pair").click()
    expect(page.locator(".overview h2")).to_have_text("week3 and week7 differ")
    page.goto(f"{address}?view=differences&a=0&b=1&ratio=1")
    expect(page.locator(".finding h2")).to_contain_text("No exemplar is confirmed")
    expect(page.locator(".doubts")).to_contain_text("Possibly noise")
    open_view(page, "Bubbles")
    expect(page.locator(".finding h2")).to_contain_text("week7")


def test_a_finding_opens_to_its_files_its_csv_its_link_and_the_map(store, page, tmp_path):
    write_discs(tmp_path / "discs" / "train", {"red": 40, "green": 20})
    write_discs(tmp_path / "discs" / "live", {"red": 25, "green": 15, "blue": 20}, seed=1)
    page.goto(compared(store, tmp_path / "discs"))
    card = page.locator(".found")
    expect(card).to_contain_text("20 of its 60 images")
    card.get_by_role("link", name="See all 20 images").click()
    expect(page.locator("#detail .path")).to_have_text([re.compile("blue")] * 20)
    page.locator("#detail").get_by_role("button", name="Link").click()
    page.goto(page.evaluate("navigator.clipboard.readText()"))
    expect(page.locator("#detail .path")).to_have_count(20)
    with page.expect_download() as download:
        card.get_by_role("link", name="CSV").click()
    assert len(re.findall(r"blue\d+\.png", download.value.path().read_text("utf-8-sig"))) == 20
    card.get_by_role("link", name="Map").click()
    page.get_by_role("button", name="Draw the map").click()
    expect(page.locator(".map-key li")).to_have_text(["not in this finding", "live"])
    open_view(page, "Bubbles")
    expect(page.locator(".bubble:has(.number) img").first).to_have_attribute("alt", re.compile("blue"))
    expect(page.get_by_role("link", name="Fit", exact=True)).to_be_hidden()
