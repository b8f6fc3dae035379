"""kill -9 at random moments, of the server during uploads, and of the worker or a job's process during comparisons."""

import os
import signal
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from pathlib import Path

import numpy as np

from benchmarks.measuring import Figure, timed
from benchmarks.team import cifar_files, post, send, site_of, start
from dmmd_dash.analysis.result_format import dump_result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from tests.helpers import children, upload_files, wait_for, work_off

KILLS, IMAGES, SETTINGS = 50, 600, Settings(encoder="pixels")


def upload_with_a_kill(store, files, rng):
    """Returns the datasets, and how many acknowledged files were missing after the kill."""
    acknowledged, lost, paths = set(), 0, list(files)
    for killed in (True, False):
        with start(store.folder, "serve", "--port", "0", "--no-worker") as server:
            site = site_of(server)
            upload = post(f"{site}/uploads?fingerprint={id(files)}")
            lost += len(acknowledged - set(upload["received"]))
            killer = threading.Timer(rng.uniform(0, 0.8) if killed else 600, server.kill)
            killer.start()
            missing = [path for path in paths if path not in set(upload["received"])]
            with suppress(OSError, HTTPException, ValueError):
                for first in range(0, len(missing), 50):
                    send(f"{site}/uploads/{upload['id']}", {path: files[path] for path in missing[first : first + 50]})
                    acknowledged.update(missing[first : first + 50])
            if killed:
                killer.join()
            else:
                killer.cancel()
                datasets = post(f"{site}/uploads/{upload['id']}/finish")["datasets"]
                server.terminate()
    return store.datasets.get(datasets), lost


def under_way(store, comparison, attempt):
    job = store.jobs.latest(comparison, "compare")
    return job if not job.active or (job.attempt >= attempt and job.stage) else None


def run():
    rng, images, kills, lost, unequal = (
        np.random.default_rng(0),
        cifar_files(),
        {"server": 0, "worker": 0, "job": 0},
        0,
        0,
    )
    with tempfile.TemporaryDirectory() as folder:
        store, calm, expected = Store(Path(folder, "killed")), Store(Path(folder, "calm"), ""), {}
        worker = start(store.folder, "worker", DMMD_WORKER_TIMEOUT="2")
        try:
            while sum(kills.values()) < KILLS:
                chosen = rng.choice(len(images), IMAGES, replace=False)
                files = {f"photos/{'ab'[i % 2]}/{i}.jpg": images[i] + b"%d" % len(expected) for i in chosen}
                undisturbed = Workspace(calm).comparisons.start(upload_files(calm, files), SETTINGS)
                seconds, _ = timed(work_off, calm)
                calm.jobs.cancel(calm.jobs.latest(undisturbed, "map").id)
                datasets, missing = upload_with_a_kill(store, files, rng)
                kills["server"], lost = kills["server"] + 1, lost + missing
                id_ = Workspace(store).comparisons.start(datasets, SETTINGS)
                expected[id_] = dump_result(calm.results.load(undisturbed))
                # After a third kill a job is given up, as it should be.
                for attempt in (1, 2):
                    job = wait_for(partial(under_way, store, id_, attempt))
                    time.sleep(rng.uniform(0, seconds + 0.7 * (attempt - 1)))
                    if not store.jobs.get(job.id).active:
                        break
                    if (victim := rng.choice(["worker", "job"])) == "worker":
                        worker.kill(), worker.wait()
                        worker = start(store.folder, "worker", DMMD_WORKER_TIMEOUT="2")
                    else:
                        for child in children(worker):
                            with suppress(ProcessLookupError):
                                os.kill(child, signal.SIGKILL)
                    kills[victim] += 1
                wait_for(lambda: not store.jobs.get(job.id).active)  # noqa: B023
                store.jobs.cancel(store.jobs.latest(id_, "map").id)
        finally:
            worker.terminate(), worker.wait()
        for id_, result in expected.items():
            unequal += (
                store.jobs.latest(id_, "compare").state != "done" or dump_result(store.results.load(id_)) != result
            )
    what = f"{sum(kills.values())} kills ({', '.join(f'{count} {name}' for name, count in kills.items())})"
    yield Figure(what, f"{lost} files lost; {unequal} of {len(expected)} results differ", "none", not lost + unequal)
