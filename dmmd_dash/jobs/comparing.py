"""The job that makes a comparison."""

import zipfile
from contextlib import suppress
from dataclasses import replace

from dmmd_dash.analysis.kinds import TEST
from dmmd_dash.analysis.pipeline import Analysis, Request, analyse
from dmmd_dash.analysis.reviving import revived
from dmmd_dash.analysis.tasks.deriving import by_fair_features, by_learned_kernel
from dmmd_dash.analysis.tasks.fairness import Sweep
from dmmd_dash.analysis.tasks.tests import PairTest
from dmmd_dash.data.images import UnreadableError
from dmmd_dash.examples import EXAMPLES, Example
from dmmd_dash.jobs.sharding import SharingCache
from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.store import Store
from dmmd_dash.store.comparisons import Comparison, Selection
from dmmd_dash.store.jobs import Job


def compare(store: Store, job: Job, comparison: Comparison, progress: Progress) -> None:
    """The parameter `start` says how it builds on its parent, if it has one."""
    id_, start = comparison.id, job.parameters.get("start")
    if "example" in job.parameters and not store.comparisons.selections(id_):
        store.comparisons.fill(id_, _unpacked(store, EXAMPLES[job.parameters["example"]], progress))
    progress("Reading the data", 0, 1)
    earlier = store.results.earlier(id_) if start else None
    analysis = analyse(_request(store, job, comparison, earlier), SharingCache(store, job.id), progress)
    keep(store, id_, analysis, progress)
    if earlier and comparison.parent_id:
        positions = {(each.dataset, each.path): position for position, each in enumerate(analysis.result.exemplars)}
        for old, name in store.comparisons.exemplar_names(comparison.parent_id).items():
            if (key := (earlier.result.exemplars[old].dataset, earlier.result.exemplars[old].path)) in positions:
                store.comparisons.name_exemplar(id_, positions[key], name)


def _request(store: Store, job: Job, comparison: Comparison, earlier: Analysis | None) -> Request:
    start, settings = job.parameters.get("start"), comparison.settings
    if earlier is None or start == "extend":
        return Request(store.comparisons.data(comparison), settings, earlier.result if earlier else None, bool(earlier))
    if start == "resize":
        request = Request.again(earlier)
        return replace(request, settings=replace(request.settings, exemplars=settings.exemplars))
    learnt = store.results.earlier_attachment(comparison.id, job.parameters["job"])
    if start == TEST:
        return by_learned_kernel(earlier, revived(PairTest, learnt), settings)
    return by_fair_features(earlier, revived(Sweep, learnt), job.parameters["level"], settings)


def keep(store: Store, id_: str, analysis: Analysis, progress: Progress) -> None:
    result = analysis.result
    items = [*result.exemplars, *(each for dataset in result.datasets for each in dataset.criticisms)]
    shown = list({item.digest for item in items if item.digest})

    def prepare(digest: str) -> None:
        with suppress(UnreadableError):  # It came with a vector of its own.
            store.files.thumbnail(digest, "small")

    for done, _ in enumerate(in_parallel(prepare, shown)):
        progress("Preparing the pictures", done, len(shown))
    store.results.save(id_, analysis)


def _unpacked(store: Store, example: Example, progress: Progress) -> list[Selection]:
    origin = f"example:{example.name}"
    if not {each.folder for each in store.datasets.of_origin(origin)} >= set(example.datasets):
        upload = store.uploads.begin(origin=origin)
        with zipfile.ZipFile(example.archive) as archive:
            names = archive.namelist()
            for done in store.uploads.adding(upload, ((name, archive.read(name)) for name in names)):
                progress("Unpacking the example", done, len(names))
        store.uploads.finish(upload)
    kept = {each.folder: each for each in store.datasets.of_origin(origin)}
    return [Selection.of(kept[name], name) for name in example.datasets]
