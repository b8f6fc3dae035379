"""`dmmd monitor create` and `add`: reading what is named, and doing the work at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from dmmd_dash.analysis.monitoring.rules import Rules
from dmmd_dash.data import scratch
from dmmd_dash.data.downloads import Downloads
from dmmd_dash.data.sources import Source
from dmmd_dash.locations import DOWNLOADS, Folder
from dmmd_dash.progress_bar import progress_bar
from dmmd_dash.services.reading import Reader, beside, names_of
from dmmd_dash.services.scoring import Given, Work
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store, upkeep
from dmmd_dash.store.batches import Batch
from dmmd_dash.store.monitors import Monitor


@dataclass(frozen=True)
class Named:
    """The paths or URLs of a reference or a batch."""

    path: str
    metadata: Sequence[str] = ()
    vectors: Sequence[str] = ()
    predictions: Sequence[str] = ()


def create_monitor(
    folder: Folder, name: str, named: Named, rules: Rules, notify: str | None, progress: bool
) -> Monitor:
    workspace = Workspace(store := Store(folder))
    monitors, earlier = workspace.monitors, workspace.monitors.find(name)
    if (
        earlier
        and earlier.name == name
        and not (monitors.versions(earlier) or any(job.active for job in monitors.jobs(earlier)))
    ):
        monitors.delete(earlier)  # Making it failed, or was killed.
    monitor = monitors.create(name, rules, notify)
    try:
        with _working(store, progress) as work:
            given = _read(store, named, None, not (rules.settings.columns or named.vectors), work)
            workspace.scoring.begin(monitor, given, work)
    except BaseException:
        monitors.delete(monitor)
        raise
    return monitor


def add_batch(folder: Folder, monitor: Monitor, named: Named, name: str | None, progress: bool) -> tuple[Batch, bool]:
    """Also tells whether it is new."""
    versions = (store := Store(folder)).monitors.versions(monitor.id)
    follows_paths = bool(versions) and store.results.load(versions[-1].comparison_id).has_images
    with _working(store, progress) as work:
        given = _read(store, named, name, follows_paths, work)
        return Workspace(store).scoring.add(monitor, given, work, is_named=name is not None)


@contextmanager
def _working(store: Store, progress: bool) -> Iterator[Work]:
    with progress_bar(progress) as report, scratch.offered():
        yield Work(store.cache, report)
    if store.cache.has_grown:  # There may never be a worker to do it.
        upkeep.prune_caches(store)


def _read(store: Store, named: Named, name: str | None, follows_paths: bool, work: Work) -> Given:
    reader = Reader(work.progress, Downloads(store.folder / DOWNLOADS, work.progress), follows_paths, hashes=False)
    name, attached = names_of([named.path])[0] if name is None else name, reader.attached(named.metadata, named.vectors)
    predictions = [Source(path).table() for path in named.predictions]
    return Given(name, beside(attached, reader.dataset(name, named.path)), attached, predictions)
