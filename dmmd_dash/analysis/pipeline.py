"""The stages of a comparison, in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version

import numpy as np

from dmmd_dash import config
from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.findings.diagnostics import survey
from dmmd_dash.analysis.inputs.assembly import Assembly
from dmmd_dash.analysis.item_table import ItemTable, coded_labels
from dmmd_dash.analysis.mean_embeddings import MeanEmbeddings, choose_kernel, measure
from dmmd_dash.analysis.pair_tests import PairTests
from dmmd_dash.analysis.result import Provenance, Result
from dmmd_dash.analysis.sampling import groups_of
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.summary import describe_datasets, describe_exemplars, stop_warnings
from dmmd_dash.analysis.vectors.features import categories_of
from dmmd_dash.analysis.vectors.stage import Description, as_vectors
from dmmd_dash.data.items import Dataset, shared_columns
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.kernels.gaussian import GaussianKernel
from dmmd_dash.stats.kernels.means import KernelMeans
from dmmd_dash.version import VERSION

# MMD² never exceeds 2.
_ALWAYS_MET = 10.0


@dataclass(frozen=True)
class Request:
    data: Assembly
    settings: Settings
    earlier: Result | None = None
    """A comparison whose encoding and kernel carry over."""
    extend: bool = False
    """Keep its exemplars too, where they are, and add more only for the datasets that it lacks."""
    means: KernelMeans | None = None
    """Its kernel means, if the datasets are the same."""
    described: Description | None = None
    """How the datasets got their vectors, if they have them for good."""
    before: Mapping[tuple[str, str], float | None] = field(default_factory=dict)
    """Each pair's `mmd2_before`, by its names."""

    @staticmethod
    def again(analysis: "Analysis") -> "Request":
        """A finished comparison once more, from its own vectors."""
        result, atlas = analysis.result, analysis.atlas
        datasets = [
            replace(source, items=list(source.items), skipped=each.skipped, period=each.period)
            for source, each in zip(atlas.sources, result.datasets, strict=False)
        ]
        data = Assembly(datasets, next(iter(atlas.sources[len(datasets) :]), None), atlas.notes)
        described, before = Description.of(result.method), {(each.a, each.b): each.mmd2_before for each in result.pairs}
        return Request(data, result.settings, result, means=analysis.means, described=described, before=before)


@dataclass(frozen=True)
class Analysis:
    result: Result
    atlas: ItemTable
    means: KernelMeans


def analyse(request: Request, cache: Cache, progress: Progress) -> Analysis:
    measured, described = prepare(request, cache, progress)
    encoding, features = described.encoding, described.features
    settings, base = request.settings, request.earlier if request.extend else None
    kept = {dataset.name: dataset.eps2 for dataset in base.datasets} if base else {}

    thresholds = measured.thresholds(settings.eps2, settings.noise_aware) * (settings.exemplars is None)
    stated = [
        kept.get(each.name, eps2 or None) for each, eps2 in zip(measured.datasets, thresholds.tolist(), strict=True)
    ]
    thresholds[[dataset.name in kept for dataset in measured.datasets]] = _ALWAYS_MET
    start = rows_of_exemplars(base, measured.sources)
    fit = measured.coreset(thresholds, settings.algorithm, settings.exemplars or config.EXEMPLARS, start, progress)

    datasets = describe_datasets(measured, fit, stated, settings, progress)
    judge = PairTests(measured, fit.indices, fit.weights, settings, cache)
    datasets = [
        replace(each, copies=side.copies, new=base is not None and each.name not in kept)
        for each, side in zip(datasets, judge.sides, strict=True)
    ]
    categories = described.categories or categories_of(measured.datasets, settings)
    causes = survey(measured.datasets, features, categories, settings, cache, progress)
    columns = {key: column.name for key, column in shared_columns(measured.datasets).items()}
    method = Provenance(
        encoding=encoding,
        features=features,
        columns=described.columns | columns,
        categories=categories,
        derivation=described.derivation,
        kernel_scales=fit.kernel.scales,
        candidates=len(measured.means.candidates),
        stop=fit.stop,
        versions={"dmmd-dash": VERSION} | {name: version(name) for name in ("numpy", "scipy", "pillow")},
    )
    result = Result(
        # A path to the user's own model would tell viewers about this machine.
        settings=replace(settings, encoder=encoding.encoder) if encoding else settings,
        method=method,
        datasets=datasets,
        exemplars=describe_exemplars(measured, fit, judge.intervals(), base),
        pairs=[replace(each, mmd2_before=request.before.get((each.a, each.b))) for each in judge.pairs(progress)],
        shifts=causes.shifts([dataset.name for dataset in datasets]),
        duplicates=causes.duplicates,
        warnings=[*request.data.notes, *stop_warnings(fit, datasets, settings)],
    )
    (classes, labels), (nearest, likeness) = coded_labels(measured.sources), judge.nearest_exemplars()
    atlas = ItemTable(
        sources=measured.sources,
        notes=request.data.notes,
        classes=classes,
        labels=labels,
        nearest=nearest,
        likeness=likeness,
        family=causes.family,
        properties=causes.properties,
        profiles=causes.profiles,
    )
    return Analysis(result, atlas, measured.means)


