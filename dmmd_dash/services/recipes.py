"""Each way of making a comparison, as a composition of the pipeline's two steps."""

from dataclasses import replace

from dmmd_dash.analysis import deriving
from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.pipeline import Analysis, fit_reference, score
from dmmd_dash.analysis.reference import Reference
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.tasks.fairness import Sweep
from dmmd_dash.analysis.tasks.two_sample import PairTest
from dmmd_dash.analysis.vectors.representation import embed_inputs
from dmmd_dash.progress import Progress


def fresh(inputs: Inputs, settings: Settings, cache: Cache, progress: Progress) -> Analysis:
    data = embed_inputs(inputs, settings, cache, progress)
    return score(fit_reference(data, settings, cache), data, cache, progress)


def extended(earlier: Result, inputs: Inputs, settings: Settings, cache: Cache, progress: Progress) -> Analysis:
    """Keep an earlier comparison's kernel and exemplars, and add exemplars only for the datasets that it lacks."""
    data = embed_inputs(inputs, settings, cache, progress, like=earlier.method)
    return score(Reference.of(earlier, settings), data, cache, progress)


def resized(earlier: Analysis, asked: Settings, cache: Cache, progress: Progress) -> Analysis:
    """Choose another number of exemplars, from the stored vectors and kernel means."""
    result = earlier.result
    settings = replace(result.settings, exemplars=asked.exemplars, describe=asked.describe, vocabulary=asked.vocabulary)
    reference = Reference.of(result, settings).without_exemplars()
    analysis = score(reference, earlier.data, cache, progress, earlier.load_means())
    return analysis.with_distances_before({(pair.a, pair.b): pair.mmd2_before for pair in result.pairs})


def by_learned_kernel(
    earlier: Analysis, test: PairTest, settings: Settings, cache: Cache, progress: Progress
) -> Analysis:
    data = deriving.by_learned_kernel(earlier, test)
    return score(fit_reference(data, replace(_unnamed(settings), kernel=(1.0,)), cache), data, cache, progress)


def by_fair_features(
    earlier: Analysis, sweep: Sweep, level: int, settings: Settings, cache: Cache, progress: Progress
) -> Analysis:
    data = deriving.by_fair_features(earlier, sweep, level)
    reference = fit_reference(data, replace(_unnamed(settings), kernel="dataset"), cache)
    distances = {(pair.a, pair.b): pair.mmd2 for pair in earlier.result.pairs}
    return score(reference, data, cache, progress).with_distances_before(distances)


def _unnamed(settings: Settings) -> Settings:
    """Clear the settings that name datasets, since derived data may lack some."""
    return replace(settings, candidates=(), pairs=(), reference=None, generated=(), within=None)
