"""Running tasks on stored comparisons, and attaching the user's own predictions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dmmd_dash.analysis.models.prediction_tables import read_predictions
from dmmd_dash.analysis.models.predictions import Predictions, current_models
from dmmd_dash.analysis.tasks import all_tasks, classifiers, find_task
from dmmd_dash.analysis.tasks import map as map_task
from dmmd_dash.analysis.tasks.base import Artifact, Context, NoParameters, Parameters, Task
from dmmd_dash.apart import call_apart
from dmmd_dash.data.datasets import no_content
from dmmd_dash.data.files import File
from dmmd_dash.data.formats import read_table
from dmmd_dash.errors import NotFoundError
from dmmd_dash.jobs.queue import Queue
from dmmd_dash.progress import Progress
from dmmd_dash.services.comparisons import ComparisonService
from dmmd_dash.store import Store
from dmmd_dash.store.jobs import Job, Lane
from dmmd_dash.store.results import Results


class TaskService:
    def __init__(self, store: Store, queue: Queue, comparisons: ComparisonService) -> None:
        self._store, self._queue, self._comparisons = store, queue, comparisons

    def request(self, comparison: str, name: str, parameters: Mapping[str, Any]) -> Job:
        """Check a caller's parameters and start the task, unless it is under way or done."""
        task, result = find_task(name), self._comparisons.result(self._comparisons.finished(comparison).id)
        return self.queue(comparison, task, task.parse(result, parameters))

    def queue(self, comparison: str, task: Task[Parameters, Any], parameters: Parameters) -> Job:
        lane: Lane = "long" if task.is_long(parameters) else "short"
        return self._queue.request(task.name, task.parameters.dump(parameters), comparison, lane)

    def queue_map(self, comparison: str) -> None:
        """Every comparison gets its map unasked, because those who follow a share link cannot ask."""
        self.queue(comparison, map_task.TASK, NoParameters())

    def job(self, comparison: str, task: Task[Parameters, Any], parameters: Parameters | None) -> Job | None:
        dumped = None if parameters is None else task.parameters.dump(parameters)
        return self._store.jobs.latest(comparison, task.name, dumped)

    def perform(self, job: Job, progress: Progress) -> None:
        task, id_ = find_task(job.task), self._comparisons.record(str(job.comparison_id)).id
        analysis = self._store.results.analysis(id_)
        context = Context(analysis, self._store.cache, progress, lambda: self._artifacts(id_, task))
        artifact = task.run(context, task.parameters.load(job.parameters))
        self._store.results.save_artifact(id_, job.id, task.artifact, artifact)

    def dumped_artifact(self, job: Job) -> Any:
        """Return a finished job's artifact as it is stored."""
        if job.state != "done" or job.comparison_id is None or job.task not in all_tasks():
            raise NotFoundError("This job has no artifact.")
        schema = find_task(job.task).artifact
        return schema.dump(self._store.results.artifact(job.comparison_id, job.id, schema))

    def attach_predictions(self, comparison: str, file: File) -> int | None:
        """Attach a table of predictions, and return its first model's number; or None, for labels alone.

        With no job, faults are told at once.
        """
        id_ = self._comparisons.finished(comparison).id
        models = call_apart(_predictions_in, self._store.folder / "results", id_, file)
        self.attach(comparison, models)
        current = self.models(comparison).items()
        return next((number for number, own in current if (own.name, own.trained_on) == (models[0].name, None)), None)

    def attach(self, comparison: str, models: list[Predictions]) -> None:
        if models:
            self._store.record_run(comparison, classifiers.TASK, classifiers.TrainingParameters(), models)

    def remove_model(self, comparison: str, number: int) -> None:
        if model := self.models(self._comparisons.finished(comparison).id).get(number):
            self.attach(comparison, [model.withdrawn()])

    def models(self, comparison: str) -> dict[int, Predictions]:
        return current_models(model for models in self._artifacts(comparison, classifiers.TASK) for model in models)

    def _artifacts(self, comparison: str, task: Task[Any, Artifact]) -> list[Artifact]:
        jobs = (job for job in self._store.jobs.finished(comparison) if job.task == task.name)
        return [self._store.results.artifact(comparison, job.id, task.artifact) for job in jobs]


def _predictions_in(results: Path, comparison: str, file: File) -> list[Predictions]:
    return read_predictions(read_table(file), Results(results, no_content).analysis(comparison).items)
