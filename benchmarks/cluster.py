"""One single-threaded Dask worker against two; and what each image costs the client, the scheduler and a worker."""

import tempfile
import time
from contextlib import ExitStack

import psutil
from distributed import Client

from benchmarks.data import real
from benchmarks.measuring import Figure
from dmmd_dash import cluster
from dmmd_dash.analysis.inputs.assembly import assemble
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.representation import embed_inputs
from dmmd_dash.progress import silent
from dmmd_dash.services.reading import Reader
from dmmd_dash.store import Store
from tests.helpers import dask_scheduler, dask_worker


def embedded(address, folders):
    with tempfile.TemporaryDirectory() as data, cluster.using(address):
        inputs = assemble(Reader().datasets(folders, True)[0], Settings())
        return embed_inputs(inputs, Settings(), Store(data).cache, silent).datasets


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


def run():
    (one, expected, costs), (two, vectors, _) = measured(1), measured(2)
    told = (
        f"{one:.1f} s against {two:.1f} s = {one / two:.2f}×; {'the same' if vectors == expected else 'other'} vectors"
    )
    yield Figure("Two decades, from folders to vectors", told, "≥ 1.8×", one >= 1.8 * two and vectors == expected)
    yield Figure(
        "Processor time for an image", "client {:.2f} ms, scheduler {:.2f} ms, worker {:.2f} ms".format(*costs)
    )
