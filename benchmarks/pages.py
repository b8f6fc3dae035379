"""Every page on real data, light and dark, narrow and wide, in Chromium and Firefox: checked by axe, and photographed.

Playwright cannot drive an ordinary Firefox, so that needs `selenium`, and `firefox-esr` and `geckodriver` on PATH.
"""

import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

import dmmd_dash as dmmd
from benchmarks.data import real
from benchmarks.measuring import Figure
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from dmmd_dash.web.views import VIEWS
from scripts.ensure_chromium import chromium_on_path
from tests.helpers import serving, wait_for, work_off

READY = "document.querySelector(location.pathname.startsWith('/c/') ? '#view > :not(:empty)' : 'main h1') !== null"
FAULTS = """axe.run({ resultTypes: ['violations'], preload: false }).then(({ violations }) => [
  ...violations.filter((own) => ['serious', 'critical'].includes(own.impact)).map((own) => own.id + own.nodes[0].html),
  ...(document.documentElement.scrollWidth > innerWidth ? ['scrolls sideways'] : [])])"""


class Browser(NamedTuple):
    name: str
    resize: Callable
    visit: Callable
    evaluate: Callable
    photograph: Callable


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium_on_path()).new_page()
        yield Browser(
            "Chromium",
            page.set_viewport_size,
            page.goto,
            page.evaluate,
            lambda path: page.screenshot(path=path, full_page=True),
        )


@contextmanager
def firefox():
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = shutil.which("firefox-esr"), True
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as driver:
        yield Browser(
            "Firefox",
            lambda size: driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=size),
            driver.get,
            lambda code: driver.execute_script(f"return {code}"),
            driver.save_full_page_screenshot,
        )


def prepared(folder):
    """Returns the pages' addresses, by name."""
    workspace = Workspace(store := Store(folder))
    decades = [real(f"watercolours/by_decade/{decade}") for decade in ("1880s", "1930s", "1940s")]
    paintings = dmmd.compare(decades, describe=True, data_dir=folder)
    paintings.ask("cut in half")
    table = dmmd.compare([real("adult/adult.data"), real("adult/adult.test")], data_dir=folder).save()
    fashion, monitor = workspace.comparisons.start_example("fashion"), workspace.monitors.start_example("weekly")
    painted = paintings.save("Watercolours")
    work_off(store)
    datasets = ",".join(dataset.id for dataset in store.datasets.newest(9) if dataset.name.endswith("0s"))
    pages = {"home": "/", "setup": f"/new?datasets={datasets}", "table": table, "model": f"/c/{fashion}?view=model"}
    pages |= {"monitor": f"/m/{monitor.monitor_id}", "batch": f"/m/{monitor.monitor_id}?batch=3"}
    return pages | {view.name: f"{painted}?view={view.name}" for view in VIEWS if view.name != "model"}


def swept(browser, site, pages, pictures):
    found = []
    for scheme, width in product(("light", "dark"), (390, 1440)):
        browser.resize({"width": width, "height": 900})
        browser.visit(site)
        browser.evaluate(f"localStorage.setItem('mantine-color-scheme-value', '{scheme}')")
        for title, address in pages.items():
            browser.visit(site + address)
            wait_for(lambda: browser.evaluate(READY))
            time.sleep(1)
            browser.evaluate(f"(() => {{ {Axe().axe_script}\n }})()")
            found += [f"{title}, {scheme}, {width}: {fault[:150]}" for fault in browser.evaluate(FAULTS)]
            browser.photograph(f"{pictures}/{browser.name}-{scheme}-{width}-{title}.png")
    return Figure(f"{4 * len(pages)} pages in {browser.name}", f"{len(found)} faults {found or ''}", "none", not found)


def run():
    yield Figure("Pictures", pictures := tempfile.mkdtemp(prefix="dmmd-pages-"))
    with tempfile.TemporaryDirectory() as folder:
        pages = prepared(folder)
        for opened in (firefox, chromium):
            with serving(folder) as site, opened() as browser:
                yield swept(browser, site, pages, pictures)
