"""Other coresets of the same data, made on request to set beside a comparison's own."""

import time
from dataclasses import dataclass, replace

from dmmd_dash import config
from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.inputs.assembly import Assembly
from dmmd_dash.analysis.mean_embeddings import MeanEmbeddings
from dmmd_dash.analysis.pipeline import Request, analyse
from dmmd_dash.analysis.result import Result
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.coresets.solve import ALGORITHMS

_LOOSENESS = (4, 2, 1, 0.5)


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


def try_algorithms(measured: MeanEmbeddings, result: Result, progress: Progress) -> list[Trial]:
    """Every algorithm at several ε² around the comparison's own (the paper's Figures 4 to 6)."""
    settings = result.settings
    own = settings.eps2 if settings.exemplars is None else max(1e-4, *(each.mmd2 for each in result.datasets))
    plan = [(name, float(f"{own * looseness:.2g}")) for name in ALGORITHMS for looseness in _LOOSENESS]
    trials: list[Trial] = []
    for algorithm, eps2 in plan:
        progress("Trying the four algorithms", len(trials), len(plan))
        began = time.perf_counter()
        fit = measured.coreset(measured.thresholds(eps2, settings.noise_aware), algorithm, config.EXEMPLARS)
        seconds, history = time.perf_counter() - began, fit.history.mean(axis=1).tolist()
        trials.append(Trial(algorithm, eps2, len(fit.indices), seconds, fit.stop == "satisfied", history))
    return trials


def summarise_apart(request: Request, cache: Cache, progress: Progress) -> list[Result]:
    """A coreset for each dataset from its own items alone, under the comparison's kernel (Figure 7)."""
    settings = replace(request.settings, candidates=(), pairs=(), criticisms=0)
    results: list[Result] = []
    for dataset in request.data.datasets:
        progress("Summarising each dataset alone", len(results), len(request.data.datasets))
        alone = replace(request, data=Assembly([dataset]), settings=settings, means=None)
        results.append(analyse(alone, cache, silent).result)
    return results
