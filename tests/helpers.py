"""Generated data and naive twins, shared by the tests."""

import io
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psycopg
import pytest
from PIL import Image, ImageDraw, ImageOps
from sqlalchemy import make_url

from dmmd_dash.data.files import File
from dmmd_dash.data.formats import read_table
from dmmd_dash.jobs.process import run
from dmmd_dash.services.running import perform
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store, schema
from dmmd_dash.store.backup import restore

ROOT = Path(__file__).parents[1]


def real_data(name):
    path = Path(os.environ.get("DMMD_TEST_DATA", ROOT.parent / "shared" / "data"), name)
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not in DMMD_TEST_DATA")
    return path


def naive_kernel(x, y, scales):
    x, y = np.asarray(x, float), np.asarray(y, float)
    squared = np.array([((row - y) ** 2).sum(axis=1) for row in x])
    return np.mean([np.exp(-squared / scale) for scale in scales], axis=0)


def naive_mmd2(rows, exemplars, weights, scales):
    return (
        naive_kernel(rows, rows, scales).mean()
        + weights @ naive_kernel(exemplars, exemplars, scales) @ weights
        - 2 * naive_kernel(rows, exemplars, scales).mean(axis=0) @ weights
    )


def clusters(seed, sizes=(120, 90, 60), features=6):
    """Datasets that mix the same five clusters in different shares."""
    rng = np.random.default_rng(seed)
    centres = 2 * rng.normal(size=(5, features))
    return {
        f"set{t}": centres[rng.choice(5, size, p=rng.dirichlet(np.ones(5)))] + rng.normal(size=(size, features))
        for t, size in enumerate(sizes)
    }


def encoded(image, kind="PNG", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def disc(rng, colour):
    image = Image.new("RGB", (48, 48), "white")
    ImageDraw.Draw(image).circle(tuple(rng.uniform(18, 30, 2)), rng.uniform(10, 18), fill=colour)
    return encoded(image)


def write_discs(folder, colours, seed=0, prefix=""):
    """`colours` says how many discs of each."""
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for colour, count in colours.items():
        for i in range(count):
            (folder / f"{prefix}{colour}{i}.png").write_bytes(disc(rng, colour))
    return folder


def write_metadata(parent):
    """A table of the discs under `parent`, as a German spreadsheet on Windows saves it."""
    rows = [
        f"{file.parent.name}\\{file.name};{file.stem[5:].rstrip('0123456789')};25.06.{file.name[:4]}"
        for file in sorted(parent.glob("*/*.png"))
    ]
    (parent / "metadata.csv").write_text("\n".join(["File;Colour;Taken", *rows]))
    return parent / "metadata.csv"


def write_people(path, seed, pilots=0.1, unit=1):
    rng = np.random.default_rng(seed)
    jobs = rng.choice(["pilot", "clerk", "<b>cook</b>"], 150, p=[pilots, (1 - pilots) / 2, (1 - pilots) / 2])
    ages = [unit * age if age < 68 else "?" for age in rng.integers(20, 70, 150)]
    rows = [f"{1000 * seed + 7 * i},p{seed}-{i}@example.org,{ages[i]},{jobs[i]}" for i in range(150)]
    path.write_text("\n".join(["customer_id,email,age,job", *rows]))
    return path


def upload(store, folder):
    """Returns the datasets, as the setup page would list them."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return upload_files(store, {path.relative_to(folder.parent).as_posix(): path.read_bytes() for path in files})


def upload_files(store, contents):
    id_ = store.uploads.begin()
    store.uploads.add(id_, (File.of_bytes(path, content) for path, content in contents.items()))
    return store.datasets.get(Workspace(store).imports.finish(id_))


def table_of(content, name="t"):
    return read_table(File.of_bytes(name, content if isinstance(content, bytes) else content.encode()))


_working = threading.Lock()


def work_off(store):
    """Run every waiting job here and now. Two at once would take each other's jobs for abandoned."""
    with _working:
        for id_ in store.jobs.recover(silence=-1):
            if job := store.jobs.claim(id_):
                run(store, job, perform)


def everything_stored(store, caches=True):
    left_out = ["login_attempts", *([] if caches else ["vectors", "outcomes"])]
    tables = (table for table in schema.metadata.sorted_tables if table.name not in left_out)
    return {table.name: store.catalogue.rows(table.select()) for table in tables}


def blocks(page, language):
    """The code in a page of the manual."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def write_labelled(parent):
    """Training has red and green discs; live also has many blue ones, a class that training hardly knows."""
    for t, (name, counts) in enumerate({"train": (30, 30, 1), "live": (10, 10, 30)}.items()):
        for i, (colour, count) in enumerate(zip(("red", "green", "blue"), counts, strict=True)):
            write_discs(parent / name / colour, {colour: count}, seed=3 * t + i)
    return parent


def predictions_for(parent, header="path,predicted,p_red,p_green,p_blue"):
    """Of a model that takes blue for green."""
    said = {"red": "red,0.9,0.1,0", "green": "green,0.2,0.8,0", "blue": "green,0.1,0.6,0.3"}
    files = sorted(parent.glob("*/*/*.png"))
    return "\n".join([header, *(f"{file.relative_to(parent)},{said[file.parent.name]}" for file in files)])


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return outcome


@contextmanager
def running(*arguments, cwd=None, **environment):
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env=os.environ | environment,
        start_new_session=True,  # Or its jobs would give way to all the other tests.
    )
    with process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(data, entry=("-m", "dmmd_dash", "serve"), **options):
    with running(*entry, "--port", 0, "--data-dir", data, **options) as process:
        yield re.search(r"http://[\d.:]+", process.stdout.readline())[0]


@contextmanager
def dask(*arguments, **environment):
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    quiet = {"DASK_LOGGING__DISTRIBUTED": "error", "OPENBLAS_NUM_THREADS": "1"}
    with running("-m", "dask", *arguments, *local, cwd=ROOT, **quiet | environment) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def dask_scheduler():
    """Yields its process and its address."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scheduler.json")
        with dask("scheduler", "--port", 0, "--scheduler-file", file) as process:
            wait_for(lambda: file.exists() and file.read_text().endswith("}"))
            yield process, json.loads(file.read_text())["address"]


