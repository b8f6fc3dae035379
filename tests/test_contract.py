"""What 12afb2d promised to Python and the shell. Entries are only ever added here: none is changed or removed."""

import inspect
import json
import re

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.cli import main
from tests.helpers import clusters, predictions_for, write_discs, write_metadata, write_people

# Positional parameters in order, then keywords with their defaults.
FUNCTIONS = {
    "GaussianKernel": ("scales", {}),
    "compare": (
        "datasets",
        {"metadata": (), "vectors": (), "pool": None, "labels": None, "extend": None, "data_dir": None}
        | {"cache": True, "progress": False},
    ),
    "coreset": (
        "datasets",
        {"eps2": 0.01, "algorithm": "compact", "kernel": None, "candidates": None, "start": ()}
        | {"max_exemplars": 500, "seed": 0},
    ),
    "fair_representation": ("X", {"method": "mmd-b-fair", "criterion": "parity", "weight": None, "seed": 0}),
    "hsic_test": ("X Y", {"groups": None, "permutations": 999, "seed": 0}),
    "k_sample_test": ("samples", {"groups": None, "permutations": 999, "seed": 0}),
    "two_sample_test": (
        "X Y",
        {"method": "fuse", "groups": None, "permutations": None, "training": None, "related": None, "seed": 0},
    ),
}
METHODS = {
    "to_dict": ("", {}),
    "drifted": ("min_effect", {"min_effect": 0}),
    "test": ("method pair", {"pair": None, "tasks": "labels", "related": ()}),
    "add_predictions": ("path", {}),
    "report": ("path title", {"title": None}),
    "save": ("title", {"title": None}),
}
SETTINGS = {
    **{"group_by": None, "column_types": {}, "columns": [], "encoder": "resnet18", "fast": False, "eps2": 0.01},
    **{"exemplars": None, "noise_aware": True, "algorithm": "compact", "kernel": "dataset", "candidates": []},
    **{"criticisms": 8, "test": "quick", "alpha": 0.05, "test_groups": None, "pairs": [], "seed": 0},
}
TESTS = "fuse agg mmd quick linear block mmd-o mmd-d mmd-l c2st-s c2st-l c2st-d me scf agt-kl meta-kl meta-mkl"
FLAGS = {
    "compare": "metadata vectors group-by column column-type json report save title predictions fail-on-drift "
    "min-effect alpha test-groups pair test tasks related encoder fast eps2 exemplars no-noise-aware algorithm kernel "
    "candidates pool extend criticisms seed no-cache progress no-progress data-dir",
    "serve": "host port no-worker data-dir",
    "worker": "data-dir",
    "backup": "data-dir",
    "restore": "data-dir",
}
ITEM = "path digest label date fields"
JSON_KEYS = {
    "": "format settings method datasets exemplars pairs shifts duplicates warnings tests",
    "settings": " ".join(SETTINGS),
    "method": "encoding features columns categories derivation kernel_scales candidates stop versions",
    "method.encoding": "encoder revision input_size decoder_version",
    "method.categories": "name mean deviation shares left_out",
    "datasets": "name size copies period mmd2 mmd2_error spread eps2 history skipped criticisms outliers new",
    "datasets.period": "start end label",
    "datasets.skipped": "path reason",
    "datasets.criticisms": f"{ITEM} row witness nearest",
    "datasets.outliers": f"{ITEM} row witness nearest",
    "exemplars": f"{ITEM} dataset row weights intervals position new",
    "exemplars.date": "start end label",
    "pairs": "a b mmd2 mmd2_before p_value p_adjusted differs confirmed problem needed noise detectable permutations "
    "rows_used shared_files shared_groups",
    "shifts": "a b name relation value shares in_metadata",
    "duplicates": "a b exact near",
    "tests": "a b method p_value p_adjusted effect rows_used",
}


