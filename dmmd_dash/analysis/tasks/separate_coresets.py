"""A coreset for each dataset from its own items alone, under the comparison's kernel (the paper's Figure 7)."""

from dataclasses import replace

from dmmd_dash.analysis.pipeline import score
from dmmd_dash.analysis.reference import Reference
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.result_format import RESULT_KEYS
from dmmd_dash.analysis.tasks.base import NO_PARAMETERS, Context, NoParameters, Task
from dmmd_dash.progress import silent
from dmmd_dash.serialisation import Schema


def summarise_apart(context: Context[list[Result]], _: NoParameters) -> list[Result]:
    settings = replace(context.result.settings, candidates=(), pairs=(), criticisms=0)
    reference, data = Reference.of(context.result, settings).without_exemplars(), context.analysis.data
    results: list[Result] = []
    for dataset in data.datasets:
        context.progress("Summarising each dataset alone", len(results), len(data.datasets))
        alone = replace(data, datasets=[dataset], pool=None, notes=())
        results.append(score(reference, alone, context.cache, silent).result)
    return results


TASK = Task(
    name="apart",
    parameters=NO_PARAMETERS,
    artifact=Schema(list[Result], RESULT_KEYS),
    run=summarise_apart,
    is_long=lambda _: True,
)
