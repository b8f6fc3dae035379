import json
from dataclasses import replace

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis import mean_embeddings
from dmmd_dash.analysis.result_format import dump_result
from dmmd_dash.cli import main
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.stats.coresets.solve import ALGORITHMS
from tests.helpers import clusters, upload, work_off, write_discs


@pytest.mark.parametrize("options", [*({"algorithm": name} for name in ALGORITHMS), {"exemplars": 12}], ids=str)
def test_adding_a_dataset_keeps_exemplars_kernel_and_positions(options):
    datasets = clusters(0)
    before = dmmd.compare(datasets, **options).to_dict()
    novel = np.vstack([datasets["set0"][:50], 7 + np.random.default_rng(1).normal(size=(50, 6))])
    after = dmmd.compare({"live": novel} | datasets, extend=before, **options).to_dict()

    def kept(exemplars):
        return [(exemplar["dataset"], exemplar["row"], exemplar["position"], exemplar["new"]) for exemplar in exemplars]

    old, added = np.split(after["exemplars"], [len(before["exemplars"])])
    assert kept(old) == kept(before["exemplars"])
    assert after["method"]["kernel_scales"] == before["method"]["kernel_scales"]
    assert all(each["new"] for each in added)
    assert sum(each["weights"]["live"] for each in added if each["dataset"] == "live" and each["row"] >= 50) > 0.4
    live, *others = after["datasets"]
    assert live["new"] and live["mmd2"] <= live["eps2"]
    assert all(now["mmd2"] <= then["mmd2"] + 1e-6 for now, then in zip(others, before["datasets"], strict=True))


def test_more_of_the_same_needs_no_new_exemplars():
    datasets = clusters(0)
    before = dmmd.compare(datasets)
    after = dmmd.compare(datasets | {"again": datasets["set1"]}, extend=before).to_dict()
    assert not any(exemplar["new"] for exemplar in after["exemplars"])


def test_an_extension_refuses_changed_datasets_and_settings():
    datasets = clusters(0)
    before = dmmd.compare(datasets)
    for changed, options, message in [
        ({"set0": datasets["set0"]}, {}, "“set1” is missing"),
        (datasets | {"set1": datasets["set1"][1:]}, {}, "“set1” has changed"),
        (datasets, {"eps2": 0.5}, "eps2 cannot change"),
    ]:
        with pytest.raises(dmmd.InputError, match=message):
            dmmd.compare(changed, extend=before, **options)


def test_the_command_line_follows_a_growing_folder(decades, tmp_path, capsys):
    first, second = str(tmp_path / "first.json"), tmp_path / "second.json"
    assert main(["compare", str(decades), "--encoder", "pixels", "--json", first]) == 0
    write_discs(decades / "2000s", {"black": 30, "red": 10}, seed=9)
    assert main(["compare", str(decades), "--extend", first, "--json", str(second)]) == 0
    assert "of them new" in capsys.readouterr().out
    assert any(
        "black" in exemplar["path"] for exemplar in json.loads(second.read_text())["exemplars"] if exemplar["new"]
    )


def test_candidates_can_be_restricted_or_pooled():
    *compared, pool = clusters(0).items()
    for options, sources in [({"candidates": ["set1"]}, {"set1"}), ({"pool": pool[1]}, {"pool"})]:
        found = dmmd.compare(dict(compared), **options).to_dict()
        assert {exemplar["dataset"] for exemplar in found["exemplars"]} == sources
        assert [dataset["name"] for dataset in found["datasets"]] == ["set0", "set1"]


def test_kernel_scales_come_from_labels_or_are_given():
    rows = {"a": np.array([[0], [1], [10], [13]])}
    by_label = dmmd.compare(rows, kernel="label", labels={"a": list("xxyy")}).to_dict()
    assert by_label["method"]["kernel_scales"] == pytest.approx([90.5, 1, 9])
    assert dmmd.compare(rows, kernel=dmmd.GaussianKernel([2, 3])).to_dict()["method"]["kernel_scales"] == [2, 3]
    with pytest.raises(dmmd.InputError, match="need labels"):
        dmmd.compare(rows, kernel="label")


def test_resizing_reuses_the_stored_kernel_means_even_if_the_parent_goes(store, finished, monkeypatch):
    scales = store.results.load(finished).method.kernel_scales
    child = Workspace(store).comparisons.resize(finished, 5)
    store.comparisons.delete(finished)
    monkeypatch.setattr(mean_embeddings, "kernel_means", None)
    work_off(store)
    result = store.results.load(child)
    assert (len(result.exemplars), result.method.kernel_scales) == (5, scales)


def test_a_stored_extension_inherits_names_and_leaves_its_parent_alone(store, finished, tmp_path):
    before = dump_result(store.results.load(finished))
    store.comparisons.name_exemplar(finished, 1, "small red")
    (added,) = upload(store, write_discs(tmp_path / "x", {"black": 20}))
    child = Workspace(store).comparisons.extend(finished, [replace(added, name="1990s")])
    work_off(store)
    assert store.results.load(child).names == ["1970s", "1980s", "1990s", "1990s (2)"]
    assert store.comparisons.exemplar_names(child) == {1: "small red"}
    assert json.loads((store.folder / "results" / finished / "result.json").read_text()) == before


def test_the_same_options_serve_every_week():
    datasets, found = list(clusters(0).items()), None
    for week in (1, 2, 3):
        found = dmmd.compare(dict(datasets[:week]), exemplars=8, extend=found)
    assert len(found.to_dict()["exemplars"]) >= 8


def test_names_follow_their_exemplars_into_a_resized_comparison(store, finished):
    before = store.results.load(finished).exemplars
    for position, exemplar in enumerate(before):
        store.comparisons.name_exemplar(finished, position, exemplar.digest)
    child = Workspace(store).comparisons.resize(finished, len(before) + 2)
    work_off(store)
    after = enumerate(store.results.load(child).exemplars)
    expected = {position: each.digest for position, each in after if each.digest in {old.digest for old in before}}
    assert store.comparisons.exemplar_names(child) == expected != {}
