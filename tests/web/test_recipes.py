"""The manual's shell recipes, as they are written, against a real server and its worker."""

import os
import shlex
import shutil
import subprocess

import numpy as np
import pytest

from dmmd_dash.cli import main
from dmmd_dash.services.workspace import Workspace
from tests.helpers import blocks, embeddings, serving, write_scenes


@pytest.fixture
def recipe(store, tmp_path):
    for script in blocks("docs/http-api.md", "sh"):
        (tmp_path / script.split()[1]).write_text(script)
    token = Workspace(store).sharing.create_token("recipes")[1]
    with serving(store.folder, DMMD_PASSWORD="sesame") as site:

        def run(*arguments, token=token):
            environment = os.environ | {"DMMD_URL": site, "DMMD_TOKEN": token}
            done = subprocess.run(
                ["sh", *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
            )
            return done.returncode, done.stdout + done.stderr

        yield run


def save(path, seed, size, planted=None):
    path.parent.mkdir(exist_ok=True)
    np.save(path, embeddings(np.random.default_rng(seed), size, planted))
    return path


@pytest.mark.thorough
def test_the_weekly_cron_job(recipe, tmp_path):
    for name in ("calm", "shop"):
        assert main(["monitor", "create", name, str(save(tmp_path / "usual.npy", 0, 200))]) == 0
    assert recipe("weekly.sh", "calm", save(tmp_path / "week.npy", 1, 80)) == (0, "")
    status, said = recipe("weekly.sh", "shop", save(tmp_path / "week.npy", 2, 4))
    assert (status, "too small" in said) == (2, True)
    status, said = recipe("weekly.sh", "shop", save(tmp_path / "week.npy", 3, 80, {20: 30}))
    assert (status, "of its 80 rows" in said) == (1, True)
    assert recipe("weekly.sh", "shop", "week.npy") == (status, said), "a second run in the same week changes nothing"
    status, said = recipe("weekly.sh", "shop", "week.npy", token="wrong")
    assert (status, "token is wrong" in said) == (2, True)


@pytest.mark.thorough
def test_the_ci_gate(recipe, tmp_path):
    for planted, expected in [(None, 0), ({20: 40}, 1)]:
        save(tmp_path / "splits/train.npy", 0, 150), save(tmp_path / "splits/test.npy", 1, 100, planted)
        status, said = recipe("gate.sh", shutil.make_archive(tmp_path / "splits", "zip", tmp_path / "splits"), "drift")
        assert (status, "drift" in said.lower(), "/c/" in said) == (expected, True, True), said
    assert recipe("gate.sh", "splits.zip", "nonsense")[0] == 2


def test_the_commands_of_the_monitoring_page(tmp_path, monkeypatch):
    write_scenes(tmp_path / "photos/last-year", 20, 0), write_scenes(tmp_path / "photos/week-31", 12, 1)
    monkeypatch.chdir(tmp_path)
    (script,) = blocks("docs/monitoring.md", "sh")
    assert [main(shlex.split(line, comments=True)[1:]) for line in script.splitlines()] == [0, 0, 0]
    assert (tmp_path / "week-31.json").exists()
