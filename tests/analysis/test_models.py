import re

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.models.errors import error_slices, label_next
from dmmd_dash.analysis.models.prediction_tables import read_predictions
from dmmd_dash.render.map import _colouring
from tests.helpers import clusters, naive_kernel, predictions_for, table_of


def analysed(data, **options):
    comparison = dmmd.compare(data, **options)
    return comparison, comparison.analysis.items


@pytest.fixture
def items(shop):
    return analysed([shop / "train", shop / "live"], encoder="pixels")[1]


def read(text, items, name="net.csv"):
    return read_predictions(table_of(text, name), items)


def test_predictions_join_the_items_and_rank_the_failing_region_first(shop, items):
    (model,) = read(predictions_for(shop), items)
    assert (model.name, model.wrong[items.span(0)].sum(), model.wrong[items.span(1)].sum()) == ("net", 1, 30)
    blue = next(n for n in items.numbers(1) if items.item(n).label == "blue")
    assert [model.classes[i] for i in model.guesses[blue]] == ["green", "blue", "red"]
    assert model.probabilities[blue] == pytest.approx([0.6, 0.3, 0.1])
    worst = error_slices(items, model, 0, 1)[0]
    assert {items.item(n).label for n in np.flatnonzero(items.nearest == worst.exemplar)} == {"blue"}


def test_where_everything_has_a_label_the_errors_are_checked_first(shop, items):
    (model,) = read(predictions_for(shop), items)
    wrong = model.wrong[label_next(items, items.novelty, model, 0, 1, 50)].tolist()
    assert wrong == sorted(wrong, reverse=True)
    assert 25 < sum(wrong) < len(wrong)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",", ";").replace("0.", "0,").replace("0,png", "0.png").replace("/", "\\"),
        lambda text: text.replace("path,predicted,p_red,p_green,p_blue", "File Name,Y_Pred,Red,prob(green),P blue"),
        lambda text: text.replace("predicted", "pred"),
        lambda text: re.sub(r",(predicted|red|green),", ",", text),
        lambda text: text.replace(",green,", ",GREEN,").replace("\nlive", "\n/mnt/data/live"),
    ],
)
def test_other_spellings_of_the_table_give_the_same_model(shop, items, change):
    (clean,), (other,) = read(predictions_for(shop), items), read(change(predictions_for(shop)), items)
    assert other.classes == clean.classes
    np.testing.assert_array_equal(other.guesses, clean.guesses)
    np.testing.assert_array_equal(other.probabilities, clean.probabilities)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda text: text.replace(".png", "x.png"),
            r"111 of the 111 rows .*row 1: “live/blue/blue0x.png”.* name no item",
        ),
        (lambda text: text.replace(",green,", ",lime,"), r"71 of .*row 1: “lime”.* unknown class"),
        (lambda text: text.replace("0.9,", "4.2,"), r"row 41: “live/red/red0.png”.*“p_red” such as 4.2"),
        (lambda text: text.replace("0.9,", "0.5,"), r"row 41.* do not add up to 1, but to 0.6"),
        (lambda text: text.replace("0.9,", "high,"), r"such as high"),
        (
            lambda text: re.sub(r",(predicted|red|green),", ",", text).replace("p_red,p_green,p_blue", "p_0,p_1,p_2"),
            r"unknown class",
        ),
        (lambda text: "path,pred\nlive/red/red0.png,2", r"Nothing says which number is which"),
        (lambda text: "path,size\nlive/red/red0.png,3", r"needs a column “predicted”"),
    ],
)
def test_bad_predictions_are_refused_with_the_rows_at_fault(shop, items, change, message):
    with pytest.raises(dmmd.InputError, match=message):
        read(change(predictions_for(shop)), items)


def test_one_table_holds_several_models_and_rows_that_match_nothing_are_noted(items):
    rows = ["model,dataset,file,pred,true", "a,live,red0.png,red,blue", "b,train,red0.png,red,", "b,train,no.png,red,"]
    first, second = read("\n".join(rows), items)
    assert (first.wrong.sum(), second.wrong.sum(), second.scored[items.span(0)].sum()) == (1, 0, 1)
    assert "1 of the true labels in net.csv contradict" in first.notes[0]
    assert "row 3: “no.png”" in second.notes[0]


@pytest.mark.parametrize("key", [None, "", "row", "person_id"])
def test_predictions_find_the_rows_of_a_table_that_was_grouped(tmp_path, key):
    rng = np.random.default_rng(0)
    labels = rng.choice(["x", "y"], 60)
    rows = (
        f"{7 * i + 3},{rng.normal():.3f},{rng.choice(['north', 'south'])},{label}" for i, label in enumerate(labels)
    )
    (tmp_path / "a.csv").write_text("\n".join(["person_id,height,site,target", *rows]))
    items = analysed(tmp_path / "a.csv", group_by="site")[1]
    step, first = {"row": (1, 1), "person_id": (7, 3)}.get(key, (1, 0))
    lines = [f"{step * i + first},{labels[i]}" for i in rng.permutation(60)]
    (model,) = read("\n".join(["pred", *labels] if key is None else [f"{key},pred", *lines]), items)
    assert (model.scored.sum(), model.wrong.sum()) == (60, 0)


