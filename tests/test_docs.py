import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pyarrow.orc
import pytest

from dmmd_dash import config
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.cli import main
from tests.helpers import ROOT, blocks, write_discs, write_people, write_scenes

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_python_reference_runs():
    exec("\n".join(blocks("docs/python-and-cli.md", "python")), names := {})
    assert "comparison" in names


def test_the_readme_examples_run(tmp_path, monkeypatch, capsys):
    write_discs(tmp_path / "photos/train", {"red": 10})
    write_discs(tmp_path / "photos/live", {"blue": 10})
    (command,), (script,) = (
        [block for block in blocks("README.md", "sh") if block.startswith("dmmd")],
        blocks("README.md", "python"),
    )
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(command)[1:]) == 1
    exec(script, {})
    assert capsys.readouterr().out.count("train and live differ") == 2


def test_each_recipe_of_the_architecture_page_works_as_written(decades, tmp_path):
    shutil.copytree(ROOT / "dmmd_dash", tmp_path / "dmmd_dash")
    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    recipes = [source for source in blocks("docs/architecture.md", "python") if source.startswith("# dmmd_dash/")]
    for source in recipes:
        file = tmp_path / source.splitlines()[0].removeprefix("# ")
        file.write_text(source, "utf-8")
        listing = file.with_name("interface.py" if "two_sample" in file.parts else "__init__.py")
        listing.write_text(listing.read_text("utf-8").replace("_MODULES = (", f'_MODULES = ("{file.stem}", '), "utf-8")
    files = sorted(decades.glob("*/*.png"))
    pyarrow.orc.write_table(
        pyarrow.table({"file": list(map(str, files)), "camera": [len(file.name) for file in files]}), decades / "m.orc"
    )
    script = f"""
import dmmd_dash as dmmd
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web.views import VIEWS
from dmmd_dash.web.visit import Visit
comparison = dmmd.compare({str(decades)!r}, encoder="colour")
comparison.run("farthest", dataset=2, count=3)
opened, workspace = dmmd.open(comparison.save()), Workspace.at(None)
visit = Visit(workspace, workspace.comparisons.record(opened.id), "/c/")
print(comparison.test("narrow", ["1970s", "1990s"])["p_value"], opened.to_dict()["method"]["columns"]["camera"])
print(len(opened.runs), len(opened.run("farthest", dataset=2, count=3).items), len(opened.runs))
print(*VIEWS[0].draw(visit, None))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert len(recipes) == 5
    assert re.match(r"0.001 camera\n1 3 1\n.*The largest has 42", printed)


def test_every_limit_is_documented_with_its_value_and_help():
    source, page = ((ROOT / name).read_text("utf-8") for name in ("dmmd_dash/config.py", "docs/inputs.md"))
    helps = dict(re.findall(r'^([A-Z_]+) = .*\n"""(.*)\."""', source, re.MULTILINE))
    rows = [f"| `{name}` | {value:,} | {helps[name]} |" for name, value in vars(config).items() if name.isupper()]
    assert re.findall(r"^\| `[A-Z_]+` .*", page, re.MULTILINE) == rows


def test_every_variable_is_documented_and_read_in_one_place():
    variables = [value for value in vars(config).values() if isinstance(value, config.Variable)]
    rows = re.findall(r"^\| `(DMMD_\w+)` \| (.*) \|", (ROOT / "docs/deployment.md").read_text("utf-8"), re.MULTILINE)
    assert rows == [(variable.name, variable.help) for variable in variables]
    sources = {file.name: file.read_text("utf-8") for file in (ROOT / "dmmd_dash").rglob("*.py")}
    assert [name for name, source in sources.items() if re.search(r'"DMMD_\w+"', source)] == ["config.py"]


def test_every_flag_and_setting_is_documented(capsys):
    with pytest.raises(SystemExit):
        main(["compare", "--help"])
    reference = (ROOT / "docs/python-and-cli.md").read_text("utf-8").replace("_", "-")
    flags = re.findall(r"^  --([a-z][\w-]+)", capsys.readouterr().out, re.MULTILINE)
    names = [*flags, *(field.name.replace("_", "-") for field in fields(Settings))]
    assert len(flags) > 30
    assert [name for name in names if not re.search(rf"`(--)?{name}[` (]", reference)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in file.read_text("utf-8").lower(), anchor


@pytest.mark.parametrize(("page", "statuses"), [("compare", [0, 0, 0]), ("audit", [1, 0]), ("share", [0])])
def test_the_commands_of_each_task_run(page, statuses, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("train", "live")):
        write_scenes(tmp_path / "photos" / name / "sea", 8, seed)
        write_scenes(tmp_path / "photos" / name / "land", 8, seed + 2)
        write_people(tmp_path / ("before.csv", "after.csv")[seed], seed)
    shutil.copy(min(Path("photos/train/sea").iterdir()), "photos/live/sea/leaked.png")
    rows = (f"{file.as_posix()},{1980 + i}\n" for i, file in enumerate(Path("photos").glob("*/*/*")))
    Path("photos.csv").write_text("file,year\n" + "".join(rows))
    commands = [line for block in blocks(f"docs/{page}.md", "sh") for line in block.splitlines()]
    assert [main(shlex.split(command, comments=True)[1:]) for command in commands] == statuses
