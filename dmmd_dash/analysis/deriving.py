"""The data of a comparison under features that a task learnt from some of its items. Only the others take part."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.tasks.fairness import Sweep
from dmmd_dash.analysis.tasks.two_sample import PairTest
from dmmd_dash.analysis.vectors.representation import EmbeddedInputs
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.interface import METHODS

_HELD_OUT = "Only items that were held out of its training are here, so that nothing is confirmed on what it has seen."


def by_learned_kernel(analysis: Analysis, test: PairTest) -> EmbeddedInputs:
    """Embed the test's held-out items so that a Gaussian kernel of scale 1 on them is its deep kernel."""
    if test.learned is None or test.learned.kernel is None:
        raise InputError("This test has no deep kernel to choose exemplars by.")
    (scaler, kernel), items, asked = test.learned.kernel, analysis.items, test.parameters
    held_out = zip((asked.a, asked.b), test.learned.held_out, strict=True)
    numbers = np.sort(np.concatenate([items.starts[dataset] + rows for dataset, rows in held_out]))
    derivation = f"The exemplars follow a kernel that {METHODS[asked.method].title} learnt. {_HELD_OUT}"
    return _derived(analysis, numbers, lambda own: kernel.embedded(scaler(items.vectors(own))), derivation)


def by_fair_features(analysis: Analysis, sweep: Sweep, level: int) -> EmbeddedInputs:
    """Embed the held-out items by the fair features at one `level` of the sweep."""
    fair = sweep.representations[level]
    hidden = ", ".join(attribute.name for attribute in fair.sensitive)
    derivation = f"These features come from a network that keeps {fair.target.name} and plays down {hidden}, "
    derivation += f"which may still show. {_HELD_OUT}"
    if analysis.result.method.features:
        derivation += (
            " A card shows one row as it was given, but stands for all with like features, whatever they hold."
        )
    return _derived(analysis, np.flatnonzero(sweep.unseen), partial(sweep.features, analysis.items, level), derivation)


def _derived(
    analysis: Analysis, numbers: Indices, features: Callable[[Indices], Array], derivation: str
) -> EmbeddedInputs:
    data, owners = analysis.data, analysis.items.owners(numbers)
    datasets = [
        replace(replace(dataset, vectors=None).take(own - analysis.items.starts[t]), vectors=features(own), skipped=())
        for t, dataset in enumerate(data.datasets)
        if len(own := numbers[owners == t])
    ]
    representation = replace(data.representation, derivation=derivation)
    return EmbeddedInputs(datasets, notes=[derivation], representation=representation)