def assert_still_takes(function, positional, defaults):
    signature, names = inspect.signature(function), positional.split()
    assert list(signature.parameters)[: len(names)] == names
    assert {name: signature.parameters[name].default for name in defaults} == defaults
    required = {"target": 0, "sensitive": 0} if function is dmmd.fair_representation else {}
    signature.bind(*names, **required)
    signature.bind(**dict.fromkeys(names) | defaults | required)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_take_their_arguments(name):
    assert name in dmmd.__all__
    assert_still_takes(getattr(dmmd, name), *FUNCTIONS[name])


def test_a_comparison_has_its_methods_and_settings():
    comparison = dmmd.compare(clusters(0), **SETTINGS)
    for name, (positional, defaults) in METHODS.items():
        assert_still_takes(getattr(comparison, name), positional, defaults)
    assert SETTINGS.items() <= comparison.to_dict()["settings"].items()
    assert (SETTINGS | {"test": "scan"}).items() <= dmmd.compare(clusters(0)).to_dict()["settings"].items()
    assert re.fullmatch("/c/[0-9a-f]+", comparison.save())
    assert issubclass(dmmd.InputError, ValueError)


def test_results_have_their_attributes():
    rows = np.random.default_rng(0).normal(size=(400, 3))
    fair = dmmd.fair_representation(rows, target=rows[:, 0] > 0, sensitive=rows[:, 1] > 0, method="cfair")
    for result, names in [
        (dmmd.GaussianKernel([1]), "scales __call__"),
        (dmmd.coreset({"a": rows}), "history indices kernel mmd2 mmd2_error stop weights"),
        (dmmd.two_sample_test(rows[:30], rows[30:60]), "p_value statistic null effect rows_used kernels"),
        (fair, "transform predict method weight accuracy target sensitive warnings"),
        (fair.sensitive[0], "name before after fine_tuned parity_gap odds_gap"),
    ]:
        assert [name for name in names.split() if not hasattr(result, name)] == []


@pytest.mark.parametrize("command", FLAGS)
def test_commands_take_their_flags(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main([command, "--help"])
    words = set(re.findall(r"[\w-]+", re.sub(r"-\n +", "-", capsys.readouterr().out)))
    assert stop.value.code == 0
    assert {f"--{flag}" for flag in FLAGS[command].split()} <= words
    assert command != "compare" or {*TESTS.split(), "compact", "dmmd", "dmmd-opt", "protodash", "dinov2"} <= words


def test_exit_codes(shop, tmp_path, monkeypatch):
    def status(*arguments):
        return main(["compare", *map(str, arguments), "--no-cache"])

    alike = [write_discs(tmp_path / name, {"red": 12}, seed) for seed, name in enumerate("ab")]
    (tmp_path / "net.csv").write_text(predictions_for(shop))
    assert status(shop, "--encoder=pixels", "--predictions", tmp_path / "net.csv", "--report", tmp_path / "r.html") == 0
    assert status(*alike, "--encoder=pixels", "--fail-on-drift") == 0
    assert status(shop, "--encoder=pixels", "--fail-on-drift") == 1
    assert status(alike[0], "--encoder=pixels", "--fail-on-drift") == 2
    assert status(tmp_path / "absent") == 2
    monkeypatch.setenv("DMMD_WEIGHTS_DIR", str(tmp_path))
    assert status(shop) == 3


def test_the_json_has_its_keys(decades, tmp_path, capsys):
    write_metadata(decades)
    (decades / "1970s" / "notes.txt").write_text("words")
    (decades / "1970s" / "copy.png").write_bytes((decades / "1970s" / "1973_red0.png").read_bytes())
    assert main(["compare", str(decades), "--encoder=pixels", "--test=mmd", "--json", "-"]) == 0
    content = json.loads(capsys.readouterr().out)
    for place, keys in JSON_KEYS.items():
        record = content
        for key in filter(None, place.split(".")):
            record = record[key][0] if isinstance(record[key], list) else record[key]
        assert set(keys.split()) <= record.keys(), place
    assert content["format"] == 1
    row = dmmd.compare(write_people(tmp_path / "people.csv", 0)).to_dict()["exemplars"][0]
    assert re.fullmatch(r"row \d+", row["path"])
    assert all(isinstance(value, str) for value in row["fields"].values())
