"""Verifying a data folder against its hashes."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select, text, union

from dmmd_dash.phrases import listed
from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.store.catalogue import SQLITE_FILE, Catalogue
from dmmd_dash.store.files import stored_path
from dmmd_dash.store.results import damaged_files
from dmmd_dash.store.schema import comparison_files, comparisons, dataset_files, datasets, jobs

_FROM_A_BACKUP = "copy it from a backup"


@dataclass(frozen=True)
class Damage:
    path: str
    """Within the data folder."""
    problem: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.path} {self.problem}. To mend it, {self.remedy}."


def check(catalogue: Catalogue, folder: Path, progress: Progress) -> list[Damage]:
    """Find what is damaged or missing. Nothing is changed."""
    if not catalogue.is_shared and (found := catalogue.rows(text("PRAGMA quick_check(1)"))[0][0]) != "ok":
        return [Damage(SQLITE_FILE, f"is damaged ({' '.join(found.split())})", "restore a backup")]
    return [*_files(catalogue, folder, progress), *_results(catalogue, folder, progress)]


def _files(catalogue: Catalogue, folder: Path, progress: Progress) -> Iterator[Damage]:
    def fault(digest: str) -> str | None:
        try:
            with stored_path(folder, digest).open("rb") as file:
                return None if hashlib.file_digest(file, "sha256").hexdigest() == digest else "is damaged"
        except OSError as error:
            return "is missing" if isinstance(error, FileNotFoundError) else f"cannot be read ({error.strerror})"

    uses = (select(table.c.digest).where(table.c.digest.is_not(None)) for table in (dataset_files, comparison_files))
    digests = [row.digest for row in catalogue.rows(union(*uses))]
    for done, (digest, problem) in enumerate(zip(digests, in_parallel(fault, digests), strict=True)):
        progress("Checking the files", done, len(digests))
        # What nothing holds any more was deleted meanwhile.
        if problem and (holders := _holders(catalogue, digest)):
            path, names = next(iter(holders.items()))
            yield Damage(
                stored_path(Path(), digest).as_posix(),
                f"{problem}: it is {path}, in {listed(names)}",
                f"upload that file again, or {_FROM_A_BACKUP}",
            )


def _holders(catalogue: Catalogue, digest: str) -> dict[str, list[str]]:
    holders = defaultdict(list)
    for table, name in ((dataset_files, datasets.c.name), (comparison_files, comparisons.c.title)):
        owner = (
            datasets.c.id == dataset_files.c.dataset_id
            if table is dataset_files
            else comparisons.c.id == comparison_files.c.comparison_id
        )
        for path, title in catalogue.rows(select(table.c.path, name).where(owner, table.c.digest == digest)):
            holders[path].append(f"“{title}”")
    return holders


def _results(catalogue: Catalogue, folder: Path, progress: Progress) -> Iterator[Damage]:
    finished = select(comparisons.c.id, comparisons.c.title, jobs.c.id.label("job"), jobs.c.task).join(jobs)
    rows = catalogue.rows(finished.where(jobs.c.state == "done"))
    for done, row in enumerate(rows):
        progress("Checking the results", done, len(rows))
        is_main = row.task == "compare"
        for name in damaged_files(folder / "results" / row.id, None if is_main else row.job):
            remedy = f"{_FROM_A_BACKUP}; or delete the comparison, and make it again"
            what = f"“{row.title}”" if is_main else f"the {row.task} of “{row.title}”"
            yield Damage(f"results/{row.id}/{name}", f"is damaged or missing: it is part of {what}", remedy)
