"""Putting work that was done elsewhere, in Python or on the command line, into the store."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dmmd_dash.analysis.inputs.assembly import Source
from dmmd_dash.analysis.kinds import COMPARE, MAP
from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.archives import Entry
from dmmd_dash.data.items import Dataset
from dmmd_dash.data.tables.table import Table
from dmmd_dash.jobs.comparing import keep
from dmmd_dash.jobs.queue import Queue
from dmmd_dash.progress import Progress
from dmmd_dash.store import Store
from dmmd_dash.store.catalogue import new_id
from dmmd_dash.store.comparisons import Selection


def save(
    store: Store,
    title: str,
    settings: Settings,
    analysis: Analysis,
    sources: Sequence[Source],
    pool: Source | None,
    progress: Progress,
) -> str:
    """The sources become datasets, as if they had been uploaded."""
    chosen = []
    for source in [*sources, *filter(None, [pool])]:
        upload, is_table = store.uploads.begin(), isinstance(source, Table)
        size = len(source.items) if isinstance(source, Dataset) else 1
        for done in store.uploads.adding(upload, _files(source)):
            progress(f"Saving {source.name}", done, size)
        folder = f"{source.folder}/{source.name}" if is_table else source.folder
        (dataset,) = store.datasets.get([store.uploads.finish_as(upload, source.name, folder, is_table)])
        chosen.append(Selection.of(dataset, source.name, is_pool=source is pool))
    id_ = store.comparisons.create(title, settings, chosen)
    try:
        keep(store, id_, analysis, progress)
    except BaseException:
        store.comparisons.delete(id_)
        raise
    store.jobs.create(id_, COMPARE, {}, done_as=new_id())
    Queue(store).request(id_, MAP)
    return id_


def record(store: Store, comparison: str, kind: str, content: Any, parameters: dict[str, Any] | None = None) -> None:
    store.results.attach(comparison, job := new_id(), content)
    store.jobs.create(comparison, kind, parameters or {}, done_as=job)


def _files(source: Source) -> Iterator[Entry]:
    if isinstance(source, Dataset):
        yield from ((item.path, source.read(str(item.digest))) for item in source.items)
        yield from ((file.path, file.reason) for file in source.skipped)
        return
    content = io.BytesIO()
    if source.vectors is None:
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.table(source.columns), content)
        yield "table.parquet", content.getvalue()
        return
    with zipfile.ZipFile(content, "w") as archive:  # np.savez would take a column named “file” for its own argument.
        for name, values in {"vectors ": source.vectors, **source.columns}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, np.asarray(values), allow_pickle=False)
    yield "table.npz", content.getvalue()
