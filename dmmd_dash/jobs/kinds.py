"""What each kind of job does. One that is run again after a crash must come to the same end."""

import zipfile
from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from dmmd_dash.analysis.contrasts import summarise_apart, try_algorithms
from dmmd_dash.analysis.further_tests import examine
from dmmd_dash.analysis.pipeline import Request, analyse, prepare, rows_of_exemplars
from dmmd_dash.analysis.verdicts import Judge
from dmmd_dash.errors import InputError
from dmmd_dash.examples import EXAMPLES, Example
from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.store import Store
from dmmd_dash.store.comparisons import Selection
from dmmd_dash.store.jobs import Job

COMPARE, ALGORITHMS, APART, PAIR, TEST = "compare", "algorithms", "apart", "pair", "test"


def _compare(store: Store, job: Job, progress: Progress) -> None:
    id_ = job.comparison_id
    if "example" in job.parameters and not store.comparisons.selections(id_):
        store.comparisons.fill(id_, _unpacked(store, EXAMPLES[job.parameters["example"]], progress))
    comparison = store.comparisons.get(id_)
    if comparison is None:
        return
    progress("Reading the data", 0, 1)
    earlier, extend = store.results.earlier(id_), job.parameters.get("extend", False)
    request = Request(
        store.comparisons.data(comparison), comparison.settings, earlier, extend, store.results.means(id_)
    )
    result, measured = analyse(request, store.cache, progress)

    shown = list({exemplar.digest for exemplar in result.exemplars if exemplar.digest})
    for done, _ in enumerate(in_parallel(lambda digest: store.files.thumbnail(digest, "small"), shown)):
        progress("Preparing the pictures", done, len(shown))
    store.results.save(id_, result, measured.means)
    if earlier and comparison.parent_id:
        positions = {(each.dataset, each.row): position for position, each in enumerate(result.exemplars)}
        for old, name in store.comparisons.exemplar_names(comparison.parent_id).items():
            if (key := (earlier.exemplars[old].dataset, earlier.exemplars[old].row)) in positions:
                store.comparisons.name_exemplar(id_, positions[key], name)


def _algorithms(store: Store, job: Job, progress: Progress) -> None:
    measured, _ = prepare(_finished_request(store, job), store.cache, progress)
    trials = try_algorithms(measured, store.results.load(job.comparison_id), progress)
    store.results.attach(job.comparison_id, job.id, [asdict(trial) for trial in trials])


def _apart(store: Store, job: Job, progress: Progress) -> None:
    results = summarise_apart(_finished_request(store, job), store.cache, progress)
    store.results.attach(job.comparison_id, job.id, [result.to_dict() for result in results])


def _pair(store: Store, job: Job, progress: Progress) -> None:
    measured, _ = prepare(_finished_request(store, job), store.cache, progress)
    result = store.results.load(job.comparison_id)
    exemplars = np.array(rows_of_exemplars(result, measured.sources))
    judge = Judge(measured, exemplars, result.weights, result.settings, store.cache)
    progress("Testing the difference", 0, 1)
    store.results.attach(job.comparison_id, job.id, asdict(judge.afterthought(*_positions(job))))


def _test(store: Store, job: Job, progress: Progress) -> None:
    request = _finished_request(store, job)
    measured, _ = prepare(request, store.cache, progress)
    a, b = (measured.datasets[t] for t in _positions(job))
    test = examine(a, b, job.parameters["method"], request.settings, progress)
    store.results.attach(job.comparison_id, job.id, asdict(test))


def _positions(job: Job) -> tuple[int, int]:
    return int(job.parameters["a"]), int(job.parameters["b"])


def _finished_request(store: Store, job: Job) -> Request:
    """The job's comparison once more, with all that is already known of it."""
    result, comparison = store.results.load(job.comparison_id), store.comparisons.get(job.comparison_id)
    if comparison is None:
        raise InputError("The comparison has been deleted.")
    return Request(
        store.comparisons.data(comparison), result.settings, result, means=store.results.means(comparison.id)
    )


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


KINDS: dict[str, Callable[[Store, Job, Progress], None]] = {
    COMPARE: _compare,
    ALGORITHMS: _algorithms,
    APART: _apart,
    PAIR: _pair,
    TEST: _test,
}
