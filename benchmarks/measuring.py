"""Clocks and gauges."""

import hashlib
import json
import multiprocessing
import re
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from dmmd_dash.atomic import atomic_write


@dataclass(frozen=True)
class Figure:
    what: str
    measured: str
    target: str = ""
    met: bool = True

    def __str__(self):
        return f"| {self.what} | {self.measured} | {self.target}{'' if self.met else ' MISSED'} |"


def timed(work, *arguments, **options):
    began = time.perf_counter()
    outcome = work(*arguments, **options)
    return time.perf_counter() - began, outcome


def megabytes(field, process="self"):
    """From Linux: VmHWM is the peak of all resident memory; RssAnon is what is in use now, less mapped files."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) * 1024 / 1e6


def in_new_process(work, *arguments, field="VmHWM"):
    """Returns the outcome, and the peak memory of a process that did nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_watched, work, arguments, field).result()


def _watched(work, arguments, field):
    readings, done = [], threading.Event()

    def watch():
        while not done.wait(0.02):
            readings.append(megabytes(field))

    threading.Thread(target=watch, daemon=True).start()
    outcome = work(*arguments)
    done.set()
    return outcome, max([*readings, megabytes(field)])


def resumable(key, work):
    """The JSON value that `work` gave before on this very code, so that a long benchmark can be broken off."""
    root = Path(__file__).parents[1]
    code = b"".join(
        file.read_bytes()
        for part in ("dmmd_dash/stats", "dmmd_dash/analysis", "benchmarks")
        for file in sorted((root / part).rglob("*.py"))
    )
    path = Path(tempfile.gettempdir(), "dmmd-benchmarks", hashlib.sha256(code + repr(key).encode()).hexdigest())
    if not path.exists():
        content = json.dumps(work()).encode()
        with atomic_write(path) as file:
            file.write(content)
    return json.loads(path.read_bytes())
