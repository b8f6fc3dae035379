import shutil

import pytest
from playwright.sync_api import expect

from dmmd_dash.store import schema
from dmmd_dash.web.views import views_of
from tests.browser.steps import compare_by_pixels, drop, expect_painted, open_view
from tests.data.test_annotations import laid_out, written
from tests.helpers import wait_for, write_discs, write_metadata, write_people


@pytest.mark.thorough
def test_a_zip_with_metadata_asks_about_its_dates_and_is_split_by_them(page, decades, tmp_path, home):
    table = write_metadata(decades)
    table.write_text(table.read_text().replace("25.06.", "05/06/"))
    drop(page, shutil.make_archive(tmp_path / "packed", "zip", decades))
    expect(page.locator(".chosen h2")).to_have_text(["1970s", "1980s", "1990s", "metadata.csv"])
    page.get_by_label("Group by").select_option("Taken:month")
    expect(page.get_by_role("alert").last).to_contain_text("Is the day or the month first")
    expect(page.get_by_role("button", name="Compare", exact=True)).to_be_disabled()
    page.get_by_label("Type of Taken").select_option("month-first")
    expect(page.locator(".groups bdi")).to_have_text(["1973-05", "1983-05", "1993-05"])
    compare_by_pixels(page)
    open_view(page, "Timeline")
    expect(page.locator(".finding h2")).to_contain_text("From 1973-05 to 1993-05")


def test_plain_tables_show_rows_in_findings_and_cards_in_every_other_view(page, store, tmp_path, home):
    drop(page, write_people(tmp_path / "2020.csv", 0, pilots=0.05), write_people(tmp_path / "2024.csv", 1, pilots=0.5))
    expect(page.locator(".column-types")).to_contain_text("Not compared: an id.")
    page.get_by_role("button", name="Compare", exact=True).click()
    page.locator(".found td.named", has_text="pilot").first.click()
    expect(page.locator("#detail")).to_contain_text("pilot")
    page.keyboard.press("Escape")
    for view in views_of(store.results.load(page.url.rpartition("/")[2]))[1:5]:
        open_view(page, view.title)
        expect_painted(page.locator("#view img[src^=data]").first)
    page.locator("#view [data-exemplar]").first.click()
    expect(page.locator("#detail")).to_contain_text("customer_id")


def test_an_interrupted_upload_goes_on_without_sending_anything_twice(page, store, tmp_path, home):
    folder = write_discs(tmp_path / "many #%é", {"red": 450})
    batches = []
    page.route("**/files", lambda route: batches.append(route) or (len(batches) == 1 and route.continue_()))
    drop(page, folder)
    expect(page.locator(".dropzone")).to_contain_text("Uploaded")
    first = wait_for(lambda: page.wait_for_timeout(50) or len(store.catalogue.rows(schema.dataset_files.select())))
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Choose a folder")).to_be_visible()
    for route in batches[1:]:
        route.abort("aborted")
    page.unroute_all()

    answers = []
    page.on("response", lambda response: response.url.endswith("/files") and answers.append(response))
    drop(page, folder)
    expect(page.locator(".chosen")).to_contain_text("450 images, none skipped")
    assert sum(answer.json()["received"] for answer in answers) == 450 - first < 450


def test_an_annotated_export_is_understood_and_its_boxes_open_in_their_image(page, tmp_path, home):
    drop(page, written(tmp_path / "export", laid_out("VOC as published")[1]))
    expect(page.locator("#start-note")).to_have_text("12 images in 2 datasets, labels from Pascal VOC")
    page.get_by_role("switch", name="Compare the boxes").check()
    expect(page.locator("#start-note")).to_have_text("24 boxes in 2 datasets, labels from Pascal VOC")
    compare_by_pixels(page)
    open_view(page, "Bubbles")
    page.locator("#view [data-exemplar]").first.click()
    expect_painted(page.get_by_alt_text("The box, outlined in its whole image"))


def test_a_container_above_the_limit_for_files_is_sent_in_pieces(page, decades, tmp_path, home):
    shutil.make_archive(tmp_path / "outer" / "packed", "zip", decades)
    page.locator(".dropzone").evaluate("zone => zone.dataset.largestFile = 1000")
    drop(page, tmp_path / "outer")
    expect(page.locator(".chosen h2")).to_have_text(["1970s", "1980s", "1990s"])
