from dataclasses import replace

import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.cache import RunCache
from dmmd_dash.progress import silent
from dmmd_dash.services.recipes import by_learned_kernel
from dmmd_dash.stats.two_sample.interface import METHODS
from tests.helpers import clusters, write_people


@pytest.mark.parametrize(("sizes", "used"), [((120, 90), [50, 50]), ((120, 30), [70, 30]), ((60, 40), [60, 40])])
def test_a_test_takes_as_many_rows_as_it_can(sizes, used, monkeypatch):
    monkeypatch.setitem(METHODS, "mmd", replace(METHODS["mmd"], most_rows=100))
    assert dmmd.compare(clusters(0, sizes), exemplars=3).test("mmd")["rows_used"] == used


def test_a_column_that_a_kernel_has_learnt_from_is_no_fair_target(tmp_path):
    comparison = dmmd.compare([write_people(tmp_path / f"{i}.csv", i, pilots) for i, pilots in enumerate((0.2, 0.6))])
    comparison.test("c2st-d")
    derived = by_learned_kernel(
        comparison.analysis, comparison.tests[0], comparison.result.settings, RunCache(), silent
    )
    with pytest.raises(dmmd.InputError, match="learnt from the column to predict"):
        dmmd.Comparison(derived, None).run("fairness", target=2, sensitive=[1], method="cfair")


@pytest.mark.parametrize(
    ("task", "parameters", "message"),
    [
        ("nonsense", {}, "no task “nonsense”.*importance"),
        ("importance", {"a": 0}, "valid “b”"),
        ("importance", {"a": 0, "b": 3}, "from 0 to 2"),
        ("importance", {"a": 0, "b": -1}, "from 0 to 2"),
        ("importance", {"a": 1, "b": 1}, "two different"),
        ("map", {"size": 1}, "no parameter “size”"),
        ("test", {"a": 0, "b": 1, "method": "guess"}, "no method 'guess'"),
        ("pair", {"a": 0, "b": 1}, "verdict already"),
        ("fairness", {"target": 0, "sensitive": [5]}, "by their positions"),
    ],
)
def test_a_tasks_parameters_are_checked_before_it_runs(task, parameters, message):
    with pytest.raises(dmmd.InputError, match=message):
        dmmd.compare(clusters(0), exemplars=2).run(task, **parameters)


def test_a_task_runs_once_however_its_parameters_are_spelt():
    comparison = dmmd.compare(clusters(0), exemplars=2)
    assert comparison.run("test", a=0, b=1, method="mmd") is comparison.run(
        "test", a="1", b=0, method="mmd", related=[2]
    )
    assert len(comparison.to_dict()["tests"]) == 1