def dask_worker(address, **environment):
    return dask("worker", address, "--nthreads", 1, "--no-nanny", **environment)


@contextmanager
def new_database():
    server, name = os.environ["DMMD_TEST_DATABASE_URL"], f"test_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def worker(store, **environment):
    return running("-m", "dmmd_dash", "worker", "--data-dir", store.folder, DMMD_WORKER_TIMEOUT="3", **environment)


def children(process):
    """The ids of the processes that it started, on Linux."""
    found = []
    for file in Path(f"/proc/{process.pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, file.read_text().split())
    return found


def has_reader(pipe):
    try:
        return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return None


def released_store(folder):
    """A data folder of format 1, with every kind of job done."""
    with zipfile.ZipFile(ROOT / "tests/web/released/format-1.zip") as archive:
        archive.extractall(folder)
    return Store(folder)


def unpacked_release(tmp_path, version=1):
    """A release's backup, JSON files and their inputs, with what that release made of them."""
    with zipfile.ZipFile(ROOT / f"tests/web/released/format-{version}-full.zip") as archive:
        archive.extractall(folder := tmp_path / "release")
    expected = json.loads((folder / "expected.json").read_text())
    return SimpleNamespace(folder=folder, inputs=folder / "inputs", **expected)


def restored_release(tmp_path, version=1):
    release = unpacked_release(tmp_path, version)
    restore(release.folder / "backup", tmp_path / "data")
    release.store = Store(tmp_path / "data")
    return release


def as_stored(content):
    """A comparison's JSON without its findings' items, which are stored beside the result."""
    findings = [{key: value for key, value in each.items() if key != "items"} for each in content["findings"]]
    return content | {"findings": findings}


def embeddings(rng, count, planted=None):
    """Rows of 20 overlapping kinds. `planted` gives the counts of kinds from 20 to 23, whose rows come last."""
    centres, planted = np.random.default_rng(0).normal(size=(24, 64)), planted or {}
    kinds = [*rng.integers(20, size=count - sum(planted.values())), *np.repeat(list(planted), list(planted.values()))]
    return 0.8 * centres[kinds] + rng.normal(size=(count, 64))


def scene(rng, tint=(0, 0, 0), side=96):
    """Soft blotches with some detail. No two are alike, and each is still itself when cropped or resized."""
    layers = [
        np.asarray(
            Image.fromarray(rng.integers(256, size=(cells, cells, 3), dtype=np.uint8)).resize(
                (side, side), Image.Resampling.BICUBIC
            )
        )
        for cells in (4, 10, 30)
    ]
    return Image.fromarray(np.clip(np.average(layers, 0, (5, 3, 1)) + tint, 0, 255).astype(np.uint8))


def write_scenes(folder, count, seed, tint=(0, 0, 0), change=lambda image: image):
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for i in range(count):
        change(scene(rng, tint)).save(folder / f"{seed}-{i}.jpg", quality=92)
    return folder


def stamped(image):
    ImageDraw.Draw(image).text((6, 6), "© pix", "black", font_size=18, stroke_width=1, stroke_fill="white")
    return image


def write_leaky(parent):
    """Test has 3 of train's cats as they are, and a mirrored one as a dog. Train has one of its dogs twice."""
    for seed, (name, label) in enumerate((name, label) for name in ("train", "test") for label in ("cat", "dog")):
        write_scenes(parent / name / label, 20, seed)
    for i in range(3):
        shutil.copy(parent / f"train/cat/0-{i}.jpg", parent / f"test/cat/leak-{i}.jpg")
    ImageOps.mirror(Image.open(parent / "train/cat/0-3.jpg")).save(parent / "test/dog/wrong.jpg", quality=92)
    Image.open(parent / "train/dog/1-0.jpg").resize((80, 80)).save(parent / "train/dog/0-small.jpg", quality=92)
    return parent
