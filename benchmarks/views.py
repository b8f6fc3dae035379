"""How quickly a browser shows each view of the watercolours, and how large their report is."""

import statistics

from playwright.sync_api import sync_playwright

import dmmd_dash as dmmd
from benchmarks.data import real
from benchmarks.measuring import Figure
from dmmd_dash.store import Store
from scripts.ensure_chromium import chromium_on_path
from tests.helpers import serving, wait_for

VIEWS = ["overview", "bubbles", "timeline", "differences", "criticisms", "model", "map", "tests", "fit", "export"]
CONTROLS = {
    "view=bubbles": "panels=large",
    "view=timeline": "sort=mean",
    "view=differences": "ratio=3",
    "view=criticisms": "kind=outliers",
    "view=map": "colour=witness",
    "view=overview": "a=1&b=4",
}
# From the change of address until the view is redrawn, and its charts and the pictures in sight are painted.
DRAWN = """async (address) => {
  const frame = () => new Promise(requestAnimationFrame);
  const began = performance.now();
  await new Promise((drawn) => {
    document.querySelector("#view").addEventListener("drawn", drawn, { once: true });
    dmmd.go(address);
  });
  const inSight = (element) => element.getBoundingClientRect().top < innerHeight;
  const all = (selector) => [...document.querySelectorAll(`#view ${selector}`)].filter(inSight);
  do await frame();
  while (all("img").some((image) => !image.complete) || all(".chart").some((chart) => !chart.querySelector("svg")));
  await frame();
  return (performance.now() - began) / 1000;
}"""


def run():
    store, path = Store(), dmmd.compare(real("watercolours/by_decade")).save()
    try:
        with serving(store.folder) as site, sync_playwright() as playwright:
            wait_for(lambda: store.jobs.latest(path[3:], "map").state == "done")
            page = playwright.chromium.launch(executable_path=chromium_on_path()).new_page(
                viewport={"width": 1440, "height": 900}
            )
            page.goto(f"{site}{path}?view=tests&method=mmd")
            page.locator(".finding").wait_for()

            def show(query):
                page.wait_for_timeout(500)
                return page.evaluate(DRAWN, f"?{query}")

            cold = {view: show(f"view={view}") for view in VIEWS}
            rounds = [[show(f"view={view}") for view in VIEWS] for _ in range(3)]
            warm = dict(zip(VIEWS, map(statistics.median, zip(*rounds, strict=True)), strict=True))
            controls = {change: (show(query), show(f"{query}&{change}"))[1] for query, change in CONTROLS.items()}
            size = len(page.request.get(f"{site}{path}/report.html").body()) / 1e6
    finally:
        store.comparisons.delete(path[3:])
    for what, times, target in (("A view, cold", cold, 1.5), ("A view, warm", warm, 0.5), ("A control", controls, 0.3)):
        measured = ", ".join(f"{name} {seconds:.2f}" for name, seconds in times.items())
        yield Figure(what, f"{measured} s", f"≤ {target} s", max(times.values()) <= target)
    yield Figure("The report", f"{size:.1f} MB", "< 10 MB", size < 10)
