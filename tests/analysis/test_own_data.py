import json

import numpy as np
import pytest
from PIL import Image

import dmmd_dash as dmmd
from dmmd_dash.analysis.findings.traits import traits
from dmmd_dash.analysis.inputs.assembly import assemble
from dmmd_dash.analysis.result_format import dump_result, load_result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.cli import main
from dmmd_dash.services.reading import Reader
from dmmd_dash.services.workspace import Workspace
from tests.helpers import clusters, real_data, upload, work_off, write_discs, write_metadata, write_people


def compare(datasets, **options):
    return dmmd.compare(datasets, encoder="pixels", **options).to_dict()


def sizes(found):
    return {dataset["name"]: dataset["size"] for dataset in found["datasets"]}


def test_grouping_the_watercolours_by_decade_gives_the_decade_folders():
    folder = real_data("watercolours")
    whole = Reader().datasets(folder, False)[0][:1]
    metadata = Reader().attached(folder / "metadata.csv", ())
    grouped = assemble(whole, Settings(group_by="year:decade"), metadata=metadata).datasets
    *folders, _ = Reader().datasets(folder, True)[0]
    assert [(each.name, each.period, each.pictures()) for each in grouped] == [
        (folder.name, folder.period, folder.pictures()) for folder in folders
    ]
    by_artist = assemble(whole, Settings(group_by="Artist"), metadata=metadata)
    assert sum(dataset.size for dataset in by_artist.datasets) == 7580
    assert "217 of 7,580" in by_artist.notes[0]
    assert "(9 of 26)" in by_artist.notes[1]


def test_unmatched_rows_and_images_are_counted_and_missing_values_form_a_group(decades):
    table = write_metadata(decades)
    lines = table.read_text().splitlines()
    table.write_text("\n".join([*lines[:-2], "1990s\\gone.png;black;01.01.1999"]))
    found = compare(decades, metadata=table, group_by="colour")
    assert sizes(found) == {"blue": 48, "green": 30, "red": 46, "no colour": 2}
    assert "1 of the 125 rows" in found["warnings"][0]
    assert "2 of the 126 items have no row" in found["warnings"][1]
    assert "fewer than 5 items" in found["warnings"][3]


def test_the_browser_and_python_make_the_same_of_a_folder_with_metadata(store, decades):
    write_metadata(decades)
    id_ = Workspace(store).comparisons.start(upload(store, decades), Settings(encoder="pixels", group_by="taken:year"))
    work_off(store)
    stored, direct = dump_result(store.results.load(id_)), compare(decades, group_by="taken:year")
    assert sizes(stored) == sizes(direct) == {"1973": 42, "1983": 42, "1993": 42}
    assert [exemplar["weights"] for exemplar in stored["exemplars"]] == [
        exemplar["weights"] for exemplar in direct["exemplars"]
    ]


def test_dates_come_from_exif_or_else_the_name(tmp_path):
    folder = write_discs(tmp_path / "camera", {"red": 6}, prefix="2024-01-20_")
    for file in sorted(folder.iterdir())[:2]:
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = "2023:11:05 10:00:00"
        Image.open(file).convert("RGB").save(file, "JPEG", exif=exif)
    assert sizes(compare(folder, group_by="date:month")) == {"2023-11": 2, "2024-01": 4}
    assert sizes(compare(folder, group_by="exif:quarter")) == {"2023-Q4": 2, "undated": 4}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_by": "painter"}, "no column “painter”.*Colour"),
        ({"group_by": "file"}, "nothing to group by"),
        ({"group_by": "colour:month"}, "No item has a date"),
        ({"column_types": {"nope": "number"}}, "no column “nope”"),
        ({"test_groups": "patient"}, "“patient”"),
    ],
)
def test_a_wrong_column_is_named(decades, options, message):
    with pytest.raises(dmmd.InputError, match=message):
        compare(decades, metadata=write_metadata(decades), **options)


def test_metadata_about_other_images_is_refused(decades, tmp_path):
    (tmp_path / "other.csv").write_text("file,n\nx.jpg,1\ny.jpg,2\n")
    with pytest.raises(dmmd.InputError, match=r"No row of other\.csv names"):
        compare(decades, metadata=tmp_path / "other.csv")


def test_own_vectors_take_the_encoders_place_joined_by_path(decades, tmp_path):
    paths = np.random.default_rng(0).permutation([str(file) for file in decades.glob("*/*")])[1:]
    vectors = np.array([["red" in path.rpartition("/")[2], "blue" in path.rpartition("/")[2]] for path in paths], float)
    np.savez(tmp_path / "v.npz", paths=paths, vectors=vectors)
    found = dmmd.compare(decades, vectors=tmp_path / "v.npz").to_dict()
    assert (len(found["exemplars"]), found["method"]["encoding"]) == (3, None)
    assert [file["reason"] for dataset in found["datasets"] for file in dataset["skipped"]] == [
        "has no vector in the tables"
    ]
    assert next(exemplar for exemplar in found["exemplars"] if "red" in exemplar["path"])["weights"][
        "1970s"
    ] == pytest.approx(30 / 42, abs=0.02)


