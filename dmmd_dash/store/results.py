"""What comparisons and their tasks have computed, in a folder each."""

import shutil
from contextlib import suppress
from pathlib import Path

from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.result import Result
from dmmd_dash.atomic import atomic_copy
from dmmd_dash.data.datasets import Read
from dmmd_dash.serialisation import Schema, Value
from dmmd_dash.store.formats import v2 as current


class Results:
    def __init__(self, folder: Path, read: Read) -> None:
        self._folder, self._read = folder, read

    def save(self, comparison: str, analysis: Analysis) -> None:
        current.write_analysis(self._folder / comparison, analysis)

    def load(self, comparison: str) -> Result:
        return current.read_result(self._folder / comparison)

    def analysis(self, comparison: str) -> Analysis:
        return current.read_analysis(self._folder / comparison, self._read)

    def save_artifact(self, comparison: str, job: str, schema: Schema[Value], artifact: Value) -> None:
        current.write_artifact(self._folder / comparison, job, schema, artifact)

    def artifact(self, comparison: str, job: str, schema: Schema[Value]) -> Value:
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
