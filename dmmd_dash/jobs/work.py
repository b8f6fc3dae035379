"""What each kind of job does. One that is run again after a crash must come to the same end."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from dmmd_dash.analysis.kinds import ALGORITHMS, APART, COMPARE, FAIRNESS, IMPORTANCE, MAP, MODELS, PAIR, TEST
from dmmd_dash.analysis.models.classifiers import train_classifiers
from dmmd_dash.analysis.pair_tests import PairTests
from dmmd_dash.analysis.pipeline import Analysis, Request, prepare, rows_of_exemplars
from dmmd_dash.analysis.reviving import revived
from dmmd_dash.analysis.tasks.contrasts import summarise_apart, try_algorithms
from dmmd_dash.analysis.tasks.fairness import sweep, variables
from dmmd_dash.analysis.tasks.layout import lay_out
from dmmd_dash.analysis.tasks.reweighting import reweight
from dmmd_dash.analysis.tasks.tests import PairTest, Question, examine
from dmmd_dash.errors import InputError
from dmmd_dash.examples import EXAMPLES
from dmmd_dash.jobs.comparing import compare
from dmmd_dash.jobs.queue import Queue
from dmmd_dash.progress import Progress
from dmmd_dash.store import Store
from dmmd_dash.store.jobs import Job


@dataclass(frozen=True)
class Task:
    """Further work on a finished comparison. What comes of it is attached to the comparison."""

    comparison: str
    analysis: Analysis
    parameters: dict[str, Any]
    store: Store
    progress: Progress

    def position(self, name: str) -> int:
        return range(len(self.analysis.result.datasets))[int(self.parameters[name])]


def perform(store: Store, job: Job, progress: Progress) -> None:
    comparison = store.comparisons.get(job.comparison_id)
    if comparison is None:
        raise InputError("The comparison has been deleted.")
    if job.kind != COMPARE:
        task = Task(comparison.id, store.results.analysis(comparison.id), job.parameters, store, progress)
        store.results.attach(comparison.id, job.id, _FURTHER[job.kind](task))
        return
    compare(store, job, comparison, progress)
    queue = Queue(store)
    if "example" in job.parameters and EXAMPLES[job.parameters["example"]].has_model:
        queue.request(comparison.id, MODELS, a="0")
    queue.request(comparison.id, MAP)  # Unasked, because those who follow a share link cannot ask.


def _algorithms(task: Task) -> Any:
    measured, _ = prepare(Request.again(task.analysis), task.store.cache, task.progress)
    return [asdict(trial) for trial in try_algorithms(measured, task.analysis.result, task.progress)]


def _apart(task: Task) -> Any:
    return [each.to_dict() for each in summarise_apart(Request.again(task.analysis), task.store.cache, task.progress)]


def _pair(task: Task) -> Any:
    measured, _ = prepare(Request.again(task.analysis), task.store.cache, task.progress)
    result = task.analysis.result
    exemplars = np.array(rows_of_exemplars(result, measured.sources))
    judge = PairTests(measured, exemplars, result.weights, result.settings, task.store.cache)
    task.progress("Testing the difference", 0, 1)
    return asdict(judge.test_later_pair(task.position("a"), task.position("b")))


def _test(task: Task) -> Any:
    result, given = task.analysis.result, task.parameters
    related = [int(each) for each in given.get("related", "").split(",") if each]
    question = Question.of(
        result, task.position("a"), task.position("b"), given["method"], given.get("tasks", ""), related
    )
    earlier = [revived(PairTest, each) for each in task.store.attached(task.comparison, TEST)]
    return asdict(examine(result, task.analysis.atlas, question, earlier, task.progress))


def _fairness(task: Task) -> Any:
    given, keys = task.parameters, list(variables(task.analysis.result))
    target, *sensitive = (keys[int(each)] for each in [given["target"], *given["sensitive"].split(",")])
    return asdict(
        sweep(
            task.analysis.result,
            task.analysis.atlas,
            target,
            sensitive,
            given["method"],
            given["criterion"],
            task.progress,
        )
    )


def _map(task: Task) -> Any:
    return vars(lay_out(task.analysis.result, task.analysis.atlas, task.progress))


def _models(task: Task) -> Any:
    models = train_classifiers(task.analysis.result, task.analysis.atlas, task.position("a"), task.progress)
    return [vars(model) for model in models]


def _importance(task: Task) -> Any:
    a, b = task.position("a"), task.position("b")
    return vars(reweight(task.analysis.result, task.analysis.atlas, a, b, task.progress))


_FURTHER: dict[str, Callable[[Task], Any]] = {
    ALGORITHMS: _algorithms,
    APART: _apart,
    PAIR: _pair,
    TEST: _test,
    FAIRNESS: _fairness,
    MAP: _map,
    MODELS: _models,
    IMPORTANCE: _importance,
}
KINDS = (COMPARE, *_FURTHER)
