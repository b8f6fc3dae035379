"""Typed formats keep their types, from the reader to the store."""

import io
import random
from datetime import date
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import dmmd_dash as dmmd
from dmmd_dash import config
from dmmd_dash.data.formats.arrow import write_table
from dmmd_dash.data.tables.inference import typed_columns
from dmmd_dash.data.tables.table import Table
from dmmd_dash.services.workspace import Workspace
from tests.helpers import table_of, upload, work_off


def parquet(table):
    pyarrow.parquet.write_table(table, content := io.BytesIO())
    return content.getvalue()


def typed(content, **types):
    return typed_columns(table_of(content), types)


TYPED = pa.table(
    {
        "zip": ["10001", "94110", None],
        "big": [2**62 + 1, 2, 3],
        "ratio": pa.array([1.25, np.inf, np.nan], pa.float32()),
        "price": [Decimal("5.237"), Decimal("0.100"), None],
        "ok": [True, False, None],
        "day": [date(2024, 3, 9)] * 3,
        "moment": pa.array([1_710_025_200_000_000_001] * 3, pa.timestamp("ns", "Asia/Tokyo")),
        "kind": pa.array(["a", " b ", ""]).dictionary_encode(),
        "box": [[1, 2], [3, 4], None],
    }
)


def test_parquet_keeps_its_types():
    columns = typed(parquet(TYPED))
    assert {key: (column.type, column.texts) for key, column in columns.items()} == {
        "zip": ("category", ["10001", "94110", ""]),
        "big": ("number", [str(2**62 + 1), "2", "3"]),
        "ratio": ("number", ["1.25", "", ""]),
        "price": ("number", ["5.237", "0.1", ""]),
        "ok": ("category", ["true", "false", ""]),
        "day": ("day-first", ["2024-03-09"] * 3),
        "moment": ("day-first", ["2024-03-10"] * 3),
        "kind": ("category", ["a", "b", ""]),
        "box": ("category", ["[1, 2]", "[3, 4]", ""]),
    }
    assert [columns[key].values.type for key in ("big", "price", "day")] == [pa.int64(), pa.float64(), pa.date32()]
    assert "stored as text" in columns["zip"].note
    chosen = typed(parquet(TYPED), zip="number", big="category", price="decimal-comma")
    assert [chosen[key].values[0].as_py() for key in ("zip", "big", "price")] == [10001, str(2**62 + 1), 5.237]


def test_measurements_that_were_saved_as_text_are_still_numbers():
    texts = [f"{i / 7:.2f}" for i in range(100)]
    assert typed(parquet(pa.table({"x": texts, "n": range(100)})))["x"].type == "number"
    assert typed(parquet(pa.table({"x": ["1", "2"], "y": ["a", "b"]})))["x"].type == "number"


@pytest.mark.parametrize(
    "content",
    [b"lag_1_2,lag_12\n1,2\n", b'{"lag_1_2": 1, "lag_12": 2}', parquet(pa.table({"lag_1_2": [1], "lag_12": [2]}))],
    ids=["CSV", "JSON", "Parquet"],
)
def test_columns_whose_names_are_alike_stay_two(content):
    assert {column.name: column.texts for column in typed(content).values()} == {"lag_1_2": ["1"], "lag_12 (2)": ["2"]}


