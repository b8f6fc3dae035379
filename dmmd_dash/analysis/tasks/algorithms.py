"""Every coreset algorithm at several ε² around the comparison's own (the paper's Figures 4 to 6)."""

import time
from dataclasses import dataclass

from dmmd_dash import config
from dmmd_dash.analysis.tasks.base import NO_PARAMETERS, Context, NoParameters, Task
from dmmd_dash.serialisation import Schema
from dmmd_dash.stats.coresets.solve import ALGORITHMS

_EPS2_MULTIPLES = (4, 2, 1, 0.5)


@dataclass(frozen=True)
class Trial:
    algorithm: str
    eps2: float
    exemplars: int
    seconds: float
    """For the choice of exemplars alone: all algorithms share the kernel means."""
    satisfied: bool
    history: list[float]
    """The mean MMD² over the datasets, with the first 1, 2, … exemplars."""


def try_algorithms(context: Context[list[Trial]], _: NoParameters) -> list[Trial]:
    settings, embeddings = context.result.settings, context.analysis.mean_embeddings()
    reached = max(1e-4, *(dataset.mmd2 for dataset in context.result.datasets))
    own = settings.eps2 if settings.exemplars is None else reached
    plan = [(name, float(f"{own * multiple:.2g}")) for name in ALGORITHMS for multiple in _EPS2_MULTIPLES]
    trials: list[Trial] = []
    for algorithm, eps2 in plan:
        context.progress("Trying the four algorithms", len(trials), len(plan))
        began = time.perf_counter()
        fit = embeddings.coreset(embeddings.thresholds(eps2, settings.noise_aware), algorithm, config.EXEMPLARS)
        seconds, history = time.perf_counter() - began, fit.history.mean(axis=1).tolist()
        trials.append(Trial(algorithm, eps2, len(fit.indices), seconds, fit.stop == "satisfied", history))
    return trials


TASK = Task(
    name="algorithms",
    parameters=NO_PARAMETERS,
    artifact=Schema(list[Trial], {Trial: "algorithm eps2 exemplars seconds satisfied history"}),
    run=try_algorithms,
    is_long=lambda _: True,
)
