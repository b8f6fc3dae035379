"""JSON that may hold arrays, which then lie beside it in an .npz file. Nothing is pickled."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from dmmd_dash.atomic import atomic_write

# No name that a user gives can hold this character.
_ARRAY = "\0array"


def write_document(path: Path, content: Any) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(array: np.ndarray) -> dict[str, str]:
        arrays[name := f"array{len(arrays)}"] = array
        return {_ARRAY: name}

    text = json.dumps(content, allow_nan=False, default=set_aside)
    if arrays:
        with atomic_write(path.with_suffix(".npz")) as file:
            np.savez(file, allow_pickle=False, **arrays)
    with atomic_write(path) as file:
        file.write(text.encode())


@lru_cache(32)
def read_document(path: Path) -> Any:
    """Read a JSON document with its arrays. It never changes, so its readers share one copy."""
    arrays = {}
    if path.with_suffix(".npz").exists():
        with np.load(path.with_suffix(".npz"), allow_pickle=False) as archive:
            arrays = dict(archive)
    for array in arrays.values():
        array.flags.writeable = False
    return json.loads(path.read_bytes(), object_hook=lambda value: arrays[value[_ARRAY]] if _ARRAY in value else value)
