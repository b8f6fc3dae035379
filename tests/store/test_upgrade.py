"""The upgrade from format 1: killed at any point, or faced with damage."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.vectors import looking
from dmmd_dash.store import Store
from dmmd_dash.store.formats import FORMAT
from tests.helpers import unpacked_release

# Kills itself at the given one of: SQL statements that change something, and files renamed or deleted.
KILLED = """
import os, signal, sys
from sqlalchemy import Engine, event
from dmmd_dash.store import Store
left = int(sys.argv[2])
def step():
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
event.listen(Engine, "before_cursor_execute", lambda *a: a[2].split()[0] in ("ALTER", "DROP", "UPDATE") and step())
sys.addaudithook(lambda name, a: name in ("os.rename", "os.remove") and str(a[0]).startswith(sys.argv[1]) and step())
Store(sys.argv[1])
"""


@pytest.fixture
def release(tmp_path):
    found = unpacked_release(tmp_path)
    shutil.copytree(found.folder / "backup", tmp_path / "data")
    return found


def snapshot(store, release):
    items = [store.results.analysis(found["id"]).items for found in release.comparisons.values()]
    return [table.items_at(table.numbers(0)) for table in items], [
        store.jobs.finished(found["id"]) for found in release.comparisons.values()
    ]


@pytest.mark.thorough
def test_an_upgrade_that_is_killed_again_and_again_ends_as_an_undisturbed_one(release, tmp_path):
    kills = 0
    for steps in (1, 9, 38, 48, 4, 7, 12, 22, 33):
        status = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "data", str(steps)], check=False).returncode
        assert status == -signal.SIGKILL
        assert json.loads((tmp_path / "data" / "dmmd.json").read_text())["format"] == 1
        kills += bool(list((tmp_path / "data").rglob("items.json")))
    assert kills > 3, "some kills must fall among the files"
    assert snapshot(Store(tmp_path / "data"), release) == snapshot(Store(release.folder / "backup"), release)
    assert json.loads((tmp_path / "data" / "dmmd.json").read_text())["format"] == FORMAT
    assert not [*(tmp_path / "data").rglob("atlas.*"), *(tmp_path / "data").rglob("*.jsonl")]


def test_a_damaged_result_is_left_as_it_is_and_stops_no_other(release, tmp_path, caplog):
    lines = tmp_path / "data" / "results" / release.comparisons["split"]["id"] / "items.jsonl"
    os.truncate(lines, 500)
    assert dmmd.open(release.comparisons["tables"]["id"]).drifted()
    assert (lines.stat().st_size, str(lines.parent) in caplog.text) == (500, True)


def test_cached_vectors_and_finished_tasks_are_found_again(release, monkeypatch):
    monkeypatch.setattr(looking, "_look", lambda *_: pytest.fail("an image was looked at again"))
    assert dmmd.compare(release.inputs / "shop", encoder="pixels").drifted()
    images = dmmd.open(release.comparisons["images"]["id"])
    done = len(images.runs)
    for task, parameters in [("apart", {}), ("models", {"a": 0}), ("importance", {"a": 0, "b": 1})]:
        images.run(task, **parameters)
    images.test("agt-kl")
    assert len(images.runs) == done
