"""The data folder: a SQL catalogue, files by content hash, saved results and caches."""

import os

from dmmd_dash import config
from dmmd_dash.analysis.tasks.base import Artifact, Parameters, Task
from dmmd_dash.locations import data_folder
from dmmd_dash.store.answers import Answers
from dmmd_dash.store.batches import Batches
from dmmd_dash.store.cache import StoredCache
from dmmd_dash.store.catalogue import new_id
from dmmd_dash.store.comparisons import Comparisons
from dmmd_dash.store.datasets import Datasets
from dmmd_dash.store.files import Files
from dmmd_dash.store.jobs import Jobs
from dmmd_dash.store.logins import Logins
from dmmd_dash.store.monitors import Monitors
from dmmd_dash.store.opening import open_catalogue
from dmmd_dash.store.results import Results
from dmmd_dash.store.shares import Shares
from dmmd_dash.store.tokens import Tokens
from dmmd_dash.store.uploads import Uploads
from dmmd_dash.store.workers import Workers


class Store:
    def __init__(self, folder: str | os.PathLike[str] | None = None, database: str | None = None) -> None:
        """Open a data folder and a database, by default the environment's. An empty `database` means SQLite."""
        self.folder = data_folder(folder)
        self.catalogue = open_catalogue(self.folder, config.database_url() if database is None else database)
        self.files = Files(self.folder, self.catalogue)
        self.cache = StoredCache(self.catalogue)
        self.results = Results(self.folder / "results", self.files.read)
        self.datasets = Datasets(self.catalogue, self.files)
        self.uploads = Uploads(self.folder, self.catalogue, self.files, self.datasets)
        self.comparisons = Comparisons(self.catalogue, self.files, self.results)
        self.shares = Shares(self.catalogue)
        self.monitors = Monitors(self.folder, self.catalogue, self.comparisons)
        self.batches = Batches(self.catalogue)
        self.tokens = Tokens(self.catalogue)
        self.answers = Answers(self.catalogue)
        self.jobs = Jobs(self.catalogue)
        self.workers = Workers(self.catalogue)
        self.logins = Logins(self.folder, self.catalogue)

    def record_run(
        self, comparison: str, task: Task[Parameters, Artifact], parameters: Parameters, artifact: Artifact
    ) -> str:
        """Store an artifact that was made without a job, as if by one, and return that job's id."""
        self.results.save_artifact(comparison, job := new_id(), task.artifact, artifact)
        self.jobs.record_done(job, task.name, task.parameters.dump(parameters), comparison)
        return job
