"""One data folder, with every use case on it."""

from contextlib import nullcontext
from functools import partial
from urllib.parse import urlsplit

from dmmd_dash.analysis.tasks import all_tasks
from dmmd_dash.comparison import Comparison, TaskRun
from dmmd_dash.errors import DamagedError, InputError
from dmmd_dash.jobs.queue import Queue
from dmmd_dash.jobs.worker import Worker
from dmmd_dash.locations import Folder, data_folder
from dmmd_dash.serialisation import Schema, Value
from dmmd_dash.services.alerts import AlertService
from dmmd_dash.services.comparisons import ComparisonService
from dmmd_dash.services.datasets import DatasetService
from dmmd_dash.services.imports import ImportService
from dmmd_dash.services.jobs import JobService
from dmmd_dash.services.monitors import MonitorService
from dmmd_dash.services.saving import SavingService
from dmmd_dash.services.scoring import ScoringService
from dmmd_dash.services.sharing import SharingService
from dmmd_dash.services.tasks import TaskService
from dmmd_dash.store import Store
from dmmd_dash.store.jobs import Job


class Workspace:
    def __init__(self, store: Store) -> None:
        self._store, queue = store, Queue(store)
        self.folder = store.folder
        self.datasets = DatasetService(store)
        self.imports = ImportService(store, queue)
        self.comparisons = ComparisonService(store, queue)
        self.tasks = TaskService(store, queue, self.comparisons)
        self.saving = SavingService(store, self.comparisons, self.tasks)
        self.sharing = SharingService(store, self.comparisons)
        self.jobs = JobService(store)
        self.alerts = AlertService(store)
        self.monitors = MonitorService(store, queue, self.comparisons)
        self.scoring = ScoringService(store, self.saving, self.tasks, self.alerts)
        self.answers = store.answers

    @staticmethod
    def at(folder: Folder, *, must_exist: bool = False) -> "Workspace":
        """Open a data folder, by default that of the environment, making or upgrading it if need be."""
        if must_exist and not data_folder(folder).exists():
            raise InputError(f"There is no data folder {data_folder(folder)}.")
        return Workspace(Store(folder))

    def open(self, address: str, progress: bool = False) -> Comparison:
        """Open a finished comparison by its id, its address or a share link."""
        before, _, key = urlsplit(address.strip()).path.rstrip("/").rpartition("/")
        is_link = before.rpartition("/")[2] == "s"
        record = self.comparisons.finished(self.sharing.shared_by(key).id if is_link else key)
        store, tasks = self._store, all_tasks()
        runs = [
            TaskRun(
                task := tasks[job.task],
                task.parameters.load(job.parameters),
                partial(self._artifact, job, task.artifact),
                job.id,
            )
            for job in store.jobs.finished(record.id)
            if job.task in tasks
        ]
        return Comparison(
            store.results.analysis(record.id),
            self.saving.save_additions,
            id=record.id,
            title=record.title,
            credit=record.credit,
            exemplar_names=store.comparisons.exemplar_names(record.id),
            runs=runs,
            read_thumbnail=partial(store.files.thumbnail, size="small"),
            open_cache=lambda: nullcontext(store.cache),
            progress=progress,
        )

    def _artifact(self, job: Job, schema: Schema[Value]) -> Value:
        """Load it. If it is damaged, its job counts as failed from now on, so that the rest opens."""
        try:
            return self._store.results.artifact(str(job.comparison_id), job.id, schema)
        except DamagedError as error:
            self._store.jobs.disown(job, "What it made is damaged in the data folder.")
            raise DamagedError(
                f"The {job.task} of this comparison was damaged, and has been set aside. Reload the page."
            ) from error

    def work(self) -> None:
        """Run jobs until interrupted. Must be called on the main thread."""
        Worker(self._store, "dmmd_dash.services.running:perform", self.alerts.send_due).run()
