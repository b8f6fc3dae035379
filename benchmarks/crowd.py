"""Many viewers while a job runs, and the home page with many comparisons."""

import re
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import numpy as np

import dmmd_dash as dmmd
from benchmarks.data import real
from benchmarks.measuring import Figure, timed
from benchmarks.team import cifar_files, draw, site_of, started
from benchmarks.views import VIEWS
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from tests.helpers import upload_files, wait_for

VIEWERS, SECONDS = 20, 40


def browse(site, path, seed):
    """A view every few seconds, with its controls and the pictures that this viewer has not seen."""
    rng, deadline, seen, times = np.random.default_rng(seed), time.monotonic() + SECONDS, set(), []
    while time.sleep(rng.uniform(1, 4)) or time.monotonic() < deadline:
        query = "view={}&a={}&b={}".format(rng.choice(VIEWS), *rng.choice(8, 2, replace=False))
        seconds, answer = timed(draw, site, "view", path, query)
        times.append(seconds)
        draw(site, "toolbar", path, query)
        for image in set(re.findall(r"/s/[\w/-]+\.webp", str(answer))) - seen:
            urlopen(site + image).close()
            seen.add(image)
    return times


def viewers():
    store, id_ = Store(), dmmd.compare(real("watercolours/by_decade")).save()[3:]
    salt = str(time.time()).encode()
    datasets = upload_files(store, {f"photos/{i % 2}/{i}.jpg": each + salt for i, each in enumerate(cifar_files())})
    with started(store.folder, "serve", "--port", "0") as server, ThreadPoolExecutor(VIEWERS) as pool:
        site = site_of(server)
        wait_for(lambda: store.jobs.latest(id_, "map").state == "done")
        busy = Workspace(store).comparisons.start(datasets, Settings())
        try:
            wait_for(lambda: store.jobs.latest(busy, "compare").fraction)
            paths = [f"/s/{store.shares.create(id_)}" for _ in range(VIEWERS)]
            times = np.concatenate(list(pool.map(browse, [site] * VIEWERS, paths, range(VIEWERS))))
            assert store.jobs.latest(busy, "compare").state == "running"
        finally:
            for each in (busy, id_):
                store.comparisons.delete(each)
            for dataset in datasets:
                store.datasets.delete(dataset.id)
    slow = np.quantile(times, 0.95)
    return Figure(
        f"{VIEWERS} viewers while a job runs, {len(times)} views",
        f"no errors; 95% within {slow:.2f} s",
        "≤ 1 s",
        slow <= 1,
    )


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
