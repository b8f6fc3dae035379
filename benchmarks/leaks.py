"""Are planted leaks found, and look-alikes left alone? Does the search grow linearly?

imagededup's hashes run beside ours where it is installed: `pip install --no-deps imagededup PyWavelets`.
"""

import io
import sys
import tempfile
import time
from collections import Counter
from unittest.mock import Mock

import numpy as np
from PIL import Image

import dmmd_dash as dmmd
from benchmarks.measuring import Figure, in_new_process
from benchmarks.planted import collection, compared
from benchmarks.planted_copies import WAYS, copied
from benchmarks.scaling import write_images

COLLECTIONS = {"pacs": (420, 420), "watercolours": (2000, 1000)}
"""With the images in training, and the clean ones in the test set."""
EACH_WAY = 40


def with_leaks(name):
    """Returns training and test images. The first of the test images are copies of the first in training."""
    pictures, (training, clean) = list(dict.fromkeys(collection(name))), COLLECTIONS[name]
    ways = np.repeat(list(WAYS), EACH_WAY)
    leaked = [copied(original, way) for original, way in zip(pictures, ways, strict=False)]
    return pictures[:training], leaked + pictures[training : training + clean], ways


def ours(train, test):
    analysis = compared([train, test], 0)
    for finding, members in zip(analysis.result.findings, analysis.items.members, strict=True):
        if finding.kind == "leak":
            return members[members >= len(train)] - len(train)
    return np.empty(0, int)


def scored(what, flagged, ways, is_ours=False):
    right = flagged[flagged < len(ways)]
    recall, precision = len(right) / len(ways), len(right) / max(len(flagged), 1)
    by_way = ", ".join(f"{way} {Counter(ways[right])[way] / EACH_WAY:.0%}" for way in WAYS)
    measured = f"recall {recall:.1%}, precision {precision:.1%}; {by_way}"
    return (
        Figure(what, measured, "90%, 95%", recall >= 0.9 and precision >= 0.95) if is_ours else Figure(what, measured)
    )


def by_imagededup(name, train, test, ways):
    # The package imports PyTorch and Matplotlib, which its hashes do not use.
    sys.modules.update(
        dict.fromkeys([f"imagededup.{name}" for name in ("methods.cnn", "utils.plotter", "utils.models")], Mock())
    )
    try:
        from imagededup.methods.hashing import PHash
    except ImportError:
        return
    hasher = PHash(verbose=False)

    def bits(own):
        pixels = np.asarray(Image.open(io.BytesIO(own.content)).convert("RGB"))
        return np.unpackbits(np.frombuffer(bytes.fromhex(hasher.encode_image(image_array=pixels)), np.uint8))

    known = np.array([bits(own) for own in train])
    distances = np.array([(known != bits(own)).sum(axis=1).min() for own in test])
    for most in (10, 2):
        yield scored(f"{name}, imagededup's PHash within {most} bits", np.flatnonzero(distances <= most), ways)


def search_seconds(folder):
    """Returns the seconds of the search for copies, and of the whole comparison."""
    from dmmd_dash.analysis.copies.search import _Search

    search, spent = _Search.originals, []

    def timed_search(self):
        began, found = time.perf_counter(), search(self)
        spent.append(time.perf_counter() - began)
        return found

    _Search.originals, began = timed_search, time.perf_counter()
    dmmd.compare(folder, encoder="pixels", cache=False)
    return sum(spent), time.perf_counter() - began


def growth(alike):
    measured = []
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            write_images(folder, count, alike)
            measured.append(in_new_process(search_seconds, folder))
    ((few, _), _), ((many, whole), memory) = measured
    return Figure(
        f"The search among 10,000 and 100,000 {'like frames' if alike else 'distinct images'}",
        f"{few:.1f} s → {many:.1f} s = {many / few:.1f}×, of a comparison's {whole:.0f} s and {memory:.0f} MB",
        "≤ 15×",
        many <= 15 * few,
    )


def accuracy():
    for name in COLLECTIONS:
        train, test, ways = with_leaks(name)
        yield scored(name, ours(train, test), ways, is_ours=True)
        yield from by_imagededup(name, train, test, ways)


def run():
    yield from accuracy()
    yield from map(growth, (False, True))
