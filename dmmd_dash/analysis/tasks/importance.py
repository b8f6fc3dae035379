"""Importance weights for the items of dataset `a` that make it resemble `b`."""

import numpy as np

from dmmd_dash.analysis.tasks.base import PAIR_PARAMETERS, Context, PairParameters, Task, distinct_pair
from dmmd_dash.errors import InputError
from dmmd_dash.serialisation import Schema
from dmmd_dash.stats.importance import Importance, importance_weights
from dmmd_dash.stats.kernels.gaussian import GaussianKernel
from dmmd_dash.stats.kernels.space import KernelSpace

_LEAST_UNITS = 20


def reweight(context: Context[Importance], pair: PairParameters) -> Importance:
    settings = context.result.settings
    x, y = (side.sample() for side in context.items.sides(settings.test_groups, (pair.a, pair.b)))
    if (fewest := min(x.units, y.units)) < _LEAST_UNITS:
        raise InputError(f"Weights need at least {_LEAST_UNITS} distinct items (or groups) a side, not {fewest}.")
    space = KernelSpace(GaussianKernel(context.result.method.kernel_scales), [x.array, y.array])
    return importance_weights(space, x, y, np.random.default_rng(settings.seed), context.progress)


TASK = Task(
    name="importance",
    parameters=PAIR_PARAMETERS,
    artifact=Schema(Importance, {Importance: "weights before after"}),
    run=reweight,
    normalise=distinct_pair,
)
