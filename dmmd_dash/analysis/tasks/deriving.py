"""A comparison of the same items under features that were learnt from some of them. Only the others take part."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from dmmd_dash.analysis.inputs.assembly import Assembly
from dmmd_dash.analysis.pipeline import Analysis, Request
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.tasks.fairness import Sweep
from dmmd_dash.analysis.tasks.tests import PairTest
from dmmd_dash.analysis.vectors.stage import Description
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.interface import METHODS

_HELD_OUT = "Only items that were held out of its training are here, so that nothing is confirmed on what it has seen."


def by_learned_kernel(analysis: Analysis, test: PairTest, settings: Settings) -> Request:
    if test.learned is None or test.learned.kernel is None:
        raise InputError("This test has no deep kernel to choose exemplars by.")
    (frame, kernel), atlas, question = test.learned.kernel, analysis.atlas, test.question
    numbers = np.concatenate(
        [atlas.starts[t] + rows for t, rows in zip((question.a, question.b), test.learned.held_out, strict=True)]
    )
    said = f"The exemplars follow a kernel that {METHODS[question.method].title} learnt. {_HELD_OUT}"
    return _derived(
        analysis,
        np.sort(numbers),
        lambda own: kernel.embedded(frame(atlas.vectors(own))),
        said,
        replace(settings, kernel=(1.0,)),
    )


def by_fair_features(analysis: Analysis, sweep: Sweep, level: int, settings: Settings) -> Request:
    found = sweep.representations[level]
    hidden = ", ".join(each.name for each in found.sensitive)
    said = f"These features come from a network that keeps {found.target.name} and plays down {hidden}, "
    said += f"which may still show. {_HELD_OUT}"
    if analysis.result.method.features:
        said += " A card shows one row as it was given, but stands for all with like features, whatever they hold."
    features = partial(sweep.features, analysis.atlas, level)
    request = _derived(analysis, np.flatnonzero(sweep.unseen), features, said, replace(settings, kernel="dataset"))
    return replace(request, before={(each.a, each.b): each.mmd2 for each in analysis.result.pairs})


def _derived(
    analysis: Analysis, numbers: Indices, features: Callable[[Indices], Array], said: str, settings: Settings
) -> Request:
    request, atlas = Request.again(analysis), analysis.atlas
    owners, datasets = atlas.owners(numbers), []
    for t, dataset in enumerate(request.data.datasets):
        if len(own := numbers[owners == t]):
            items = [dataset.item(row) for row in (own - atlas.starts[t]).tolist()]
            datasets.append(replace(dataset, items=items, vectors=features(own), skipped=()))
    described = replace(Description.of(analysis.result.method), derivation=said)
    return Request(Assembly(datasets, notes=[said]), replace(settings, candidates=(), pairs=()), described=described)
