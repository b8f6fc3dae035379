"""Memory against the number of 12-megapixel JPEGs."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import dmmd_dash as dmmd
from benchmarks.measuring import Figure, in_new_process, timed


def compare(folder):
    return timed(dmmd.compare, folder, cache=False)[0]


def run():
    rng, peaks, written = np.random.default_rng(0), [], 0
    with tempfile.TemporaryDirectory() as folder:
        for count in (50, 400):
            for i in range(written, written := count):
                blotches = Image.fromarray(rng.integers(0, 255, (30 + i, 40 + i, 3), np.uint8))
                blotches.resize((4000, 3000), Image.Resampling.BILINEAR).save(Path(folder, f"{i}.jpg"), quality=90)
            seconds, memory = in_new_process(compare, folder)
            peaks.append(memory)
            yield Figure(
                f"{count} JPEGs of 12 megapixels", f"{seconds:.0f} s, {memory:.0f} MB", "flat", memory < 1.15 * peaks[0]
            )
