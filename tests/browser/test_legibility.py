"""What is shown can be read: on a phone, in the dark, and in a saved picture."""

import io

import numpy as np
from PIL import Image, ImageColor
from playwright.sync_api import expect

import dmmd_dash as dmmd
from dmmd_dash.render.map import _LABEL_COLOURS
from dmmd_dash.render.presenter import dataset_colours
from tests.helpers import clusters, write_people

PHONE = {"width": 390, "height": 800}


def test_long_names_with_one_beginning_are_told_apart_on_a_phone(page):
    names = [f"warehouse_north_gate_camera_feed_{year}" for year in (2024, 2025, 2026)]
    page.set_viewport_size(PHONE)
    page.goto(dmmd.compare(dict(zip(names, clusters(0).values(), strict=True))).save() + "?view=bubbles")
    expect(page.locator(".panel h3")).to_have_text(["…2024", "…2025", "…2026"])
    page.goto("/")
    listed = page.locator(".whole", has_text=names[1]).first
    expect(listed).to_be_visible()
    assert listed.evaluate("name => name.scrollWidth <= name.clientWidth")


def test_a_number_in_a_narrow_table_is_not_broken(finished, page):
    page.set_viewport_size({"width": 200, "height": 800})
    page.goto(f"/c/{finished}?view=fit")
    expect(page.locator("td").first).to_be_attached()
    lines = page.locator("td").evaluate_all(
        """cells => cells.filter(cell => /^[\\d.,]{3,}$/.test(cell.textContent.trim())).map(cell => {
          cell.closest("details")?.setAttribute("open", "");
          const range = new Range();
          range.selectNodeContents(cell);
          return new Set([...range.getClientRects()].map(box => box.top)).size;
        })"""
    )
    assert set(lines) == {1}


def test_a_small_card_shows_one_trait_in_large_type(page, tmp_path):
    page.goto(dmmd.compare([write_people(tmp_path / f"{i}.csv", i) for i in (0, 1)]).save() + "?view=bubbles")
    card, tallest = page.locator(".bubble img").first.get_attribute("src"), {}
    for side in (60, 200):
        page.set_content(f'<img width="{side}">')
        page.locator("img").evaluate("(image, src) => (image.src = src) && image.decode()", card)
        inked = (np.asarray(Image.open(io.BytesIO(page.locator("img").screenshot())).convert("L")) < 150).any(axis=1)
        tallest[side] = max(map(len, "".join(np.where(inked, "x", " ")).split()))
    assert min(tallest.values()) >= 10


def test_every_colour_stands_out_in_the_dark(page):
    def luminance(colour):
        shares = np.array(ImageColor.getrgb(colour)) / 255
        return np.where(shares < 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]

    page.emulate_media(color_scheme="dark")
    page.goto("/")
    expect(page.locator(".dropzone")).to_be_visible()
    ground = luminance(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    for colour in [*_LABEL_COLOURS, *dataset_colours(8), *dataset_colours(20)]:
        assert (luminance(colour) + 0.05) / (ground + 0.05) > 2, colour


def test_a_saved_timeline_holds_every_curve_and_heading(finished, page):
    page.goto(f"/c/{finished}?view=timeline")
    expect(page.locator(".curve").first).to_be_visible()
    shown = page.locator("#view :is(.curves, .doubts) :is(.curve, h3)").count()
    page.evaluate(
        """() => new MutationObserver(changes => changes.flatMap(change => [...change.addedNodes]).forEach(stage => {
          window.saved ||= stage.querySelectorAll(".slide :is(.curve, h3)").length;
        })).observe(document.body, { childList: true })"""
    )
    with page.expect_download():
        page.get_by_role("button", name="Save as an image").click()
    assert page.evaluate("saved") == shown
