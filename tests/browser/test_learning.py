import re

import numpy as np
import pytest
from playwright.sync_api import expect

import dmmd_dash as dmmd
from tests.browser.steps import choose


@pytest.mark.thorough
def test_a_learned_kernel_drives_a_comparison_of_held_out_items(labelled, page):
    page.goto(f"/c/{labelled}?view=tests&method=me")
    page.get_by_role("button", name="Run the test").click()
    expect(page.locator(".places")).to_have_count(5)
    choose(page, "Method", "MMD-D")
    page.get_by_role("button", name="Run the test").click()
    expect(page.locator(".finding")).to_contain_text(
        "allowing for the 3 tests of this pair, on 30 and 25 images that it never saw"
    )
    expect(page.locator("#view .js-plotly-plot")).to_have_count(2)
    page.get_by_role("button", name="Choose exemplars by this kernel").click()
    expect(page.locator(".title")).to_contain_text("55 images in 2 datasets")
    expect(page.locator(".found img").first).to_be_visible()
    page.get_by_role("link", name="back to the comparison it came from").click()
    expect(page.locator("h1")).to_have_text("train vs live")


@pytest.mark.thorough
def test_fair_features_are_audited_exported_and_compared_by(store, page, tmp_path):
    rng = np.random.default_rng(0)
    rows = (
        f"{rng.normal(2 * (i % 2)):.2f},{rng.normal(3 * (i % 3 == 0)):.2f},{'fm'[i % 3 == 0]},{'ny'[i % 2]}"
        for i in range(400)
    )
    (tmp_path / "people.csv").write_text("\n".join(["skill,height,sex,class", *rows]))
    page.goto(dmmd.compare(tmp_path / "people.csv", group_by="sex").save() + "?view=fairness&method=cfair")
    expect(page.locator(".finding h2")).to_have_text("Can features keep “class” and hide “sex”?")
    page.get_by_role("button", name="Learn the features").click()
    expect(page.locator(".finding")).to_contain_text("against 100% before; a trained auditor")
    expect(page.locator(".finding h2")).to_contain_text("“sex” is")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the features").click()
    assert len(download.value.path().read_text().splitlines()) == 401
    page.get_by_role("button", name="See what difference remains").click()
    expect(page.locator(".title")).to_contain_text("by fair features")
    expect(page.locator("main > .fragment > .callout")).to_contain_text("Only items that were held out")
    expect(page.locator(".finding")).to_contain_text(re.compile(r"In these features, \S+% of their distance remains"))
