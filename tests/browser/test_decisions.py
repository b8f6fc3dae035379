import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.steps import choose, open_view
from tests.helpers import predictions_for


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()


@pytest.mark.thorough
def test_from_predictions_to_a_list_of_files(labelled, shop, page):
    page.goto(f"/c/{labelled}?view=model")
    good = predictions_for(shop)
    for text in (good.replace(",green,", ",pink,"), good):
        file = {"name": "net.csv", "mimeType": "text/csv", "buffer": text.encode()}
        page.get_by_label("Choose a file").set_input_files(file)
        expect(page.locator("#view")).to_contain_text("40% of live" if text == good else "“pink”")
    assert "status of 400" in page.problems.pop()
    expect(page.locator(".finding")).to_contain_text("diagnosis, not a bound")
    expect(page.locator(".regions li").first).to_contain_text("blue taken for green")
    page.get_by_role("button", name="Train them").click()
    expect(page.locator(".probes")).not_to_have_count(0)
    expect(page.locator(".probes").first).to_contain_text("Random forest")
    page.locator(".confusion").last.get_by_role("button", name="30").click()
    expect(page.locator("#detail")).to_contain_text("1–24 of 30")
    page.get_by_label("Next page").click()
    page.reload()
    expect(page.locator("#detail")).to_contain_text("25–30 of 30")
    assert downloaded(page, page.get_by_role("link", name="CSV")).read_text().count('"blue/blue') == 30
    page.locator(".members button").first.click()
    expect(page.locator("#detail")).to_contain_text("labelled “blue”")
    page.get_by_role("button", name="Back").click()
    expect(page.locator("#detail")).to_contain_text("25–30 of 30")
    choose(page, "Model", "Decision tree")
    expect(page.locator(".finding h2")).to_contain_text("Decision tree is right")
    choose(page, "Model", re.compile("^net$"))
    page.get_by_role("button", name="Remove “net”").click()
    expect(page.locator(".finding h2")).not_to_contain_text("net is right")
    expect(page.locator(".probes").first).not_to_contain_text(re.compile(r"\bnet\b"), use_inner_text=True)
    page.get_by_role("link", name="What should I label next?").click()
    page.get_by_label("How many").fill("5")
    assert len(downloaded(page, page.get_by_role("button", name="Download the list")).read_text().splitlines()) == 6


def test_the_map_shows_what_is_pointed_at_and_opens_a_lasso_by_pointer_or_keys(finished, page):
    page.goto(f"/c/{finished}?view=map&pins=hidden")
    page.get_by_role("button", name="Draw the map").click()
    canvas = page.locator(".map canvas")
    canvas.scroll_into_view_if_needed()
    box, frame = page.locator(".map").bounding_box(), canvas.bounding_box()
    x, y = page.evaluate("JSON.parse(document.querySelector('.map script').textContent).places")[:2]
    page.mouse.move(box["x"] + box["width"] * x / 1000, box["y"] + box["height"] * y / 1000)
    expect(page.locator(".magnifier")).to_contain_text(".png")
    page.mouse.move(frame["x"] + 8, frame["y"] + 8)
    page.mouse.down()
    for across, down in ((1, 0), (1, 1), (0, 1)):
        page.mouse.move(
            frame["x"] + 8 + across * (frame["width"] - 16), frame["y"] + 8 + down * (frame["height"] - 16), steps=4
        )
    page.mouse.up()
    expect(page.locator("#detail")).to_contain_text("1–24 of 126")
    expect(page).to_have_url(re.compile("pick=lasso:"))

    page.keyboard.press("Escape")
    for key in ["ArrowLeft", *"+" * 13]:
        canvas.press(key)
    expect(page.locator("#map-keys")).to_be_visible()
    expect(page.locator("#detail aside")).to_have_count(0)
    canvas.press("Enter")
    expect(page.locator("#detail")).to_contain_text("1–24 of 126")


@pytest.mark.thorough
def test_the_report_opens_offline_and_views_save_as_images(finished, page, browser, tmp_path):
    page.goto(f"/c/{finished}")
    for view in ("Bubbles", "Timeline"):
        open_view(page, view)
        with Image.open(downloaded(page, page.get_by_role("button", name="Save as an image"))) as image:
            assert (255, 0, 0) in {colour for _, colour in image.convert("RGB").getcolors(10**6)}
    open_view(page, "Export")
    (tmp_path / "report.html").write_bytes(
        downloaded(page, page.get_by_role("link", name="Download the report")).read_bytes()
    )
    with browser.new_context(offline=True) as context:
        report = context.new_page()
        report.goto((tmp_path / "report.html").as_uri())
        expect(report.locator(".js-plotly-plot")).to_have_count(2)
        assert (
            report.evaluate("[...document.images].every(image => image.naturalWidth > 0) && document.images.length")
            > 20
        )
