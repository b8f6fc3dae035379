"""What comparisons and their jobs have computed, as plain JSON and NumPy files."""

import json
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from dmmd_dash.analysis.result import Result
from dmmd_dash.atomic import atomic_write
from dmmd_dash.stats.means import KernelMeans

_RESULT, _MEANS, _EARLIER = "result.json", "means.npz", "earlier.json"


class Results:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, comparison: str, result: Result, means: KernelMeans) -> None:
        with atomic_write(self._folder / comparison / _MEANS) as file:
            np.savez(file, **vars(means))
        self._write(comparison, _RESULT, result.to_dict())

    def load(self, comparison: str) -> Result:
        """The core result of a finished comparison."""
        return _read_result(self._folder / comparison / _RESULT)

    def inherit(self, comparison: str, parent: str, *, means: bool) -> None:
        """Copy what a comparison builds on, so that its parent may be deleted."""
        for source, target in [(_RESULT, _EARLIER), *[(_MEANS, _MEANS)] * means]:
            with atomic_write(self._folder / comparison / target) as file:
                file.write((self._folder / parent / source).read_bytes())

    def earlier(self, comparison: str) -> Result | None:
        path = self._folder / comparison / _EARLIER
        return _read_result(path) if path.exists() else None

    def means(self, comparison: str) -> KernelMeans | None:
        path = self._folder / comparison / _MEANS
        if not path.exists():
            return None
        with np.load(path, allow_pickle=False) as arrays:
            return KernelMeans(**arrays)

    def attach(self, comparison: str, job: str, content: Any) -> None:
        self._write(comparison, f"{job}.json", {"format": 1, "content": content})

    def attachment(self, comparison: str, job: str) -> Any:
        return json.loads((self._folder / comparison / f"{job}.json").read_bytes())["content"]

    def delete(self, comparison: str) -> None:
        shutil.rmtree(self._folder / comparison, ignore_errors=True)

    def _write(self, comparison: str, name: str, content: Any) -> None:
        with atomic_write(self._folder / comparison / name) as file:
            file.write(json.dumps(content, allow_nan=False).encode())


@lru_cache(32)
def _read_result(path: Path) -> Result:
    return Result.from_dict(json.loads(path.read_bytes()))
