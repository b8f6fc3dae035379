"""Many viewers while a job runs, and the home page with many comparisons."""

import asyncio
import os
import re
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path

import numpy as np
from playwright.async_api import async_playwright

import dmmd_dash as dmmd
from benchmarks.data import real
from benchmarks.measuring import Figure, timed
from benchmarks.team import cifar_files, draw, site_of, started
from benchmarks.views import VIEWS
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from scripts.ensure_chromium import chromium_on_path
from tests.helpers import upload_files, wait_for

SCRIPTS, BROWSERS, CONNECTIONS, SECONDS = 80, 20, 6, 90
READING = (5, 20)
"""Seconds between one viewer's views."""


def some_view(rng):
    return "view={}&a={}&b={}".format(rng.choice(VIEWS), *rng.choice(8, 2, replace=False))


def browse(site, path, seed):
    """Hold six connections, and open views with their controls and the first pictures that are new to this viewer."""
    rng, deadline, seen, times = np.random.default_rng(seed), time.monotonic() + SECONDS, set(), []
    held = [HTTPConnection(site.removeprefix("http://"), timeout=30) for _ in range(CONNECTIONS)]

    def fetch(connection, address):
        connection.request("GET", address)
        assert (response := connection.getresponse()).read() and response.status == 200

    while time.sleep(rng.uniform(*READING)) or time.monotonic() < deadline:
        seconds, answer = timed(draw, site, "view", path, query := some_view(rng))
        times.append(seconds)
        draw(site, "toolbar", path, query)
        images = list(dict.fromkeys(re.findall(r"/s/[\w/-]+\.webp", str(answer))).keys() - seen)[:24]
        for connection, address in zip(cycle(held), images + ["/healthz"] * (CONNECTIONS - len(images))):
            fetch(connection, address)
        seen.update(images)
    return times


def give_way(process, kind):
    for thread in (process / "task").glob("*") if kind in ("renderer", "GPU") else ():
        os.setpriority(os.PRIO_PROCESS, int(thread.name), 10)
    if kind == "browser":  # It has a session of its own, and Linux shares the cores among sessions first.
        (process / "autogroup").write_text("10")


async def in_browsers(site, paths, when_ready):
    """Returns how long each view's request took. Painting is left out, since twenty browsers share our two cores."""
    times, problems = [], []

    def finished(request):
        if '"output":"view.children"' in (request.post_data or ""):
            times.append(request.timing["responseEnd"] / 1000)

    async def read(page, seed):
        rng, deadline = np.random.default_rng(1000 + seed), time.monotonic() + SECONDS
        page.on("requestfinished", finished)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        while await asyncio.sleep(rng.uniform(*READING)) or time.monotonic() < deadline:
            await page.evaluate("address => dmmd.go(address)", f"?{some_view(rng)}")

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium_on_path(), args=["--disable-gpu"])
        pages = [await (await browser.new_context()).new_page() for _ in paths]
        for page, path in zip(pages, paths, strict=True):
            await page.goto(f"{site}{path}?view=fit")
            await page.wait_for_selector(".js-plotly-plot")
        # Viewers paint on machines of their own, so that must not take the server's cores.
        processes = await (await browser.new_browser_cdp_session()).send("SystemInfo.getProcessInfo")
        for process in processes["processInfo"]:
            with suppress(OSError):
                give_way(Path(f"/proc/{process['id']}"), process["type"])
        when_ready()
        await asyncio.gather(*map(read, pages, range(len(pages))))
    assert not problems, problems
    return times


def viewers():
    store, id_ = Store(), dmmd.compare(real("watercolours/by_decade")).save()[3:]
    salt = str(time.time()).encode()
    datasets = upload_files(store, {f"photos/{i % 2}/{i}.jpg": each + salt for i, each in enumerate(cifar_files())})
    try:
        return visited(store, id_, datasets)
    finally:
        store.comparisons.delete(id_)
        for dataset in datasets:
            store.datasets.delete(dataset.id)


def visited(store, id_, datasets):
    """View one comparison while another is made of `datasets`."""
    with started(store.folder, "serve", "--port", "0") as server, ThreadPoolExecutor(SCRIPTS) as pool:
        site = site_of(server)
        wait_for(lambda: store.jobs.latest(id_, "map").state == "done", 300)
        paths, busy, scripts = [f"/s/{store.shares.create(id_)}" for _ in range(SCRIPTS + BROWSERS)], [], []

        def begin():
            busy.append(Workspace(store).comparisons.start(datasets, Settings(encoder="dinov2")))
            wait_for(lambda: store.jobs.latest(busy[0], "compare").fraction)
            scripts.extend(pool.submit(browse, site, paths[seed], seed) for seed in range(SCRIPTS))

        try:
            times = asyncio.run(in_browsers(site, paths[SCRIPTS:], begin))
            times += [seconds for script in scripts for seconds in script.result()]
            assert store.jobs.latest(busy[0], "compare").state == "running"
        finally:
            for each in busy:
                store.comparisons.delete(each)
    (usual, slow), what = (
        np.quantile(times, [0.5, 0.95]),
        f"{SCRIPTS + BROWSERS} viewers while a job runs, {len(times)} views",
    )
    return Figure(what, f"no errors; half within {usual:.2f} s, 95% within {slow:.2f} s", "≤ 1 s", slow <= 1)


def home_page():
    rng, seconds = np.random.default_rng(0), {}
    with tempfile.TemporaryDirectory() as folder, started(folder, "serve", "--port", "0", "--no-worker") as server:
        site, comparison = (
            site_of(server),
            dmmd.compare({name: rng.normal(size=(40, 3)) for name in "abcde"}, data_dir=folder),
        )

        def load():
            draw(site, "past-comparisons", None, "", ("home-clock", "disabled"))
            draw(site, "kept-datasets", None, "")

        for total, more in ((10, 10), (1000, 990)):
            for _ in range(more):
                comparison.save()
            seconds[total] = statistics.median(timed(load)[0] for _ in range(40))
    measured = f"{1000 * seconds[10]:.0f} ms with 10, {1000 * seconds[1000]:.0f} ms with 1,000"
    return Figure("The home page's lists", measured, "≤ 1.3× (a page holds 12)", seconds[1000] <= 1.3 * seconds[10])


def run():
    yield viewers()
    yield home_page()