def prepare(request: Request, cache: Cache, progress: Progress) -> tuple[MeanEmbeddings, Description]:
    """Embed and measure: everything that comes before the choice of exemplars."""
    data, settings, earlier = request.data, request.settings, request.earlier
    check_names([dataset.name for dataset in data.datasets], settings, data.pool.name if data.pool else None)
    for dataset in data.datasets if settings.test_groups else ():
        groups_of(dataset, str(settings.test_groups))  # A misspelt column should not wait for the encoder.
    given = [*data.datasets, *filter(None, [data.pool])]
    sources, description = (
        (given, request.described)
        if request.described
        else as_vectors(given, settings, earlier.method if earlier else None, cache, progress)
    )
    datasets, pool = sources[: len(data.datasets)], sources[-1] if data.pool else None
    progress("Measuring similarity", 0, 1)
    kernel = GaussianKernel(earlier.method.kernel_scales) if earlier else choose_kernel(datasets, settings)
    keep = rows_of_exemplars(earlier if request.extend else None, sources)
    return measure(datasets, pool, kernel, settings, keep, request.means, progress), description


def check_names(names: Sequence[str], settings: Settings, pool: str | None = None) -> None:
    if not names:
        raise InputError("Choose at least one dataset.")
    if len(names) > config.DATASETS_PER_COMPARISON:
        raise InputError(
            f"A comparison can hold at most {config.DATASETS_PER_COMPARISON} datasets, not {len(names)}. "
            "Leave some out, or keep a folder whole if its sub-folders are classes."
        )
    if len({*names, pool}) <= len(names):
        raise InputError("Each dataset needs a name of its own.")
    if unknown := [name for name in settings.candidates if name not in names]:
        raise InputError(f"Candidates cannot come from “{unknown[0]}”: the datasets are {', '.join(names)}.")
    for pair in settings.pairs:
        if len(set(pair) & set(names)) != 2:
            raise InputError(f"The pair “{pair[0]}” and “{pair[1]}” must name two of: {', '.join(names)}.")


def settings_for_extension(earlier: Result) -> Settings:
    """The earlier settings. A number of exemplars gives way to the fit that it reached, so that more can join."""
    if earlier.settings.exemplars is None:
        return earlier.settings
    return replace(earlier.settings, exemplars=None, eps2=max(1e-6, *(each.mmd2 for each in earlier.datasets)))


def rows_of_exemplars(earlier: Result | None, sources: Sequence[Dataset]) -> list[int]:
    """Where an earlier comparison's exemplars are among the stacked rows of `sources`."""
    if earlier is None:
        return []
    by_name = {source.name: source for source in sources}
    starts = dict(zip(by_name, np.cumsum([0, *(len(source.rows) for source in sources)]).tolist(), strict=False))
    sizes = {dataset.name: dataset.size for dataset in earlier.datasets}
    for name in [*sizes, *(exemplar.dataset for exemplar in earlier.exemplars)]:
        if name not in by_name:
            raise InputError(f"“{name}” is missing. Give the earlier comparison's datasets along with the new ones.")
    changed = [name for name, size in sizes.items() if size != len(by_name[name].rows)] + [
        exemplar.dataset
        for exemplar in earlier.exemplars
        if exemplar.row >= len((source := by_name[exemplar.dataset]).rows)
        or source.item(exemplar.row).digest != exemplar.digest
    ]
    if changed:
        raise InputError(f"“{changed[0]}” has changed since the earlier comparison. Start a new one instead.")
    return [starts[exemplar.dataset] + exemplar.row for exemplar in earlier.exemplars]
