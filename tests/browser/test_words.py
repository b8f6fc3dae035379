import pytest
from playwright.sync_api import expect

import dmmd_dash as dmmd
from tests.browser.steps import expect_painted, faults
from tests.helpers import write_discs

SLOW = 240_000


def small_comparison(tmp_path):
    folders = [write_discs(tmp_path / name, {colour: 8}) for name, colour in (("a", "red"), ("b", "blue"))]
    return dmmd.compare(folders, encoder="pixels", exemplars=2).save()


@pytest.mark.thorough
def test_naming_and_asking(page, tmp_path):
    page.goto(small_comparison(tmp_path) + "?view=bubbles")
    page.get_by_role("button", name="Words").click()
    page.get_by_role("button", name="name them").click()
    expect(page.locator(".describing progress")).to_be_visible()
    expect(page.locator(".bubble .suggested").first).to_be_visible(timeout=SLOW)
    expect(page.locator(".describing")).to_have_count(0)
    page.get_by_role("button", name="Words").click()
    page.get_by_label("Your question").fill("A blue circle")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_have_count(2, timeout=SLOW)
    expect(page.locator(".finding h2")).to_contain_text("“a blue circle”")
    expect_painted(page.locator(".answer img").first)
    assert faults(page) == []


@pytest.fixture
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.mark.real_server
@pytest.mark.thorough
def test_the_size_is_stated_first_and_a_failed_download_is_shown(offline, store, page, tmp_path):
    page.goto(path := small_comparison(tmp_path))
    page.get_by_role("button", name="Words").click()
    expect(page.get_by_role("dialog")).to_contain_text("a download of 815 MB")
    assert store.jobs.latest(path[3:], "describe") is None
    page.get_by_role("button", name="Download and name them").click()
    expect(page.locator(".describing [role=alert]")).to_contain_text("could not be downloaded")
    expect(page.get_by_role("button", name="Try the words again")).to_be_visible()
