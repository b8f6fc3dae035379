"""One single-threaded Dask worker against two; and what each image costs the client, the scheduler and a worker."""

import os
import tempfile
import time
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import psutil
from distributed import Client

from benchmarks.data import from_files, real
from benchmarks.measuring import Figure, timed
from dmmd_dash import GaussianKernel, cluster
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.stats.kernels import means
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.neighbours import about_nearest
from dmmd_dash.store import Store
from tests.helpers import dask_scheduler, dask_worker


def embedded(address, folders):
    with tempfile.TemporaryDirectory() as data, cluster.using(address):
        return from_files(folders, Settings(), Store(data).cache).datasets


def measured(workers):
    """Returns the seconds from folders to vectors, the vectors, and each side's processor time for an image in ms."""
    folders = [real(f"watercolours/by_decade/{decade}") for decade in ("1900s", "1910s")]
    with dask_scheduler() as (scheduler, address), ExitStack() as stack:
        started = [stack.enter_context(dask_worker(address)) for _ in range(workers)]
        with Client(address) as client:
            client.wait_for_workers(workers)
        embedded(address, [real("watercolours/by_decade/1890s")])  # A cluster's workers have loaded long before.
        sides = [[psutil.Process()], [psutil.Process(scheduler.pid)], [psutil.Process(own.pid) for own in started]]

        def spent():
            return [sum(sum(own.cpu_times()[:2]) for own in side) for side in sides]

        before, began = spent(), time.monotonic()
        datasets = embedded(address, folders)
        vectors = b"".join(dataset.rows.tobytes() for dataset in datasets)
        count = sum(dataset.size for dataset in datasets)
        return time.monotonic() - began, vectors, [1e3 * (b - a) / count for a, b in zip(before, spent(), strict=True)]


def on_vectors():
    """Time the two other steps at the least size that goes to a cluster. The client's share bounds their gain."""
    rows = np.random.default_rng(0).standard_normal((500_000, 512), np.float32)
    space, narrow = KernelSpace(GaussianKernel([1024.0]), [rows]), rows[:, :64].copy()
    narrow /= np.linalg.norm(narrow, axis=1, keepdims=True)
    steps = {
        "Kernel means of 500,000 rows at 2,000 points": lambda: means.mean_at(space, rows, space.place(rows[:2000])),
        "Neighbours of 500,000 rows": lambda: about_nearest(narrow, np.arange(len(rows)), 8, np.random.default_rng(0)),
    }
    with dask_scheduler() as (_, address), dask_worker(address), dask_worker(address):
        with Client(address) as client:
            client.wait_for_workers(2)
        for what, step in steps.items():
            with patch.dict(os.environ, DMMD_THREADS="1"):
                alone, _ = timed(step)
            with cluster.using(address):
                began = time.process_time()
                shared, _ = timed(step)
            here = time.process_time() - began
            yield Figure(what, f"{alone:.1f} s on one thread, {shared:.1f} s on two workers; the client {here:.1f} s")


def run():
    # The costs are those of the shorter run, since even an idle scheduler spends some.
    (one, expected, _), (two, vectors, costs) = measured(1), measured(2)
    told = (
        f"{one:.1f} s against {two:.1f} s = {one / two:.2f}×; {'the same' if vectors == expected else 'other'} vectors"
    )
    yield Figure("Two decades, from folders to vectors", told, "≥ 1.8×", one >= 1.8 * two and vectors == expected)
    yield Figure(
        "Processor time for an image", "client {:.2f} ms, scheduler {:.2f} ms, worker {:.2f} ms".format(*costs)
    )
    yield from on_vectors()
