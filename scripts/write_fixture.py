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
from dmmd_dash.analysis import kinds
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.cli import main
from dmmd_dash.data.tables.files import read_table
from dmmd_dash.jobs.launch import Launcher
from dmmd_dash.store import Store
from dmmd_dash.store.opening import FORMAT
from dmmd_dash.web import create_server
from tests.helpers import (
    ROOT,
    clusters,
    predictions_for,
    upload,
    work_off,
    write_discs,
    write_labelled,
    write_metadata,
    write_people,
)

FAIRNESS = {"target": "0", "sensitive": "1", "method": "cfair", "criterion": "parity"}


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


def fill(store, inputs):
    """Returns the ids of the finished comparisons, by name."""
    launcher, get, rng = Launcher(store), store.comparisons.get, np.random.default_rng(0)
    arrays = {name: np.load(inputs / f"{name}.npy") for name in ("set0", "set1")}
    labels = {name: (rows[:, 0] > 0).tolist() for name, rows in arrays.items()}
    weeks = {f"week{i}": rng.normal(i, size=(12, 2)) for i in range(13)}
    discs = upload(store, inputs / "discs")
    ids = {
        "images": launcher.compare(upload(store, inputs / "shop")[::-1], Settings(encoder="pixels")),
        "split": launcher.compare(discs, Settings(encoder="pixels", group_by="colour")),
        "pool": launcher.compare(discs, Settings(encoder="pixels", exemplars=4), pool=discs[1].id),
        "tables": launcher.compare(upload(store, inputs / "people"), Settings()),
        "saved tables": dmmd.compare(inputs / "people", exemplars=5).save()[3:],
        "vectors": dmmd.compare(arrays, labels=labels, exemplars=6).save()[3:],
        "weeks": dmmd.compare(weeks, exemplars=5, criticisms=1).save()[3:],
    }
    work_off(store)
    images = ids["images"]
    store.comparisons.name_exemplar(images, 0, "The first")
    for name in ("net", "removed"):
        (model,) = launcher.attach_predictions(
            images, read_table(f"{name}.csv", predictions_for(inputs / "shop").encode())
        )
    from dmmd_dash.jobs.saving import record

    record(store, images, kinds.MODELS, [vars(model.withdrawn())])
    launcher.request(images, kinds.ALGORITHMS)
    launcher.request(images, kinds.APART)
    launcher.request(images, kinds.MODELS, a="0")
    launcher.request(images, kinds.IMPORTANCE, a="0", b="1")
    for method in ("fuse", "me", "mmd-d", "agt-kl"):
        tasks = "labels" * (method == "agt-kl")
        launcher.request(images, kinds.TEST, a="0", b="1", method=method, tasks=tasks, related="")
    launcher.request(ids["tables"], kinds.FAIRNESS, **FAIRNESS)
    launcher.request(ids["weeks"], kinds.PAIR, a="3", b="9")
    work_off(store)
    learnt = store.jobs.latest(images, kinds.TEST, method="mmd-d")
    ids |= {
        "extension": launcher.extend(get(images), upload(store, inputs / "later")),
        "resized": launcher.resize(get(images), 3),
        "by kernel": launcher.derive(get(images), learnt, 0),
        "by fair features": launcher.derive(get(ids["tables"]), store.jobs.latest(ids["tables"], kinds.FAIRNESS), 2),
    }
    work_off(store)
    work_off(store)
    return ids


def leave_unfinished(store, ids, inputs):
    """Jobs that wait, and an upload that broke off."""
    launcher, images = Launcher(store), store.comparisons.get(ids["images"])
    learnt = store.jobs.latest(images.id, kinds.TEST, method="mmd-d")
    launcher.request(ids["vectors"], kinds.TEST, a="0", b="1", method="mmd", tasks="", related="")
    files = [(f"later/{file.name}", file.read_bytes()) for file in sorted((inputs / "later").iterdir())]
    store.uploads.add(store.uploads.begin("unfinished"), files[:5])
    return {
        "extension": launcher.extend(images, upload(store, inputs / "later")),
        "resized": launcher.resize(images, 3),
        "by kernel": launcher.derive(images, learnt, 0),
    }


def downloads(store, client, name, id_):
    """What the comparison's share link gives, by address."""
    names = ["result.json", "exemplars.csv", "criticisms.csv"]
    names += [f"selection.csv?pick=near:{i}" for i in range(len(store.results.load(id_).exemplars))]
    names += ["importance.csv?a=0&b=1"] * (name == "images")
    names += ["features.csv?target=0&sensitive=1&method=cfair&level=2"] * (name == "tables")
    token = store.shares.token(id_)
    return {"id": id_, "token": token, "downloads": {each: client.get(f"/s/{token}/{each}").text for each in names}}


def write(scratch):
    inputs, fixture = scratch / "fixture" / "inputs", scratch / "fixture"
    write_inputs(inputs)
    ids = fill(store := Store(), inputs)
    client = create_server(store, "127.0.0.1").test_client()
    expected = {
        "comparisons": {name: downloads(store, client, name, id_) for name, id_ in ids.items()},
        "waiting": leave_unfinished(store, ids, inputs),
        "datasets": sorted([each.name, each.size, each.skipped] for each in store.datasets.newest(99)),
    }
    (fixture / "expected.json").write_text(json.dumps(expected))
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
        write(Path(scratch))
