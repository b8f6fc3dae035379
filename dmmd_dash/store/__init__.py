"""The data folder: a SQL catalogue, files by content hash, saved results and caches."""

import os
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from dmmd_dash.store.cache import StoredCache
from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.comparisons import Comparisons
from dmmd_dash.store.datasets import Datasets
from dmmd_dash.store.files import Files
from dmmd_dash.store.jobs import Jobs
from dmmd_dash.store.results import Results
from dmmd_dash.store.shares import Shares
from dmmd_dash.store.uploads import Uploads


class Store:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        chosen = folder or os.environ.get("DMMD_DATA_DIR") or user_data_path("dmmd-dash", appauthor=False)
        self.folder = Path(chosen).expanduser().resolve()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.catalogue = Catalogue(self.folder)
        self.files = Files(self.folder, self.catalogue)
        self.cache = StoredCache(self.catalogue)
        self.results = Results(self.folder / "results", self.files.read)
        self.datasets = Datasets(self.catalogue, self.files)
        self.uploads = Uploads(self.folder, self.catalogue, self.files, self.datasets)
        self.comparisons = Comparisons(self.catalogue, self.files, self.results)
        self.shares = Shares(self.catalogue)
        self.jobs = Jobs(self.catalogue)

    def attached(self, comparison: str, kind: str) -> list[Any]:
        """What the finished jobs of a kind have added to a comparison, oldest first."""
        return [
            self.results.attachment(comparison, job.id) for job in self.jobs.finished(comparison) if job.kind == kind
        ]
