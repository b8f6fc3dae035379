"""One single-threaded worker against two, from the start of a comparison until every image has its vector."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import func, select

from benchmarks.data import real
from benchmarks.measuring import Figure
from benchmarks.team import started
from dmmd_dash.analysis.result_format import dump_result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store, schema
from tests.helpers import children, upload_files, wait_for

IMAGES = 4_000


def compared(store, files, workers, kill):
    datasets = upload_files(store, files)
    embedded = select(func.count()).where(~schema.vectors.c.encoding.startswith("properties"))
    with ExitStack() as stack:
        running = [
            stack.enter_context(started(store.folder, "worker", DMMD_THREADS="1", DMMD_WORKER_TIMEOUT="4"))
            for _ in range(workers)
        ]
        wait_for(lambda: store.workers.alive() == workers)
        began, id_ = time.monotonic(), Workspace(store).comparisons.start(datasets, Settings())
        owner = wait_for(lambda: next((each for each in running if children(each)), None))
        while (done := store.catalogue.rows(embedded)[0][0]) < len(set(files.values())):
            if kill and done > len(files) / 2:
                owner.kill()
            time.sleep(0.5)
        seconds = time.monotonic() - began
        wait_for(lambda: not store.jobs.latest(id_, "compare").active, 300)
    result = dump_result(store.results.load(id_))
    store.comparisons.delete(id_)
    for dataset in datasets:
        store.datasets.delete(dataset.id)
    return seconds, result


def run():
    paths = [
        path
        for decade in ("1900s", "1910s")
        for path in sorted(real(f"watercolours/by_decade/{decade}").iterdir())[: IMAGES // 2]
    ]
    files = {f"watercolours/{path.parent.name}/{path.name}": path.read_bytes() for path in paths}
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "data"))
        (one, expected), (two, result), (hurt, survived) = (
            compared(store, files, *each) for each in ((1, False), (2, False), (2, True))
        )
    measured = (
        f"{one:.0f} s against {two:.0f} s = {one / two:.2f}×; {'the same' if result == expected else 'another'} result"
    )
    yield Figure(
        f"{IMAGES:,} watercolours on {store.catalogue.engine.name}",
        measured,
        "≥ 1.7×",
        one >= 1.7 * two and result == expected,
    )
    yield Figure(
        "The job's own worker is killed midway",
        f"{hurt:.0f} s; {'the same' if survived == expected else 'another'} result",
        "the same",
        survived == expected,
    )
