"""Write the fixture that every later version must open: a backup with some of every kind of work in it.

Run it once for each new `FORMAT`: python -m scripts.write_fixture. Never rewrite that of a released format.
"""

import json
import os
import tempfile
import zipfile
from pathlib import Path

import numpy as np

import dmmd_dash as dmmd
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.cli import main
from dmmd_dash.data.files import File
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from dmmd_dash.store.formats import FORMAT
from dmmd_dash.web import create_server
from tests.helpers import (
    ROOT,
    clusters,
    embeddings,
    predictions_for,
    upload,
    work_off,
    write_discs,
    write_labelled,
    write_metadata,
    write_people,
)

PAIR = {"a": 0, "b": 1}


def write_inputs(inputs):
    write_labelled(inputs / "shop")
    write_discs(inputs / "later", {"black": 9, "red": 3}, seed=20)
    for i, (red, blue) in enumerate([(10, 2), (6, 6), (2, 10)]):
        write_discs(inputs / "discs" / f"19{7 + i}0s", {"red": red, "blue": blue}, seed=10 + i, prefix=f"19{7 + i}3_")
    write_metadata(inputs / "discs")
    (inputs / "discs" / "1980s" / "notes.txt").write_text("no picture")
    (inputs / "people").mkdir()
    for seed, name in enumerate(("before", "after")):
        write_people(inputs / "people" / f"{name}.csv", seed, pilots=0.2 + 0.4 * seed)
    write_people(inputs / "more.csv", 2, pilots=0.9)
    for name, rows in clusters(0, sizes=(40, 30, 30)).items():
        np.save(inputs / f"{name}.npy", rows)


def first_comparisons(store, inputs):
    """Returns their ids, by name."""
    start, rng = Workspace(store).comparisons.start, np.random.default_rng(0)
    arrays = {name: np.load(inputs / f"{name}.npy") for name in ("set0", "set1")}
    labels = {name: (rows[:, 0] > 0).tolist() for name, rows in arrays.items()}
    weeks = {f"week{i}": rng.normal(i, size=(12, 2)) for i in range(13)}
    discs = upload(store, inputs / "discs")
    return {
        "images": start(upload(store, inputs / "shop")[::-1], Settings(encoder="pixels")),
        "split": start(discs, Settings(encoder="pixels", group_by="colour")),
        "pool": start(discs, Settings(encoder="pixels", exemplars=4), pool=discs[1].id),
        "tables": start(upload(store, inputs / "people"), Settings()),
        "saved tables": dmmd.compare(inputs / "people", exemplars=5).save()[3:],
        "vectors": dmmd.compare(arrays, labels=labels, exemplars=6).save()[3:],
        "weeks": dmmd.compare(weeks, exemplars=5, criticisms=1).save()[3:],
    }


def attach_everything(store, ids, inputs):
    """Returns the jobs that learn a kernel, and fair features."""
    tasks, images = Workspace(store).tasks, ids["images"]
    store.comparisons.name_exemplar(images, 0, "The first")
    for name in ("net.csv", "removed.csv"):
        number = tasks.attach_predictions(images, File.of_bytes(name, predictions_for(inputs / "shop").encode()))
    tasks.remove_model(images, number)
    for task, parameters in {"algorithms": {}, "apart": {}, "models": {"a": 0}, "importance": PAIR}.items():
        tasks.request(images, task, parameters)
    tests = [tasks.request(images, "test", PAIR | {"method": name}) for name in ("fuse", "me", "mmd-d", "agt-kl")]
    tasks.request(ids["weeks"], "pair", {"a": 3, "b": 9})
    return tests[2].id, tasks.request(ids["tables"], "fairness", {"target": 0, "sensitive": [1], "method": "cfair"}).id


def children(store, images, kernel_job, inputs):
    comparisons = Workspace(store).comparisons
    return {
        "extension": comparisons.extend(images, upload(store, inputs / "later")),
        "resized": comparisons.resize(images, 3),
        "by kernel": comparisons.derive(images, kernel_job),
    }