def test_vector_files_give_what_arrays_give_and_can_be_split_by_a_table_in_the_same_order(tmp_path):
    datasets = clusters(0)
    for name, rows in datasets.items():
        np.save(tmp_path / f"{name}.npy", rows)
    assert compare({name: tmp_path / f"{name}.npy" for name in datasets}) == compare(datasets)
    np.save(tmp_path / "all.npy", np.vstack(list(datasets.values())))
    (tmp_path / "rows.csv").write_text("set\n" + "".join(f"{name}\n" * len(rows) for name, rows in datasets.items()))
    split = compare(tmp_path / "all.npy", metadata=tmp_path / "rows.csv", group_by="set")
    assert [exemplar["weights"] for exemplar in split["exemplars"]] == [
        exemplar["weights"] for exemplar in compare(datasets)["exemplars"]
    ]


def test_plain_tables_are_compared_by_their_columns_but_not_their_ids(tmp_path):
    tables = [write_people(tmp_path / "then.csv", 0, pilots=0.05), write_people(tmp_path / "now.csv", 1, pilots=0.5)]
    result = load_result(compare(tables))
    assert {feature.name: feature.left_out for feature in result.method.features} == {
        "customer_id": "an id",
        "email": "an id or free text",
        "age": None,
        "job": None,
    }
    grew = result.exemplars[(result.weights[1] - result.weights[0]).argmax()]
    assert result.pairs[0].differs
    assert ("job", "pilot") in [(each.column, each.value) for each in traits(result, grew)]
    assert not compare(tables, columns=["age"])["pairs"][0]["differs"]


def test_a_columns_unit_does_not_matter_and_an_extension_keeps_the_scaling(tmp_path):
    first, second = (write_people(tmp_path / f"{name}.csv", seed) for seed, name in enumerate("ab"))
    before = compare({"a": first})
    in_days = compare({"a": write_people(tmp_path / "days.csv", 0, unit=365)})
    assert in_days["method"]["kernel_scales"] == pytest.approx(before["method"]["kernel_scales"], rel=1e-4)
    assert compare({"a": first, "b": second}, extend=before)["method"]["features"] == before["method"]["features"]


@pytest.mark.thorough
def test_adult_works_as_it_is(tmp_path):
    output = tmp_path / "adult.json"
    assert main(["compare", str(real_data("adult")), "--criticisms", "1", "--json", str(output)]) == 0
    found = json.loads(output.read_text())
    features = {feature["name"]: feature for feature in found["method"]["features"]}
    assert sizes(found) == {"adult.data": 32561, "adult.test": 16281}
    assert set(features["class"]["shares"]) == {"<=50K", ">50K"}
    assert features["age"]["mean"] == pytest.approx(38.64, abs=0.01)
    assert not found["pairs"][0]["differs"]


def test_a_sub_folder_without_images_is_left_out_with_a_note(decades):
    (decades / "annotations").mkdir()
    (decades / "annotations" / "boxes.json").write_text("{}")
    assert compare(decades)["warnings"] == ["“annotations” holds no images, and was left out."]


def fields(*paths, **options):
    sources, _ = Reader().datasets(list(paths), True)
    assembly = assemble(sources, Settings(**options))
    return {
        f"{dataset.name}/{item.path}": item.fields
        for dataset in assembly.datasets
        for item in dataset.items_at(np.arange(dataset.size))
    }, assembly.notes


def test_a_row_never_describes_another_datasets_image(tmp_path):
    write_discs(tmp_path / "d" / "a", {"red": 2})
    write_discs(tmp_path / "d" / "b", {"red": 1}, seed=1)
    (tmp_path / "d" / "all.csv").write_text("file,shot\nb/red1.png,wrong\nb/red0.png,right\n")
    (tmp_path / "d" / "b" / "own.csv").write_text("file,by\nred0.png,Jo\nred1.png,stale\n")
    (tmp_path / "d" / "a.csv").write_text("class_id,name\n1,RED0\n")
    (tmp_path / "d" / "classes.csv").write_text("n,word\n1,cat\n")
    found, notes = fields(tmp_path / "d")
    assert found == {
        "a/red0.png": {"classid": "1", "name": "RED0"},
        "a/red1.png": {},
        "b/red0.png": {"shot": "right", "by": "Jo"},
    }
    assert any("classes.csv" in note and "not used" in note for note in notes)


def test_images_with_no_extension_count_in_browser_and_python(store, tmp_path):
    for name in ("d", "d/inner"):
        for file in write_discs(tmp_path / name, {"red": 2}, seed=len(name)).glob("*.png"):
            file.rename(file.with_suffix(""))
    (tmp_path / "d" / "m.csv").write_text("file,n\ninner/red0,1\n")
    assert sizes(compare(tmp_path / "d")) == {"inner": 2, "d": 2}
    assert [(each.name, each.size) for each in upload(store, tmp_path / "d")] == [("inner", 2), ("d", 2), ("m.csv", 1)]


def test_tables_of_one_name_are_told_apart_by_their_folders(store, tmp_path):
    for seed, year in enumerate(["2023", "2024"]):
        (tmp_path / "d" / year).mkdir(parents=True)
        write_people(tmp_path / "d" / year / "data.csv", seed)
    assert list(sizes(compare(tmp_path / "d"))) == [each.name for each in upload(store, tmp_path / "d")]
    assert sizes(compare([tmp_path / "d" / "2023", tmp_path / "d" / "2024"])) == {"2023": 150, "2024": 150}


def test_metadata_never_takes_the_encoders_place(decades, tmp_path):
    rows = [{"file": str(file), "points": [i + 0.5] * 20} for i, file in enumerate(decades.glob("*/*"))]
    (tmp_path / "m.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert compare(decades, metadata=tmp_path / "m.jsonl")["method"]["encoding"]["encoder"] == "pixels"
