import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from urllib.request import urlopen

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.examples import EXAMPLES
from dmmd_dash.services.workspace import Workspace
from tests.helpers import ROOT, serving, upload, wait_for


def test_importing_the_package_loads_neither_dash_nor_onnx_runtime():
    script = "import sys, dmmd_dash; print(sorted({'dash', 'onnxruntime', 'sqlalchemy'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_the_wheel_runs_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "site/dmmd_dash/assets/base.css").write_text("/* from the wheel */")
    assert (tmp_path / "site/dmmd_dash/examples/emoji.zip").exists()
    with serving(tmp_path / "data", cwd=tmp_path / "site") as site:
        assert b"/assets/upload.js" in urlopen(site).read()
        assert urlopen(f"{site}/assets/base.css").read() == b"/* from the wheel */"


def test_app_py_runs_jobs_from_a_checkout_that_is_not_installed(store, decades, tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("dmmd_dash", "assets"):
        shutil.copytree(ROOT / name, checkout / name)
    (checkout / "dmmd_dash" / "version.py").write_text('VERSION = "checkout"')
    id_ = Workspace(store).comparisons.start(upload(store, decades), Settings(encoder="pixels"))
    with serving(store.folder, entry=[shutil.copy(ROOT / "app.py", checkout)]):
        wait_for(lambda: store.jobs.finished(id_))
    assert store.results.load(id_).method.versions["dmmd-dash"] == "checkout"


def test_under_wsgi_a_login_is_needed_and_its_password_is_printed():
    script = "import app; print(app.server.test_client().get('/').location)"
    ran = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True)
    assert ran.stdout.strip() == "/login"
    assert "Log in with the password" in ran.stderr


def test_requirements_follow_the_lock_which_names_only_the_public_index():
    lock = (ROOT / "uv.lock").read_text()
    locked = {
        f"{package['name']}=={package['version']}" for package in tomllib.loads(lock)["package"] if "version" in package
    }
    for name in ("requirements.txt", "tests/requirements.txt"):
        assert set(re.findall(r"^\S+==\S+", (ROOT / name).read_text(), re.MULTILINE)) <= locked
    assert set(re.findall(r"://([^/\"]*)", lock)) == {"pypi.org", "files.pythonhosted.org"}


def test_the_examples_are_small_and_hold_what_they_name():
    assert sum(example.archive.stat().st_size for example in EXAMPLES.values()) < 8e6
    for example in EXAMPLES.values():
        with zipfile.ZipFile(example.archive) as archive:
            assert {name.partition("/")[0] for name in archive.namelist()} == set(example.datasets)
            assert set(example.cover) <= set(archive.namelist())
