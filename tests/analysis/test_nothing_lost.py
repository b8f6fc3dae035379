"""Extensions, failing disks and changing files."""

import errno
import json
from pathlib import Path

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis import verdicts
from dmmd_dash.analysis.findings.evidence import clear_distance
from dmmd_dash.atomic import output_file
from dmmd_dash.services import recipes
from dmmd_dash.stats import parallel

QUICKLY = {"encoder": "pixels", "exemplars": 3, "criticisms": 0}


def samples(count, rows=60):
    return dict(zip(map(str, range(count)), np.random.default_rng(0).normal(size=(count, rows, 4)), strict=False))


def test_an_extension_refuses_other_rows_of_the_same_number():
    data = samples(3)
    earlier = json.loads(json.dumps(dmmd.compare({"0": data["0"], "1": data["1"]}).to_dict()))
    with pytest.raises(dmmd.InputError, match="“1” has changed"):
        dmmd.compare(data | {"1": data["1"] + 1}, extend=earlier)


def test_an_extension_tests_only_its_own_pairs(monkeypatch):
    data, tested, run = samples(5), [], verdicts.ContrastTest.run
    earlier = dmmd.compare(dict(list(data.items())[:4]))
    monkeypatch.setattr(verdicts.ContrastTest, "run", lambda test: tested.append(test.contrast) or run(test))
    later = dmmd.compare(data, extend=earlier)
    assert sorted(own.datasets for own in tested if own.is_pair) == [(t, 4) for t in range(4)]
    assert later.result.pair(0, 1).p_value == earlier.result.pair(0, 1).p_value


def test_a_pair_that_is_tested_later_can_differ_among_many_datasets():
    data = samples(46, rows=14)
    data["7"] = data["7"] + 5
    assert dmmd.compare(data, alpha=0.01, test="quick", exemplars=3, criticisms=0).run("pair", a=3, b=7).differs


def test_noise_is_not_painted_at_full_strength():
    pairs = dmmd.compare(samples(3)).result.pairs
    assert max(pair.mmd2 for pair in pairs) < 0.15 * clear_distance(pairs)


def test_a_file_that_changes_after_it_was_hashed_is_noticed(decades, monkeypatch):
    fresh, (first, second, *_) = recipes.fresh, sorted((decades / "1970s").iterdir())
    monkeypatch.setattr(
        recipes, "fresh", lambda *arguments: first.write_bytes(second.read_bytes()) and fresh(*arguments)
    )
    with pytest.raises(dmmd.InputError, match=f"{first.name} has changed"):
        dmmd.compare(decades, **QUICKLY)


def test_a_failing_disk_is_no_skipped_file(decades, monkeypatch):
    def failing(path, *arguments, opened=Path.open):
        if path.name.endswith("red3.png"):
            raise OSError(errno.EMFILE, "Too many open files")
        return opened(path, *arguments)

    monkeypatch.setattr(Path, "open", failing)
    with pytest.raises(OSError, match="Too many open files"):
        dmmd.compare(decades, cache=False, **QUICKLY)


def test_a_write_that_fails_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "out" / "result.json").parent.mkdir()
    path.write_text("earlier")
    with pytest.raises(OSError, match="full"), output_file(path) as file:
        file.write(b"half")
        raise OSError("full")
    assert [each.read_text() for each in path.parent.iterdir()] == ["earlier"]


@pytest.mark.parametrize(("quota", "is_one"), [("50000 100000", True), ("max 100000", False)])
def test_a_containers_quota_limits_the_threads(tmp_path, monkeypatch, quota, is_one):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(parallel, "_CGROUP", tmp_path)
    monkeypatch.setattr(parallel.os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert parallel._usable_cores.__wrapped__() == (1 if is_one else 64)


def test_an_extension_refuses_other_vectors_for_the_same_images(decades, tmp_path):
    folders, rng = sorted(decades.iterdir()), np.random.default_rng(0)
    paths = [str(path) for folder in folders for path in folder.iterdir()]
    for name in ("first", "second"):
        np.savez(tmp_path / name, path=paths, vectors=rng.normal(size=(len(paths), 4)))
    earlier = dmmd.compare(folders[:2], vectors=tmp_path / "first.npz")
    assert len(dmmd.compare(folders, vectors=tmp_path / "first.npz", extend=earlier).result.pairs) == 3
    with pytest.raises(dmmd.InputError, match="has changed"):
        dmmd.compare(folders, vectors=tmp_path / "second.npz", extend=earlier)
