from dataclasses import replace

import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.cache import NoCache
from dmmd_dash.analysis.pipeline import analyse
from dmmd_dash.analysis.tasks.deriving import by_learned_kernel
from dmmd_dash.analysis.tasks.fairness import sweep
from dmmd_dash.progress import silent
from dmmd_dash.stats.two_sample.interface import METHODS
from tests.helpers import clusters, write_people


@pytest.mark.parametrize(("sizes", "used"), [((120, 90), [50, 50]), ((120, 30), [70, 30]), ((60, 40), [60, 40])])
def test_a_test_takes_as_many_rows_as_it_can(sizes, used, monkeypatch):
    monkeypatch.setitem(METHODS, "mmd", replace(METHODS["mmd"], most_rows=100))
    assert dmmd.compare(clusters(0, sizes), exemplars=3).test("mmd")["rows_used"] == used


def test_a_column_that_a_kernel_has_learnt_from_is_no_fair_target(tmp_path):
    comparison = dmmd.compare([write_people(tmp_path / f"{i}.csv", i, pilots) for i, pilots in enumerate((0.2, 0.6))])
    comparison.test("c2st-d")
    request = by_learned_kernel(comparison._analysis, comparison._tests[0], comparison._result.settings)
    derived = analyse(request, NoCache(), silent)
    with pytest.raises(dmmd.InputError, match="learnt from the column to predict"):
        sweep(derived.result, derived.atlas, "job", ["age"], "cfair", "parity", silent)
