"""The job that makes a comparison in the store."""

from contextlib import suppress
from dataclasses import replace

from dmmd_dash import cluster
from dmmd_dash.analysis import first_look
from dmmd_dash.analysis.inputs.assembly import Inputs, assemble
from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.result_format import dump_result
from dmmd_dash.analysis.tasks import classifiers, fairness, two_sample
from dmmd_dash.data.sources import Source
from dmmd_dash.errors import DamagedError, InputError
from dmmd_dash.examples import EXAMPLES, Example
from dmmd_dash.examples.vectors import shipped_vectors
from dmmd_dash.progress import Progress
from dmmd_dash.services import recipes
from dmmd_dash.services.comparisons import FIRST_LOOK, INHERITED_MODELS, INHERITED_NAMES, NAMES, PLAN, Plan
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from dmmd_dash.store.comparisons import ComparisonInput, ComparisonRecord
from dmmd_dash.store.jobs import Job
from dmmd_dash.store.results import inherited_by


def compute_comparison(store: Store, workspace: Workspace, job: Job, progress: Progress) -> None:
    record, plan = workspace.comparisons.record(str(job.comparison_id)), PLAN.load(job.parameters)
    example = EXAMPLES.get(plan.example or "")
    if example and not store.comparisons.inputs(record.id):
        store.comparisons.fill(record.id, _import_example(store, workspace, example, progress))
    if example:
        store.cache.keep_vectors(*shipped_vectors())
    if plan.recipe in ("fresh", "extend"):
        _leave_first_look(store, record, plan, job, progress)
    progress("Reading the data", 0, 1)
    analysis = _analyse(store, record, plan, progress)
    workspace.saving.save_analysis(record.id, analysis, progress)
    if plan.recipe != "fresh":
        _inherit_names(store, record.id, record.parent_id, analysis)
    if plan.recipe == "extend":
        _inherit_models(store, workspace, record.id, analysis)
    if example and example.has_model:
        workspace.tasks.queue(record.id, classifiers.TASK, classifiers.TrainingParameters(0))
    workspace.tasks.queue_map(record.id)
    store.jobs.leave(job, None)


def _leave_first_look(store: Store, record: ComparisonRecord, plan: Plan, job: Job, progress: Progress) -> None:
    progress("Taking a first look", 0, 1)
    like = store.results.load(inherited_by(record.id)).method if plan.recipe == "extend" else None
    try:
        parts, _ = store.comparisons.load_inputs(record.id, first_look.ITEMS)
        look = first_look.first_look(assemble(parts, record.settings), record.settings, store.cache, like)
    except InputError:
        return  # A sample may be unfit where the whole is not. If that is unfit too, the comparison says why.
    if look:
        store.jobs.leave(job, {FIRST_LOOK: dump_result(look)})


def stored_inputs(store: Store, record: ComparisonRecord) -> Inputs:
    """Assemble a comparison's datasets from its files as they were when it was made."""
    parts, pool = store.comparisons.load_inputs(record.id)
    return assemble(parts, record.settings, pool)


def _analyse(store: Store, record: ComparisonRecord, plan: Plan, progress: Progress) -> Analysis:
    settings, parent, results, cache = record.settings, inherited_by(record.id), store.results, store.cache
    match plan.recipe:
        case "fresh":
            return recipes.fresh(stored_inputs(store, record), settings, cache, progress)
        case "extend":
            return recipes.extended(results.load(parent), stored_inputs(store, record), settings, cache, progress)
        case "resize":
            return recipes.resized(results.analysis(parent), settings, cache, progress)
        case "test":
            test = results.artifact(parent, str(plan.job), two_sample.TASK.artifact)
            return recipes.by_learned_kernel(results.analysis(parent), test, settings, cache, progress)
        case "fairness":
            sweep = results.artifact(parent, str(plan.job), fairness.TASK.artifact)
            return recipes.by_fair_features(results.analysis(parent), sweep, plan.level, settings, cache, progress)


def _inherit_names(store: Store, id_: str, parent: str | None, analysis: Analysis) -> None:
    """Carry the names of the parent's exemplars over to the same items here."""
    positions = {item: position for position, item in enumerate(_exemplar_ids(analysis))}
    earlier = _exemplar_ids(store.results.analysis(inherited_by(id_)))
    names = store.comparisons.exemplar_names(parent) if parent else {}
    with suppress(DamagedError):  # An earlier version queued this one, and kept none.
        names = names or dict(store.results.artifact(inherited_by(id_), INHERITED_NAMES, NAMES))
    for old, name in names.items():
        if old < len(earlier) and earlier[old] in positions:
            store.comparisons.name_exemplar(id_, positions[earlier[old]], name)


def _inherit_models(store: Store, workspace: Workspace, id_: str, analysis: Analysis) -> None:
    """Carry the user's predictions over, and train ours again, so that they speak of the new datasets too."""
    try:
        models = store.results.artifact(inherited_by(id_), INHERITED_MODELS, classifiers.TASK.artifact)
    except DamagedError:
        return  # An earlier version queued this extension, and kept none.
    earlier = store.results.analysis(inherited_by(id_)).items
    own = [model.carried(earlier, analysis.items) for model in models if not model.trained_on]
    if not workspace.tasks.models(id_):
        workspace.tasks.attach(id_, own)
    for name in dict.fromkeys(model.trained_on for model in models if model.trained_on):
        workspace.tasks.queue(id_, classifiers.TASK, classifiers.TrainingParameters(analysis.result.names.index(name)))


def _exemplar_ids(analysis: Analysis) -> list[str | None]:
    # From the items, since the exemplars of a result from format 1 carry no id.
    items = analysis.items
    return [items.item(items.number(exemplar.dataset, exemplar.row)).id for exemplar in analysis.result.exemplars]


def _import_example(store: Store, workspace: Workspace, example: Example, progress: Progress) -> list[ComparisonInput]:
    origin = f"example:{example.name}"
    if not {dataset.folder for dataset in store.datasets.of_origin(origin)} >= set(example.datasets):
        with cluster.using(""):  # A worker may have the package installed elsewhere.
            upload, members = store.uploads.begin(origin=origin), Source(example.archive).files()
        for done in store.uploads.adding(upload, (replace(file, path=file.path.partition("/")[2]) for file in members)):
            progress("Unpacking the example", done, len(members))
        workspace.imports.finish(upload, progress)
    kept = {dataset.folder: dataset for dataset in store.datasets.of_origin(origin)}
    return [ComparisonInput.of(kept[name], name) for name in example.datasets]
