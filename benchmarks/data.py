"""The data that benchmarks run on. Real vectors are cached in the usual data folder."""

import csv
import hashlib
import io
import json
import os
import sys
import zipfile
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

import dmmd_dash as dmmd
from dmmd_dash.analysis.inputs.assembly import assemble
from dmmd_dash.analysis.vectors.embedding import choose_encoding, embed
from dmmd_dash.analysis.vectors.first_reading import read_through
from dmmd_dash.analysis.vectors.representation import embed_inputs
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.items import Item, item_rows
from dmmd_dash.data.sources import Source
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.progress import silent
from dmmd_dash.services.reading import Reader
from dmmd_dash.stats.rows import slices
from dmmd_dash.store import Store

# The paper's Table 3.
YEARBOOK_SIZES = np.array([35, 98, 308, 1682, 2650, 2093, 2319, 2806, 2826, 2621, 2208, 602])


def real(name):
    path = Path(os.environ.get("DMMD_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"), name)
    if not path.exists():
        sys.exit(f"This benchmark needs {name} in the folder DMMD_TEST_DATA.")
    return path


@cache
def embedded(name):
    datasets, encoder = discover(Source(real(name)).files()), BUILT_IN["resnet18"]
    return embed(datasets, encoder, choose_encoding(datasets, encoder, fast=False), Store().cache, silent)


def watercolours():
    """ResNet-18 vectors of the seven dated decades."""
    return {dataset.name: dataset.rows for dataset in embedded("watercolours/by_decade") if dataset.period}


def usps():
    """The paper's split: rows and labels by name, and the options of its coreset."""
    data = np.load(real("usps/usps.npz"))
    rows, labels = data["images"].reshape(-1, 256) / 255, data["labels"]
    parts = {name: (rows[data[f"rows_{name}"]], labels[data[f"rows_{name}"]]) for name in ("a", "b", "candidates")}
    kernel = dmmd.GaussianKernel(json.loads(real("usps/reference.json").read_text())["kernel_scales"])
    return parts, {"eps2": 0.005, "kernel": kernel, "candidates": parts["candidates"][0]}


def write_lookalikes(path, count):
    """Any number of distinct rows with the spread and drift of real vectors, for `twelve_datasets`.

    Each blends a watercolour from about its place in time with a little of another, keeping the variance.
    """
    rng, real_rows = np.random.default_rng(0), np.vstack(list(watercolours().values()))
    mean = real_rows.mean(axis=0)
    rows = np.lib.format.open_memmap(path, "w+", np.float32, (count, real_rows.shape[1]))
    for part in slices(count, 10_000):
        when = np.arange(part.start, part.stop) / count
        main = ((0.8 * when + 0.2 * rng.random(len(when))) * len(real_rows)).astype(int)
        other = rng.integers(len(real_rows), size=len(when))
        rows[part] = mean + 0.92 * (real_rows[main] - mean) + 0.39 * (real_rows[other] - mean)
    rows.flush()


def twelve_datasets(rows):
    """Cut in the proportions of the paper's yearbook decades."""
    edges = np.cumsum(YEARBOOK_SIZES)[:-1] * len(rows) // YEARBOOK_SIZES.sum()
    return {f"{1900 + 10 * i}s": part for i, part in enumerate(np.split(rows, edges))}


@cache
def photos(blur=0.0, most=10_000):
    """ResNet-18 vectors and labels of CIFAR-10's test images, in a fixed shuffled order."""
    with zipfile.ZipFile(real("cifar10/test.zip")) as archive:
        names = np.random.default_rng(0).permutation([name for name in archive.namelist() if name.endswith(".jpg")])
        contents = {name: archive.read(name) for name in names[:most]}
    for name in contents if blur else ():
        Image.open(io.BytesIO(contents[name])).filter(ImageFilter.GaussianBlur(blur)).save(png := io.BytesIO(), "PNG")
        contents[name] = png.getvalue()
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    by_digest = {digests[name]: content for name, content in contents.items()}
    dataset = Dataset(
        "photos",
        item_rows("photos", [Item(path=name, digest=digest) for name, digest in digests.items()]),
        read=by_digest.get,
    )
    encoder = BUILT_IN["resnet18"]
    (dataset,) = embed([dataset], encoder, choose_encoding([dataset], encoder, fast=True), Store().cache, silent)
    return dataset.rows, np.unique([name.split("/")[1] for name in contents], return_inverse=True)[1]


