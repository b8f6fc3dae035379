import csv

import pytest
from playwright.sync_api import expect

from tests.browser.steps import choose, compare_by_pixels, drop, expect_painted
from tests.helpers import write_leaky, write_scenes


@pytest.mark.thorough
def test_leaks_are_shown_side_by_side_and_leave_the_keep_list(page, home, tmp_path):
    drop(page, write_leaky(tmp_path / "splits"))
    compare_by_pixels(page)
    card = page.locator(".found", has_text="Copies from train in test")
    expect(card).to_contain_text("4 of its 44 images")
    expect_painted(card.get_by_role("figure", name="The same pictures in train").locator("img").first)
    with page.expect_download() as download:
        card.get_by_role("link", name="Keep-list").click()
    kept = [row["path"] for row in csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())]
    assert (len(kept), [path for path in kept if "leak" in path or "wrong" in path or "small" in path]) == (80, [])


def test_a_generator_is_chosen_on_the_setup_page_and_its_copies_are_counted(page, home, tmp_path):
    write_scenes(tmp_path / "all/real", 60, 0), write_scenes(write_scenes(tmp_path / "all/made", 20, 0), 20, 1)
    drop(page, tmp_path / "all")
    page.get_by_text("Settings", exact=True).click()
    choose(page, "Generated", "made")
    page.get_by_text("Settings", exact=True).click()
    compare_by_pixels(page)
    expect(page.get_by_role("row", name="made").first).to_contain_text("50%")
    expect(page.get_by_text("Copied by made from real")).to_be_visible()


def test_one_labelled_dataset_is_audited_alone(page, home, tmp_path):
    (
        write_scenes(tmp_path / "train/cat", 20, 0),
        write_scenes(write_scenes(tmp_path / "train/dog", 2, 0), 20, 1),
    )
    drop(page, tmp_path / "train")
    page.get_by_role("button", name="Make them one dataset").click()
    expect(page.locator(".chosen [data-usable]")).to_have_count(1)
    compare_by_pixels(page)
    expect(page.get_by_role("heading", name="What to look at before training on train")).to_be_visible()
    expect(page.locator(".found")).to_contain_text(["Copies with different labels"])
