import pytest
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import text

from scripts.ensure_chromium import chromium_on_path
from tests.helpers import serving

expect.set_options(timeout=40_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_on_path(), args=["--disable-gpu"])


def skip_the_first_map(store):
    """Every comparison asks for one, which takes seconds. A test that needs it presses “Draw the map”."""
    cancel = "UPDATE jobs SET state = 'cancelled' WHERE task = 'map' AND state = 'queued'"
    is_first = "(SELECT count(*) FROM jobs WHERE task = 'map' AND comparison_id = new.comparison_id) = 1"
    store.catalogue.change(text(cancel))
    store.catalogue.change(
        text(f"CREATE TRIGGER no_map AFTER INSERT ON jobs WHEN {is_first} BEGIN {cancel} AND id = new.id; END")
    )


@pytest.fixture
def site(store):
    skip_the_first_map(store)
    with serving(store.folder, DMMD_PASSWORD="sesame") as address:
        yield address


@pytest.fixture
def new_page(browser, site):
    """Opens a browser with no cookies. Any console error, or request to another site, fails the test."""
    problems, contexts = [], []

    def open_(width=1440):
        permissions = ["clipboard-read", "clipboard-write"]
        contexts.append(
            browser.new_context(base_url=site, viewport={"width": width, "height": 900}, permissions=permissions)
        )
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda request: request.url.startswith((site, "blob:")) or problems.append(request.url))
        page.problems = problems
        return page

    yield open_
    seen = list(problems)
    for context in contexts:
        context.close()
    assert seen == []


@pytest.fixture
def page(new_page):
    """The owner's browser, with nothing loaded yet."""
    page = new_page()
    page.request.post("/login", form={"password": "sesame"}, max_redirects=0)
    return page


@pytest.fixture
def home(page):
    page.goto("/")
    expect(page.locator(".dropzone")).to_be_visible()
