"""Does the cost grow no faster than the job? Like frames, many datasets, and ten times the usual of each thing."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image

import dmmd_dash as dmmd
from benchmarks.measuring import Figure, in_new_process, timed


def write_images(folder, count, alike=False):
    """Blotches of colour; or if `alike`, one such picture with ±4 of noise."""
    rng = np.random.default_rng(0)
    for i in range(count):
        blotches = np.random.default_rng(0 if alike else i).integers(4, 251, (6, 6, 3), np.uint8)
        pixels = np.asarray(Image.fromarray(blotches).resize((64, 64), Image.Resampling.BILINEAR), int)
        (path := Path(folder, "ab"[i % 2], f"{i}.png")).parent.mkdir(exist_ok=True)
        Image.fromarray((pixels + rng.integers(-4, 5, pixels.shape)).astype(np.uint8)).save(path, compress_level=1)


def seconds_for(datasets, **options):
    return timed(dmmd.compare, datasets, cache=False, **options)[0]


def of_folder(folder):
    return seconds_for(folder, encoder="pixels")


def of_images(count, alike=False):
    with tempfile.TemporaryDirectory() as folder:
        write_images(folder, count, alike)
        return in_new_process(of_folder, folder)


def vectors(datasets=2, rows=200, drift=0.0):
    rng = np.random.default_rng(0)
    return {f"set {t}": rng.normal(drift * t, 1, (rows, 32)) for t in range(datasets)}


def tables(rows=2000, columns=10):
    rng, names = np.random.default_rng(0), [f"{i} of them" for i in range(columns)]
    return {name: pa.table(list(rng.normal(size=(columns, rows)).round(1)), names) for name in "ab"}


def with_classes(count):
    labels = {name: np.random.default_rng(t).integers(count, size=2000) for t, name in enumerate(vectors())}
    return seconds_for(vectors(rows=2000), labels=labels)


def many_datasets():
    for drift, what in ((0, "alike"), (0.01, "drifting")):
        data = vectors(100, drift=drift)
        seconds = seconds_for(data)
        yield Figure(f"100 datasets of 200 vectors, {what}", f"{seconds:.0f} s", "≤ 60 s", seconds <= 60)
    data = vectors(10, drift=0.1)
    earlier = dmmd.compare(dict(list(data.items())[:9]))
    added, afresh = seconds_for(data, extend=earlier), seconds_for(data)
    yield Figure("A tenth dataset added, against all ten afresh", f"{added:.1f} s against {afresh:.1f} s")


def run():
    yield from many_datasets()
    (distinct, memory), (alike, alike_memory) = of_images(10_000), of_images(10_000, alike=True)
    measured = f"{alike:.0f} s against {distinct:.0f} s; {alike_memory:.0f} MB against {memory:.0f} MB"
    is_met = alike <= 1.5 * distinct and alike_memory <= 1.5 * memory
    yield Figure("10,000 like frames, against distinct images", measured, "≤ 1.5×", is_met)
    for what, usual, tenfold in (
        ("1,000 → 10,000 images", of_images(1000)[0], distinct),
        ("2,000 → 20,000 rows a side", seconds_for(tables()), seconds_for(tables(rows=20_000))),
        ("10 → 100 columns", seconds_for(tables()), seconds_for(tables(columns=100))),
        ("3 → 30 datasets", seconds_for(vectors(3)), seconds_for(vectors(30))),
        ("10 → 100 classes", with_classes(10), with_classes(100)),
    ):
        yield Figure(what, f"{usual:.1f} s → {tenfold:.1f} s = {tenfold / usual:.1f}×", "≤ 12×", tenfold <= 12 * usual)
