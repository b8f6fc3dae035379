"""The verdict on a pair that was not tested at the start, as happens above 12 datasets."""

import numpy as np

from dmmd_dash.analysis.pair_tests import PairTests
from dmmd_dash.analysis.reference import Reference
from dmmd_dash.analysis.result import Pair, Result
from dmmd_dash.analysis.result_format import RESULT_KEYS
from dmmd_dash.analysis.survey import survey
from dmmd_dash.analysis.tasks.base import PAIR_PARAMETERS, Context, PairParameters, Task, distinct_pair
from dmmd_dash.errors import InputError
from dmmd_dash.serialisation import Schema


def judge_pair(context: Context[Pair], pair: PairParameters) -> Pair:
    result, embeddings = context.result, context.analysis.mean_embeddings()
    exemplars = np.array(Reference.of(result).exemplar_rows(embeddings.with_pool))
    surveyed = survey(context.analysis.data, result.settings, context.cache, context.progress)
    tests = PairTests(embeddings, exemplars, result.weights, surveyed, context.cache)
    context.progress("Testing the difference", 0, 1)
    return tests.test_later_pair(pair.a, pair.b)


def _untested_pair(result: Result, pair: PairParameters) -> PairParameters:
    if result.pair(distinct_pair(result, pair).a, pair.b).p_value is not None:
        raise InputError("This pair has its verdict already.")
    return PairParameters(*sorted((pair.a, pair.b)))


TASK = Task(
    name="pair",
    parameters=PAIR_PARAMETERS,
    artifact=Schema(Pair, RESULT_KEYS),
    run=judge_pair,
    normalise=_untested_pair,
)
