"""100,000 images from upload to views, and the memory of server, worker and jobs together."""

import io
import tempfile
import threading
import time
from contextlib import suppress
from urllib.request import urlopen

from PIL import Image

from benchmarks.measuring import Figure, megabytes
from benchmarks.team import cifar_files, draw, site_of, started
from benchmarks.uploads import upload
from benchmarks.views import VIEWS
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from tests.helpers import children, wait_for

COUNT = 100_000


def run():
    photos, readings, ended = cifar_files(), [], threading.Event()

    def turned(i):
        Image.open(io.BytesIO(photos[i % len(photos)])).rotate(36 * (i // len(photos))).save(
            jpeg := io.BytesIO(), "JPEG"
        )
        return jpeg.getvalue()

    def watch(server):
        while not ended.wait(0.1):
            with suppress(OSError, TypeError):  # A job has just ended.
                readings.append(sum(megabytes("VmRSS", each) for each in [server.pid, *children(server)]))

    with tempfile.TemporaryDirectory() as folder, started(folder, "serve", "--port", "0") as server:
        site, store, began = site_of(server), Store(folder), time.monotonic()
        threading.Thread(target=watch, args=[server], daemon=True).start()
        id_ = Workspace(store).comparisons.start(store.datasets.get(upload(site, COUNT, turned)), Settings())
        wait_for(lambda: time.sleep(1) or not store.jobs.latest(id_, "compare").active, 7200)
        wait_for(lambda: store.jobs.latest(id_, "map").state == "done", 600)
        for view in VIEWS:
            draw(site, "view", f"/c/{id_}", f"view={view}")
        urlopen(f"{site}/c/{id_}/report.html").close()
        ended.set()
    measured = f"{(time.monotonic() - began) / 60:.0f} min, at most {max(readings):,.0f} MB"
    yield Figure(f"{COUNT:,} CIFAR-10 images in ten rotations", measured, "< 2,000 MB", max(readings) < 2000)
