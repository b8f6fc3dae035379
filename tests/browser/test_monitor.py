import pytest
from playwright.sync_api import expect

from tests.browser.steps import drop, expect_painted, faults
from tests.helpers import write_discs


@pytest.mark.thorough
def test_a_comparison_becomes_a_monitor_that_takes_batches_and_is_shared(page, new_page, labelled, tmp_path):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"/c/{labelled}")
    page.get_by_role("button", name="Monitor", exact=True).click()
    page.get_by_role("dialog").get_by_label("Name").fill("<b>Shop</b>")
    page.get_by_label("At most a 5% chance").select_option("12")
    page.get_by_role("button", name="Start monitoring").click()
    expect(page.get_by_role("heading", name="Alarm in live")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>Shop</b>")
    expect(page.get_by_text("any alarm in 12 batches")).to_be_visible()
    expect_painted(page.locator(".glimpse img").first)

    drop(page, write_discs(tmp_path / "few", {"red": 3}, seed=7))
    expect(page.get_by_text("That is too small")).to_be_visible()
    drop(page, write_discs(tmp_path / "calm", {"red": 15, "green": 15}, seed=8))
    expect(page.get_by_role("heading", name="No alarm in calm")).to_be_visible()
    expect(page.locator(".batch b")).to_have_text(["Reference", "live", "calm"])

    page.get_by_label("Name of finding 1").fill("Blue ones")
    page.keyboard.press("Enter")
    card = page.locator(".followed", has=page.get_by_role("heading", name="Blue ones"))
    card.get_by_role("button", name="Accept as the new normal").click()
    expect(card).to_contain_text("Seen only in live. Accepted as the new normal.")
    assert faults(page) == []

    page.get_by_role("button", name="Make a new reference").click()
    expect(page.get_by_role("dialog")).to_have_css("opacity", "1")  # It moves as it fades in.
    page.get_by_role("checkbox", name="calm").check()
    page.get_by_role("button", name="Make the new reference").click()
    expect(page.locator(".batch b")).to_have_text(["Reference 1", "live", "calm", "Reference 2"])

    page.get_by_role("button", name="Share").click()
    (viewer := new_page(390)).goto(page.get_by_role("dialog").locator("input[readonly]").input_value())
    viewer.get_by_role("link", name="live").first.click()
    expect(viewer.get_by_role("heading", name="Alarm in live")).to_be_visible()
    expect(viewer.locator(".dropzone, [data-request], [data-dialog]")).to_have_count(0)
    viewer.emulate_media(color_scheme="dark", reduced_motion="reduce")
    assert faults(viewer) == []
    viewer.get_by_role("link", name="Look into this batch").click()
    viewer.get_by_role("link", name="back to the monitor").click()
    expect(viewer.get_by_role("navigation", name="Batches")).to_be_visible()

    page.goto("/")
    expect(page.locator("#monitors .gist")).to_have_text(["No alarm in calm"])
    expect(page.locator("#past-comparisons .gist")).to_have_count(1)


def test_a_token_is_made_shown_once_and_revoked(page, new_page, home):
    page.get_by_role("button", name="API tokens").click()
    page.get_by_label("Name of the new token").fill("cron")
    page.get_by_role("button", name="Make a token").click()
    expect(shown := page.get_by_label("The new token", exact=True)).to_be_visible()
    script, headers = new_page().request, {"Authorization": f"Bearer {shown.input_value()}"}
    assert script.get("/api/v1/jobs", headers=headers).status == 200
    page.get_by_role("button", name="Done").click()
    page.get_by_role("button", name="API tokens").click()
    expect(revoke := page.get_by_role("button", name="Revoke cron")).to_be_visible()
    expect(shown).to_have_value("")
    revoke.click()
    expect(revoke).to_be_hidden()
    assert script.get("/api/v1/jobs", headers=headers).status == 401