def test_a_second_table_adds_to_a_model_and_placeholders_are_no_labels(items):
    (first,) = read("path,pred,true\ntrain/red/red0.png,red,-1\n/home/me/gone.png,red,-1", items)
    (second,) = read("path,pred\nlive/blue/blue0.png,green", items)
    both = second.after(first)
    assert (both.scored.sum(), both.wrong.sum(), "“…/gone.png”" in both.notes[0]) == (2, 1, True)
    (corrected,) = read("path,pred\nlive/blue/blue0.png,blue", items)
    assert (corrected.after(both).scored.sum(), corrected.after(both).wrong.sum()) == (2, 0)


def test_a_class_that_no_label_has_counts_as_wrong(items):
    (model,) = read("path,pred\ntrain/red/red0.png,red\ntrain/red/red1.png,red\ntrain/red/red2.png,pink", items)
    assert (model.scored.sum(), model.wrong.sum(), "“pink”" in model.notes[0]) == (3, 1, True)


def test_labels_that_are_equal_as_numbers_stay_apart():
    data = clusters(0, sizes=(20, 20))
    labels = {name: ["1.1", "1.10"] * 10 for name in data}
    rows = (f"{name},{row},{label}" for name in data for row, label in enumerate(labels[name]))
    (model,) = read("\n".join(["dataset,row,pred", *rows]), analysed(data, labels=labels)[1])
    assert (sorted(model.classes), model.scored.sum(), model.wrong.sum()) == (["1.1", "1.10"], 40, 0)


def test_no_item_is_scored_by_a_classifier_that_saw_it():
    rng = np.random.default_rng(0)
    rows, labels = np.tile(rng.normal(size=(100, 30)), (2, 1)), np.tile(rng.choice(["x", "y"], 100), 2)
    comparison, _ = analysed({"a": rows, "b": rows[:50] + 3}, labels={"a": labels}, exemplars=5)
    for model in comparison.run("models", a=0):
        assert (model.guesses[:, 0] >= 0).all()
        assert model.wrong[:200].mean() > 0.35  # On rows that it had seen, each would be nearly always right.


def test_a_tables_label_is_kept_from_its_classifiers(tmp_path):
    rng = np.random.default_rng(0)
    for name in "ab":
        rows = (f"{rng.normal():.3f},{rng.choice(['x', 'y'])}" for _ in range(150))
        (tmp_path / f"{name}.csv").write_text("\n".join(["height,label", *rows]))
    comparison, _ = analysed([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert all(model.wrong.mean() > 0.35 for model in comparison.run("models", a=0))


def test_what_has_no_labelled_support_is_unknown_and_is_labelled_first():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(200, 4)), rng.normal(size=(100, 4)) + 12 * (np.arange(100) < 40)[:, None]
    comparison, items = analysed({"a": a, "b": b}, labels={"a": a[:, 0] > 0}, exemplars=6)
    model = comparison.run("models", a=0)[0]
    assert sum(each.share for each in error_slices(items, model, 0, 1) if each.judged_on is None) == pytest.approx(0.4)
    chosen = label_next(items, items.novelty, model, 0, 1, 10)
    assert len(set(chosen)) == 10
    assert ((chosen >= 200) & (chosen < 240)).all()
    assert sorted(label_next(items, items.novelty, None, 0, 1, 1000)) == list(range(200, 300))


def test_importance_weights_bring_a_closer_to_fresh_rows_of_b():
    data = clusters(3, sizes=(600, 1200))
    a, (b, fresh) = data["set0"], np.split(data["set1"], 2)
    comparison, _ = analysed({"a": a, "b": b}, exemplars=5)
    found, scales = comparison.run("importance", a=0, b=1), comparison.result.method.kernel_scales

    def distance(w):
        w = w / w.sum()
        return (
            w @ naive_kernel(a, a, scales) @ w
            - 2 * w @ naive_kernel(a, fresh, scales).mean(axis=1)
            + naive_kernel(fresh, fresh, scales).mean()
        )

    assert found.weights.mean() == pytest.approx(1)
    assert found.before == pytest.approx(distance(np.ones(600)), rel=0.25)
    assert max(found.after, distance(found.weights)) < 0.25 * found.before


def test_the_map_keeps_clusters_together_and_a_lasso_takes_what_is_inside(monkeypatch):
    monkeypatch.setattr("dmmd_dash.stats.projection._LANDMARKS", 100)
    monkeypatch.setattr("dmmd_dash.analysis.tasks.map.MOST_POINTS", 300)
    rng = np.random.default_rng(0)
    comparison, _ = analysed({"a": rng.normal(size=(600, 9)), "b": rng.normal(4, size=(50, 9))}, exemplars=8)
    layout = comparison.run("map")
    in_b = layout.numbers >= 600
    assert (len(in_b) <= 300, in_b.sum()) == (True, 50)
    (left, top), (right, bottom) = layout.places[in_b].min(axis=0), layout.places[in_b].max(axis=0) + 1
    assert list(layout.within(np.array([[left, top], [right, top], [right, bottom], [left, bottom]]))) == list(
        range(600, 650)
    )
    assert ((layout.densities[1] > layout.densities[0]) == in_b).all()


def test_on_the_map_a_loose_dataset_leans_to_itself_beside_a_tight_one():
    rng = np.random.default_rng(0)
    comparison, _ = analysed({"loose": rng.normal(size=(60, 20)), "tight": rng.normal(0.5, 0.2, (60, 20))}, exemplars=5)
    layout = comparison.run("map")
    codes = _colouring(comparison.presenter(str), layout, "witness", 0, 1, None).codes
    assert np.median(codes[:60]) <= 1
    assert np.median(codes[60:]) >= 7
