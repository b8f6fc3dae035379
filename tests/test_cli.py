import json
import shlex

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.result_format import load_result
from dmmd_dash.cli import main
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.render.exports.command import drift_check
from tests.helpers import running, write_discs


def test_compare_prints_a_summary_and_writes_what_python_returns(decades, tmp_path, capsys):
    output = tmp_path / "result.json"
    assert (
        main(["compare", str(decades), "--encoder", "pixels", "--json", str(output), "--seed", "3", "--progress"]) == 0
    )
    printed = capsys.readouterr()
    assert "126 images in 3 datasets" in printed.out
    assert "Looking at the images" in printed.err
    assert json.loads(output.read_text()) == dmmd.compare(decades, encoder="pixels", seed=3).to_dict()


def test_json_can_go_to_standard_output(decades, capsys):
    assert main(["compare", str(decades / "1970s"), str(decades / "1990s"), "--encoder=pixels", "--json", "-"]) == 0
    assert json.loads(capsys.readouterr().out)["format"] == 1


@pytest.mark.parametrize(
    ("extra", "message"),
    [(["nowhere"], "no folder nowhere"), (["--encoder", "x"], "no encoder"), (["--json", "no/x.json"], "no folder no")],
)
def test_bad_input_exits_with_2(decades, capsys, extra, message):
    assert main(["compare", str(decades), *extra]) == 2
    assert message in capsys.readouterr().err


def test_other_failures_exit_with_3(decades, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DMMD_WEIGHTS_DIR", str(tmp_path))
    assert main(["compare", str(decades)]) == 3
    assert "model.safetensors" in capsys.readouterr().err
    monkeypatch.setitem(BUILT_IN, "pixels", None)
    assert main(["compare", str(decades), "--encoder", "pixels"]) == 3


def test_further_tests_are_adjusted_and_a_meta_test_reuses_its_kernels(tmp_path, capsys):
    rng = np.random.default_rng(0)
    for i, name in enumerate("abcde"):
        np.save(tmp_path / f"{name}.npy", rng.normal(i, size=(60, 3)))
    files = [str(tmp_path / f"{name}.npy") for name in "abcde"]
    assert main(["compare", *files, "--test", "mmd-o", "--test", "mmd", "--json", "-"]) == 0
    tests = json.loads(capsys.readouterr().out)["tests"]
    assert [(test["method"], test["rows_used"], test["p_value"] < test["p_adjusted"]) for test in tests] == [
        ("mmd-o", [30, 30], True),
        ("mmd", [60, 60], True),
    ]
    comparison = dmmd.compare(files)
    for other in ("b.npy", "c.npy"):
        comparison.test("meta-mkl", ["a.npy", other], tasks="datasets", related=["d.npy", "e.npy"])
    assert [test.reused for test in comparison.tests] == [False, True]
    assert "Meta-MKL finds a difference between a.npy and c.npy" in str(comparison)


@pytest.mark.parametrize("group_by", [None, "date:year"])
def test_the_drift_check_that_the_dashboard_offers_repeats_the_verdict(tmp_path, monkeypatch, capsys, group_by):
    odd = "-it's $(a) b"
    parent = tmp_path / "path/to" / ("data" if group_by else "")
    for year, (name, colour) in enumerate({odd: "red", "live": "blue"}.items(), 1990):
        write_discs(parent / name, {colour: 12}, prefix=f"{year}_")
    earlier = dmmd.compare(parent, encoder="pixels", alpha=0.01, group_by=group_by).to_dict()
    program, *arguments = shlex.split(drift_check(load_result(earlier)))
    monkeypatch.chdir(tmp_path)
    assert (program, main([*arguments, "--json", "-"])) == ("dmmd", 1)
    assert json.loads(capsys.readouterr().out)["pairs"] == earlier["pairs"]


def test_the_drift_check_asks_for_the_tables_that_the_comparison_had(decades, tmp_path):
    files = sorted(decades.glob("*/*.png"))
    rows = (f"{file},{i // 3},{i % 7 / 2},{i % 5 / 2}" for i, file in enumerate(files))
    (tmp_path / "own.csv").write_text("\n".join(["file,patient,e0,e1", *rows]))
    found = dmmd.compare(decades, vectors=tmp_path / "own.csv", test_groups="patient", kernel=[2, 3])
    assert set(drift_check(load_result(found.to_dict())).split()[5:]) == {
        "--test-groups=patient",
        "--kernel=2.0,3.0",
        "--metadata=path/to/table",
        "--vectors=path/to/vectors",
        "--fail-on-drift",
    }


def test_a_server_without_a_worker_ends_by_its_own_hand_on_sigterm(tmp_path):
    """The default action would give −15, and would do nothing to a container's first process."""
    with running("-m", "dmmd_dash", "serve", "--port", 0, "--no-worker", "--data-dir", tmp_path) as process:
        assert "is running" in process.stdout.readline()
        process.terminate()
        assert process.wait(30) == 0