@cache
def adult():
    """As Deka and Sutherland prepare it: (rows, income above 50K, male, age) of the training and the test file."""
    tables = []
    for name in ("adult.data", "adult.test"):
        lines = real(f"adult/{name}").read_text().splitlines()
        tables.append(np.array([line.rstrip(".").split(", ") for line in lines if "," in line and "?" not in line]))
    cells, count = np.vstack(tables), len(tables[0])
    age = cells[:, 0].astype(int)
    categories = [np.searchsorted([18, *range(25, 70, 5)], age), *cells[:, [1, 3, 5, 6, 7, 8, 9, 13]].T]
    rows = np.hstack(
        [cells[:, [4, 10, 11, 12]].astype(float), *(each[:, None] == np.unique(each) for each in categories)]
    )
    rows = (rows - rows[:count].mean(axis=0)) / rows[:count].std(axis=0)
    columns = rows, cells[:, 14] == ">50K", cells[:, 9] == "Male", age
    return [each[:count] for each in columns], [each[count:] for each in columns]


def balanced(target, sensitive):
    """The first rows of each of the four cells, equally many."""
    cells = [np.flatnonzero((target == t) & (sensitive == s)) for t in (0, 1) for s in (0, 1)]
    return np.concatenate([each[: min(map(len, cells))] for each in cells])


class Kind(NamedTuple):
    contents: list[bytes]
    labels: np.ndarray


@cache
def kinds_of_images():
    """Labelled images of every kind that we have, each in a fixed shuffled order. The micrographs are single cells."""

    def shuffled(pairs):
        contents, labels = zip(*(pairs[i] for i in np.random.default_rng(0).permutation(len(pairs))), strict=True)
        return Kind(list(contents), np.array(labels))

    def of_pacs(*styles):
        paths = sorted(path for style in styles for path in real(f"pacs/{style}").glob("*/*"))
        return shuffled([(path.read_bytes(), path.parent.name) for path in paths])

    def cell(row):
        box = [int(row[edge]) for edge in ("xmin", "ymin", "xmax", "ymax")]
        smear(row["filename"]).crop(box).save(png := io.BytesIO(), "PNG", compress_level=0)
        return png.getvalue(), row["cell_type"]

    smear = lru_cache(1)(lambda name: Image.open(real(f"blood-cells/BCCD/JPEGImages/{name}")))
    cells = [row for row in csv.DictReader(real("blood-cells/test.csv").open()) if int(row["xmax"]) > int(row["xmin"])]
    with zipfile.ZipFile(real("cifar10/test.zip")) as archive:
        tiny = [
            (archive.read(name), name.split("/")[1]) for name in sorted(archive.namelist()) if name.endswith(".jpg")
        ]
    paintings = csv.DictReader(real("watercolours/metadata.csv").open(encoding="utf-8"))
    return {
        "tiny photos": shuffled(tiny),
        "photos": of_pacs("photo"),
        "sketches and cartoons": of_pacs("sketch", "cartoon"),
        "paintings": of_pacs("art_painting"),
        "watercolours": shuffled(
            [(real(f"watercolours/{row['file']}").read_bytes(), row["fruit"].partition(" ")[0]) for row in paintings]
        ),
        "micrographs": shuffled(
            [cell(row) for place, row in enumerate(cells) if row["cell_type"] != "RBC" or place % 8 == 0]
        ),
    }


def from_files(given, settings, cache):
    """Read and embed, as `compare` does."""
    parts, assembled = Reader(hashes=False).datasets(given, True)[0], partial(assemble, settings=settings)
    inputs = assembled(read_through(parts, assembled, settings, None, cache, silent))
    return embed_inputs(inputs, settings, cache, silent)
