"""The jobs that give a monitor its reference and its batches."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from dmmd_dash.analysis.contrasts import in_time_order
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.inputs.grouping import parse_group_by
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.monitoring.batches import check_size
from dmmd_dash.analysis.monitoring.columns import ignoring
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.errors import InputError
from dmmd_dash.examples.vectors import shipped_vectors
from dmmd_dash.examples.weekly import weeks
from dmmd_dash.progress import Progress
from dmmd_dash.services.monitors import ADD, BEGIN, ORIGIN, PROMOTE, PROMOTION, Origin
from dmmd_dash.services.scoring import Given, Work
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from dmmd_dash.store.jobs import Job
from dmmd_dash.store.monitors import Monitor
from dmmd_dash.store.results import inherited_by

_WAIT_SECONDS = 0.5


def perform_for_monitor(store: Store, workspace: Workspace, job: Job, progress: Progress) -> None:
    monitor, scoring = workspace.monitors.get(str(job.monitor_id)), workspace.scoring
    work = Work(store.cache, progress, job.id)
    if job.task == PROMOTE:
        asked = PROMOTION.load(job.parameters)
        chosen = [workspace.monitors.batch(monitor, number) for number in asked.batches]
        scoring.promote(monitor, chosen, asked.keep_reference, work)
    elif (origin := ORIGIN.load(job.parameters)).example:
        store.cache.keep_vectors(*shipped_vectors())
        scoring.begin(monitor, Given((reference := next(all_ := weeks())).name, [reference]), work)
        for week in all_:
            scoring.add(monitor, Given(week.name, [week]), work)
    elif origin.comparison:
        store.jobs.leave(job, {"refused": list(_take_over(store, workspace, monitor, origin, work))})
    elif job.task == ADD:
        _add(store, workspace, monitor, origin, job, work)
    else:
        scoring.begin(monitor, _given(store, workspace, origin, progress), work)


def _add(store: Store, workspace: Workspace, monitor: Monitor, origin: Origin, job: Job, work: Work) -> None:
    """Add a batch. Whether that is kept or refused, its upload goes; after a crash, it stays for the next attempt."""
    discard = partial(store.uploads.discard, origin.files.upload if origin.files else "")
    try:
        if job.outcome is None:
            given = _given(store, workspace, origin, work.progress)
            while any(own.task == BEGIN and own.state == "running" for own in workspace.monitors.jobs(monitor)):
                work.progress("Waiting for the reference", 0, 1)
                time.sleep(_WAIT_SECONDS)
            batch, is_new = workspace.scoring.add(monitor, given, work, is_named=origin.name is not None)
            store.jobs.leave(job, {"batch": batch.number, "is_new": is_new})
    except InputError:
        discard()
        raise
    discard()


def _given(store: Store, workspace: Workspace, origin: Origin, progress: Progress) -> Given:
    if origin.files:
        name, parts = workspace.imports.read_as_one(origin.files, progress)
    else:
        datasets = workspace.datasets.get(origin.datasets)
        name, parts = datasets[0].name, [store.datasets.load(dataset, dataset.name) for dataset in datasets]
    return Given(origin.name or name or time.strftime("%Y-%m-%d"), parts)


def _take_over(store: Store, workspace: Workspace, monitor: Monitor, origin: Origin, work: Work) -> Iterator[str]:
    """Make one of a comparison's datasets the reference, and add the others. Yields why any was refused."""
    analysis = (comparison := workspace.open(str(origin.comparison))).analysis
    models = [model for model in comparison.models.values() if not model.trained_on]
    if analysis.result.method.derivation:  # Learned features cannot be had for new data, but those beneath can.
        analysis, models = store.results.analysis(inherited_by(str(origin.comparison))), []
    if analysis.result.method.derivation:
        raise InputError("This comparison rests on learned features. Make the monitor from the one that it came from.")
    data, first = analysis.data, analysis.result.names.index(str(origin.name))

    def carried(positions: list[int], items: ItemTable) -> tuple[list[Predictions], list[str]]:
        names = {t: own.name for t, own in zip(positions, items.datasets, strict=False)}
        renamed = [replace(own, name=names.get(t, "")) for t, own in enumerate(analysis.items.datasets)]
        return [model.carried(replace(analysis.items, datasets=renamed), items) for model in models], []

    split_by = column_key(parse_group_by(analysis.result.settings.group_by or "")[0])  # It differs in every batch.
    reference = replace(data, datasets=[ignoring(data.datasets[first], [split_by])], notes=())
    workspace.scoring.set_reference(monitor, reference, [str(origin.name)], work, partial(carried, [first]))
    for t in (t for t in dict.fromkeys([*in_time_order(data.datasets), *range(len(data.datasets))]) if t != first):
        try:
            batch = Inputs([replace(check_size(data.datasets[t]), period=None)])
            workspace.scoring.add_embedded(monitor, batch, work, partial(carried, [first, t]))
        except InputError as error:
            yield str(error)