def test_a_number_that_no_float_holds_is_missing_and_a_long_id_keeps_its_digits():
    rows = [f"{'9' * 310 if i == 3 else i},{10**24 + i}" for i in range(1, 30)]
    wild, long = typed("\n".join(["n,key", *rows])).values()
    assert (wild.texts[1:4], "count as missing (1)" in wild.note) == (["2", "", "4"], True)
    assert long.texts[0] == str(10**24 + 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_generated_tables_read_back_in_every_dialect(encoding):
    rng, words = random.Random(encoding), ["Zoë", "Lee, Jo", "O'Neil", '5" disk', "a;b", "x|y", "naïve – ok"]
    words += [] if encoding == "cp1252" else ["猫", "Привет", "Łódź", "😀"]
    for _ in range(40):
        delimiter, names = rng.choice(",;\t|"), [rng.choice(words) for _ in range(rng.choice([3, 8, 40]))]
        sizes = [round(rng.uniform(0, 99), 2) for _ in names]
        rows = [
            delimiter.join(
                ['"{}"'.format(name.replace('"', '""')), str(size).replace(".", "," if delimiter == ";" else ".")]
            )
            for name, size in zip(names, sizes, strict=True)
        ]
        text = rng.choice(["", "Our pictures\n\n"]) + rng.choice(["\n", "\r\n"]).join([f"name{delimiter}size", *rows])
        columns = typed(text.encode(encoding))
        assert (columns["name"].texts, columns["size"].numbers().tolist()) == (names, sizes), text


def test_a_stray_delimiter_or_control_code_does_not_cut_a_column():
    assert typed("site\nnorth\na &amp; b\nsouth\neast\n")["site"].texts[1] == "a &amp; b"
    assert typed("file,label\na.png,\x1b[32mcat\nb.png,Käfer\n".encode())["label"].texts[1] == "Käfer"


def test_a_file_that_mixes_encodings_is_not_read_in_silence():
    assert "Windows-1252" in table_of(b"a,b\n1,\xc3\xa9\n2,\xe9\n").notes[0]


@pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f8", "u1", "?"])
def test_a_stored_table_reads_back_the_same(dtype):
    table = table_of(parquet(TYPED))
    vectors = np.arange(12).reshape(4, 3).T.astype(dtype)
    write_table(Table("t", table.columns, vectors, "", ";", True, ["a note"]), stored := io.BytesIO())
    again = table_of(stored.getvalue())
    assert (again.columns.schema, again.texts("ratio")) == (table.columns.schema, table.texts("ratio"))
    assert (again.decimal_mark, again.has_schema, again.notes) == (";", True, ["a note"])
    np.testing.assert_array_equal(again.vectors, vectors)


def test_a_decimal_comma_survives_saving_and_extending(store, tmp_path):
    for seed, name in enumerate(["a", "b", "more/c"]):
        rows = (
            f"{value // 1000},{value % 1000:03};x" for value in np.random.default_rng(seed).integers(5000, 6000, 40)
        )
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.csv").write_text("\n".join(["size;kind", *rows]))
    saved = dmmd.open(dmmd.compare([tmp_path / "a.csv", tmp_path / "b.csv"]).save())
    child = Workspace(store).comparisons.extend(saved.id, upload(store, tmp_path / "more"))
    work_off(store)
    assert all(5 <= float(exemplar["fields"]["size"]) < 6 for exemplar in dmmd.open(child).to_dict()["exemplars"])
    assert not dmmd.open(child).drifted()


def test_an_array_larger_than_any_upload_is_saved_whole(store, tmp_path, monkeypatch):
    rows = np.random.default_rng(0).normal(size=(90, 300)).astype(np.float32)
    (tmp_path / "more").mkdir()
    np.save(tmp_path / "more" / "c.npy", rows[60:])
    added = upload(store, tmp_path / "more")
    monkeypatch.setattr(config, "BYTES_PER_FILE", rows[:30].nbytes // 2)
    saved = dmmd.open(dmmd.compare({"a": rows[:30], "b": rows[30:60]}, exemplars=3).save())
    child = Workspace(store).comparisons.extend(saved.id, added)
    work_off(store)
    np.testing.assert_array_equal(dmmd.open(child).analysis.items.vectors(np.arange(90)), rows)


def test_drift_in_whole_numbers_that_are_stored_as_text_is_found(tmp_path):
    rng = np.random.default_rng(0)
    for name, mean in (("a", 50_000), ("b", 80_000)):
        incomes = rng.normal(mean, 5000, 200).astype(int).astype(str)
        (tmp_path / f"{name}.parquet").write_bytes(parquet(pa.table({"income": incomes, "age": np.arange(200) % 40})))
    assert dmmd.compare(tmp_path).drifted()


def test_infinities_are_missing_with_a_note():
    assert "infinite values of “ratio” count as missing (1)" in typed(parquet(TYPED))["ratio"].note
