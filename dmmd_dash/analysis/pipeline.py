"""The pipeline: `fit_reference` fixes how items are compared, and `score` measures datasets against that.

    data = embed_inputs(inputs, settings, cache, progress)
    analysis = score(fit_reference(data, settings, cache), data, cache, progress)

To extend or resize a comparison is to score against a reference that is taken from its result.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

import numpy as np

from dmmd_dash import config
from dmmd_dash.analysis.audit.generators import scored_generators, with_fidelity, with_real_reference
from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.contrasts import plan_tests
from dmmd_dash.analysis.findings.collect import with_findings
from dmmd_dash.analysis.findings.columns import attributes_of
from dmmd_dash.analysis.findings.diagnostics import profiles_of, shifts_in
from dmmd_dash.analysis.findings.profiles import Profile
from dmmd_dash.analysis.findings.repeats import with_repeats
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.item_table import ItemTable, coded_labels
from dmmd_dash.analysis.mean_embeddings import MeanEmbeddings, choose_kernel, mean_embeddings
from dmmd_dash.analysis.novelty import scored_novelty
from dmmd_dash.analysis.pair_tests import PairTests
from dmmd_dash.analysis.reference import Reference
from dmmd_dash.analysis.result import Provenance, Result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.summary import (
    describe_datasets,
    describe_exemplars,
    near_copy_warnings,
    stop_warnings,
    with_criticisms,
)
from dmmd_dash.analysis.survey import Survey, survey
from dmmd_dash.analysis.vectors.representation import EmbeddedInputs
from dmmd_dash.analysis.words.describing import describe, with_words
from dmmd_dash.progress import Progress
from dmmd_dash.serialisation import InMemory
from dmmd_dash.stats.coresets.solve import Coreset
from dmmd_dash.stats.kernels.means import KernelMeans
from dmmd_dash.version import VERSION

_NO_THRESHOLD = 10.0
"""MMD² never exceeds 2, so a dataset with this threshold asks for no exemplar."""


@dataclass(frozen=True)
class Analysis:
    """All that scoring computes."""

    result: Result
    items: ItemTable
    load_means: Callable[[], KernelMeans]
    """Returns the kernel means, which are the costliest part to compute again."""

    @property
    def data(self) -> EmbeddedInputs:
        """The datasets that were scored, ready to be scored again."""
        datasets = [
            replace(dataset, skipped=summary.skipped, period=summary.period, fingerprint=summary.fingerprint)
            for dataset, summary in zip(self.items.datasets, self.result.datasets, strict=False)
        ]
        pool = next(iter(self.items.datasets[len(datasets) :]), None)
        return EmbeddedInputs(datasets, pool, self.items.notes, representation=self.result.method.representation)

    def mean_embeddings(self) -> MeanEmbeddings:
        return mean_embeddings(self.data, Reference.of(self.result), known=self.load_means())

    def with_distances_before(self, distances: Mapping[tuple[str, str], float | None]) -> "Analysis":
        """Set each pair's `mmd2_before`, by the pair's names."""
        pairs = [replace(pair, mmd2_before=distances.get((pair.a, pair.b))) for pair in self.result.pairs]
        return replace(self, result=replace(self.result, pairs=pairs))


def fit_reference(data: Inputs, settings: Settings, cache: Cache) -> Reference:
    """Fit the kernel to the data. The reference has no exemplars yet, so scoring chooses them all."""
    return Reference(with_real_reference(data.datasets, settings), choose_kernel(data.datasets, settings, cache))


def score(
    reference: Reference, data: EmbeddedInputs, cache: Cache, progress: Progress, means: KernelMeans | None = None
) -> Analysis:
    """Weigh the reference's exemplars in each dataset, adding any that are needed, test the differences and tell them.

    `means` are those of the same data under the same kernel, if they are known.
    """
    settings, representation = reference.settings, data.representation
    progress("Measuring similarity", 0, 1)
    embeddings = mean_embeddings(data, reference, means, progress)
    coreset, thresholds = _grow_coreset(reference, embeddings, cache, progress)
    surveyed = survey(data, settings, cache, progress)
    attributes, profiles = attributes_of(surveyed), profiles_of(surveyed)
    has_classes = len(coded_labels(data.datasets)[0]) > 1 and not representation.derivation
    plan = plan_tests(data.datasets, settings, bool(attributes), has_classes)
    tests = PairTests(embeddings, coreset.indices, coreset.weights, surveyed, cache)
    pairs, pair_tests = tests.pairs(plan, reference.pairs, progress)
    summaries = [
        replace(
            summary,
            fingerprint=dataset.fingerprint,
            copies=side.copies,
            near_copies=side.near_copies,
            new=reference.is_new(summary.name),
        )
        for summary, dataset, side in zip(
            describe_datasets(embeddings, coreset, thresholds), data.datasets, surveyed.sides, strict=True
        )
    ]
    generators = scored_generators(surveyed, progress)
    encoding, names = representation.encoding, [dataset.name for dataset in data.datasets]
    result = Result(
        # A path to the user's own model would tell viewers about this machine.
        settings=replace(settings, encoder=encoding.encoder) if encoding else settings,
        method=Provenance(
            **vars(representation),
            kernel_scales=coreset.kernel.scales,
            candidates=len(embeddings.means.candidates),
            stop=coreset.stop,
            versions={"dmmd-dash": VERSION} | {name: version(name) for name in ("numpy", "scipy", "pillow")},
        ),
        datasets=summaries,
        exemplars=describe_exemplars(embeddings, coreset, tests.intervals(), reference.exemplars),
        pairs=with_fidelity(pairs, generators, settings.reference),
        generators=generators,
        shifts=shifts_in(profiles, names),
        duplicates=surveyed.duplicates,
        warnings=[*data.notes, *stop_warnings(coreset, summaries, settings), *near_copy_warnings(summaries)],
    )
    items = _item_table(data, surveyed, tests, profiles)
    result, items = with_findings(result, items, surveyed, attributes, plan, pair_tests, cache, progress)
    result, items = with_repeats(result, items, reference.least_repeated)
    progress("Finding the unusual items", 0, 1)
    scores = scored_novelty(result, items, surveyed.views)
    summaries = with_criticisms(summaries, embeddings, coreset, scores, settings, progress)
    if settings.describe:
        result = with_words(result, describe(result, items, settings.vocabulary, cache, progress))
    return Analysis(replace(result, datasets=summaries), replace(items, novelty=scores), InMemory(embeddings.means))


def _item_table(data: EmbeddedInputs, surveyed: Survey, tests: PairTests, profiles: list[Profile]) -> ItemTable:
    (classes, labels), (nearest, similarity) = coded_labels(data.with_pool), tests.nearest_exemplars()
    return ItemTable(
        datasets=data.with_pool,
        notes=list(data.notes),
        classes=classes,
        labels=labels,
        nearest=nearest,
        similarity=similarity,
        family=surveyed.copies,
        near_copies=surveyed.near_copies,
        properties=surveyed.images.properties if surveyed.images else None,
        profiles=profiles,
    )


def _grow_coreset(
    reference: Reference, embeddings: MeanEmbeddings, cache: Cache, progress: Progress
) -> tuple[Coreset, Sequence[float | None]]:
    """Add exemplars for the datasets that the reference does not cover. Also returns each dataset's threshold."""
    settings, covered = reference.settings, {dataset.name: dataset.eps2 for dataset in reference.datasets}
    names = [dataset.name for dataset in embeddings.datasets]
    if settings.exemplars is None:
        targets = embeddings.thresholds(settings.eps2, settings.noise_aware)
    else:
        targets = np.zeros(len(names))
    thresholds = [covered.get(name, target or None) for name, target in zip(names, targets.tolist(), strict=True)]
    targets[[name in covered for name in names]] = _NO_THRESHOLD
    start, limit = reference.exemplar_rows(embeddings.with_pool), settings.exemplars or config.EXEMPLARS
    return embeddings.remembered_coreset(targets, settings.algorithm, limit, start, cache, progress), thresholds
