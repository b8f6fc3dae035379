from dataclasses import dataclass, make_dataclass

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis import result_format
from dmmd_dash.analysis.result import Result
from dmmd_dash.serialisation import Schema
from dmmd_dash.stats.rows import Array
from tests.helpers import clusters


@dataclass
class Leaf:
    values: Array


@dataclass
class Tree:
    leaves: dict[str, tuple[int, Leaf | None]]
    note: str = ""


def test_a_renamed_field_is_refused_until_it_is_given_its_old_key():
    before, after = make_dataclass("Size", [("rows", int)]), make_dataclass("Size", [("count", int)])
    stored = Schema(before, {before: "rows"}).dump(before(3))
    with pytest.raises(TypeError, match="each field of Size: count"):
        Schema(after, {after: "rows"})
    renamed = Schema(after, {after: "rows=count"})
    assert (renamed.load(stored), renamed.dump(after(3))) == (after(3), stored)


def test_nested_records_need_keys_too_and_keep_their_arrays():
    with pytest.raises(TypeError, match="Leaf"):
        Schema(Tree, {Tree: "leaves note"})
    schema, values = Schema(Tree, {Tree: "leaves note", Leaf: "v=values"}), np.arange(3)
    stored = schema.dump(Tree({"a": (np.int64(1), Leaf(values)), "b": (2, None)}))
    assert stored == {"leaves": {"a": [1, {"v": values}], "b": [2, None]}, "note": ""}
    assert schema.load({"leaves": stored["leaves"], "later": 0}).leaves["a"][1].values is values


def test_an_older_result_is_upgraded_step_by_step_and_a_newer_one_refused(monkeypatch):
    old = dmmd.compare(clusters(0), exemplars=2).to_dict()
    steps = [lambda content, step=step: content | {"warnings": [*content["warnings"], step]} for step in "ab"]
    monkeypatch.setattr(result_format, "RESULT", Schema(Result, result_format.RESULT_KEYS, steps))
    assert [result_format.load_result(old | {"format": n}).warnings for n in (1, 2, 3)] == [["a", "b"], ["b"], []]
    assert result_format.dump_result(result_format.load_result(old))["format"] == 3
    with pytest.raises(dmmd.InputError, match="format 4, which needs a newer"):
        result_format.load_result(old | {"format": 4})


@pytest.mark.parametrize("content", [[], {"format": "1"}, {"format": 1, "datasets": [3]}])
def test_other_json_is_no_result(content):
    with pytest.raises(dmmd.InputError, match="not the result"):
        result_format.load_result(content)