def watch(workspace, store):
    """Make a monitor with an alarm, a finding that is named and accepted, and two references."""
    rng, monitors = np.random.default_rng(0), workspace.monitors
    weeks = {"usual": embeddings(rng, 300), "week 1": embeddings(rng, 100), "week 2": embeddings(rng, 100, {20: 30})}
    source = dmmd.compare(weeks, exemplars=5).save()[3:]
    monitor = monitors.get(monitors.start_from_comparison("Weekly", source, "usual", 10, 0.01, None).monitor_id)
    work_off(store)
    monitors.change_followed(monitor, 1, "The new kind", accepted=True)
    monitors.start_promotion(monitor, [1], keep_reference=True)
    work_off(store)
    history = monitors.history(monitor)
    return {
        "about": monitors.about(history),
        "batches": list(map(monitors.described, history.batches)),
        "link": workspace.sharing.add_link(monitor.id, reuse=False),
        "token": workspace.sharing.create_token("cron")[1],
    }


def downloads(store, client, name, id_):
    """What the comparison's share link gives, by address."""
    names = ["result.json", "exemplars.csv", "criticisms.csv"]
    names += [f"selection.csv?pick=near:{i}" for i in range(len(store.results.load(id_).exemplars))]
    names += {
        "images": ["importance.csv?a=0&b=1"],
        "tables": ["features.csv?target=0&sensitive=1&method=cfair&level=2"],
    }.get(name, [])
    token = store.shares.token(id_)
    return {"id": id_, "token": token, "downloads": {file: client.get(f"/s/{token}/{file}").text for file in names}}


def fill(store, inputs):
    """Returns what later versions must find. Some jobs are left waiting, and an upload unfinished."""
    workspace, ids = Workspace(store), first_comparisons(store, inputs)
    work_off(store)
    kernel_job, fairness_job = attach_everything(store, ids, inputs)
    work_off(store)
    ids |= children(store, ids["images"], kernel_job, inputs)
    ids["by fair features"] = workspace.comparisons.derive(ids["tables"], fairness_job, 2)
    work_off(store)
    monitor = watch(workspace, store)
    work_off(store)  # Their maps.
    client = create_server(workspace, "127.0.0.1").test_client()
    finished = {name: downloads(store, client, name, id_) for name, id_ in ids.items()}

    workspace.tasks.request(ids["vectors"], "test", PAIR | {"method": "mmd"})
    files = [File.of_bytes(f"later/{file.name}", file.read_bytes()) for file in sorted((inputs / "later").iterdir())]
    store.uploads.add(store.uploads.begin("unfinished"), files[:5])
    return {
        "comparisons": finished,
        "monitor": monitor,
        "waiting": children(store, ids["images"], kernel_job, inputs),
        "datasets": sorted([dataset.name, dataset.size, dataset.skipped] for dataset in store.datasets.newest(99)),
    }


def write(fixture):
    write_inputs(inputs := fixture / "inputs")
    (fixture / "expected.json").write_text(json.dumps(fill(Store(), inputs)))
    for name, arguments in {
        "images": [inputs / "discs", "--encoder", "pixels"],
        "tables": [inputs / "people"],
        "vectors": [inputs / "set0.npy", inputs / "set1.npy"],
    }.items():
        assert main(["compare", *map(str, arguments), "--no-cache", "--json", str(fixture / f"{name}.json")]) == 0
    assert main(["backup", str(fixture / "backup")]) == 0
    with zipfile.ZipFile(ROOT / f"tests/web/released/format-{FORMAT}-full.zip", "x", zipfile.ZIP_LZMA) as archive:
        for path in sorted(fixture.rglob("*")):
            if path.is_file() and path.suffix != ".lock" and path.name != "cookie-key":
                archive.write(path, path.relative_to(fixture))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"DMMD_DATA_DIR": str(Path(scratch, "data")), "DMMD_DATABASE_URL": ""}
        write(Path(scratch, "fixture"))
