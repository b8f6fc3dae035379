"""What comparisons and their tasks have computed, in a folder each."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.result import Result
from dmmd_dash.atomic import atomic_copy, atomic_write
from dmmd_dash.data.datasets import Read
from dmmd_dash.errors import DamagedError
from dmmd_dash.serialisation import Schema, Value
from dmmd_dash.store.formats import v2 as current
from dmmd_dash.store.formats.documents import read_document

_HASHES = "hashes.json"
_OF_DAMAGE = (FileNotFoundError, EOFError, LookupError, TypeError, ValueError, zipfile.BadZipFile)


class Results:
    def __init__(self, folder: Path, read: Read) -> None:
        self._folder, self._read = folder, read

    def save(self, comparison: str, analysis: Analysis) -> None:
        current.write_analysis(folder := self._folder / comparison, analysis)
        with atomic_write(folder / _HASHES) as file:
            file.write(json.dumps({name: _hash(folder / name) for name in current.ANALYSIS_FILES}).encode())

    def load(self, comparison: str) -> Result:
        with _naming_damage("This comparison"):
            return current.read_result(self._folder / comparison)

    def analysis(self, comparison: str) -> Analysis:
        with _naming_damage("This comparison"):
            return current.read_analysis(self._folder / comparison, self._read)

    def save_artifact(self, comparison: str, job: str, schema: Schema[Value], artifact: Value) -> None:
        current.write_artifact(self._folder / comparison, job, schema, artifact)

    def artifact(self, comparison: str, job: str, schema: Schema[Value]) -> Value:
        with _naming_damage("A test, map or model of this comparison"):
            return current.read_artifact(self._folder / comparison, job, schema)

    def inherit(self, comparison: str, parent: str, job: str | None = None) -> None:
        """Keep what a comparison builds on, so that its parent may be deleted: the analysis, and a job's artifact."""
        (folder := self._folder / inherited_by(comparison)).mkdir(parents=True, exist_ok=True)
        for name in [*current.ANALYSIS_FILES, *([f"{job}.json", f"{job}.npz"] if job else [])]:
            with suppress(OSError):
                (folder / name).hardlink_to(self._folder / parent / name)
            if not (folder / name).exists():
                atomic_copy(self._folder / parent / name, folder / name)

    def delete(self, comparison: str) -> None:
        shutil.rmtree(self._folder / comparison, ignore_errors=True)


def inherited_by(comparison: str) -> str:
    """Return the id under which a comparison's copy of its parent is read."""
    return f"{comparison}/earlier"


def damaged_files(folder: Path, job: str | None) -> list[str]:
    """Name the damaged files of a job's artifact, or else of the analysis. One without hashes is only opened."""
    with suppress(*_OF_DAMAGE):
        if job is None:
            hashes = json.loads((folder / _HASHES).read_bytes())
            return [name for name in current.ANALYSIS_FILES if _hash(folder / name) != hashes[name]]
    names = [f"{job}.json"] if job else current.ANALYSIS_FILES
    is_format_1 = (folder / "items.jsonl").exists()
    return [name for name in (names[:1] if is_format_1 else names) if not _opens(folder / name)]


def _opens(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            read_document.__wrapped__(path)
        elif path.suffix == ".npy":
            np.load(path, mmap_mode="r")
        elif path.suffix == ".arrow":
            with pa.memory_map(str(path)) as source:
                pa.ipc.open_file(source).read_all().validate()
        else:
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is None
    except _OF_DAMAGE:
        return False
    return True


def _hash(path: Path) -> str | None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


@contextmanager
def _naming_damage(what: str) -> Iterator[None]:
    try:
        yield
    except _OF_DAMAGE as error:
        raise DamagedError(f"{what} is damaged in the data folder. “dmmd check” says how to mend it.") from error
