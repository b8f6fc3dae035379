from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import text
from werkzeug.serving import make_server

from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import create_server
from scripts.ensure_chromium import chromium_on_path
from tests.helpers import serving, work_off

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


@contextmanager
def serving_here(store):
    """Serve and work in threads, which spares the seconds that each new process takes to start."""
    server, ended = make_server("127.0.0.1", 0, create_server(Workspace(store), "127.0.0.1"), threaded=True), Event()

    def work():
        while not ended.wait(0.1):
            store.workers.beat("here")
            work_off(store)

    with ThreadPoolExecutor() as pool:
        pool.submit(server.serve_forever, 0.05)
        working = pool.submit(work)
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            ended.set()
            server.shutdown()
    working.result()


@pytest.fixture
def site(store, request, monkeypatch):
    skip_the_first_map(store)
    monkeypatch.setenv("DMMD_PASSWORD", "sesame")
    with serving(store.folder) if request.node.get_closest_marker("real_server") else serving_here(store) as address:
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
