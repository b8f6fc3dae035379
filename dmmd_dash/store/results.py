"""What comparisons and their jobs have computed, as plain JSON and NumPy files."""

import json
import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.result import Result
from dmmd_dash.atomic import atomic_copy, atomic_write
from dmmd_dash.data.items import Read
from dmmd_dash.stats.kernels.means import KernelMeans
from dmmd_dash.store.atlases import ATLAS_FILES, read_atlas, write_atlas
from dmmd_dash.store.documents import read_document, write_document

_RESULT, _MEANS = "result.json", "means.npz"


class Results:
    def __init__(self, folder: Path, read: Read) -> None:
        self._folder, self._read = folder, read

    def save(self, comparison: str, analysis: Analysis) -> None:
        write_atlas(self._folder / comparison, analysis.atlas)
        with atomic_write(self._folder / comparison / _MEANS) as file:
            np.savez(file, **vars(analysis.means))
        write_document(self._folder / comparison / _RESULT, analysis.result.to_dict())

    def load(self, comparison: str) -> Result:
        """The core result of a finished comparison."""
        return _read_result(self._folder / comparison / _RESULT)

    def atlas(self, comparison: str) -> ItemTable:
        return read_atlas(self._folder / comparison, self._read)

    def analysis(self, comparison: str) -> Analysis:
        with np.load(self._folder / comparison / _MEANS, allow_pickle=False) as arrays:
            return Analysis(self.load(comparison), self.atlas(comparison), KernelMeans(**arrays))

    def inherit(self, comparison: str, parent: str, job: str | None = None) -> None:
        """Keep what a comparison builds on, so that its parent may be deleted: the analysis, and a job's attachment."""
        (self._folder / _earlier(comparison)).mkdir(parents=True, exist_ok=True)
        for name in [_RESULT, _MEANS, *ATLAS_FILES, *[f"{job}.json", f"{job}.npz"] * bool(job)]:
            source, target = self._folder / parent / name, self._folder / _earlier(comparison) / name
            with suppress(OSError):
                target.hardlink_to(source)
            if not target.exists():
                atomic_copy(source, target)

    def earlier(self, comparison: str) -> Analysis:
        return self.analysis(_earlier(comparison))

    def earlier_attachment(self, comparison: str, job: str) -> Any:
        return self.attachment(_earlier(comparison), job)

    def attach(self, comparison: str, job: str, content: Any) -> None:
        write_document(self._folder / comparison / f"{job}.json", {"format": 1, "content": content})

    def attachment(self, comparison: str, job: str) -> Any:
        return read_document(self._folder / comparison / f"{job}.json")["content"]

    def delete(self, comparison: str) -> None:
        shutil.rmtree(self._folder / comparison, ignore_errors=True)


def _earlier(comparison: str) -> str:
    return f"{comparison}/earlier"


@lru_cache(32)
def _read_result(path: Path) -> Result:
    return Result.from_dict(json.loads(path.read_bytes()))
