import csv
import io
import json
from datetime import date

import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from dmmd_dash import InputError, config
from dmmd_dash.data.tables.inference import typed_alike, typed_columns
from dmmd_dash.data.tables.vector_columns import with_vector_columns
from tests.helpers import table_of

CLEAN = 'file,taken,price,artist\na.jpg,2024-03-15,1250.5,Zoë\nb.jpg,2024-01-02,-3,"Lee, Jo"\nc.jpg,2023-12-25,,Zoë\n'
EXPECTED = {
    "file": ["a.jpg", "b.jpg", "c.jpg"],
    "taken": ["2024-03-15", "2024-01-02", "2023-12-25"],
    "price": ["1250.5", "-3", ""],
    "artist": ["Zoë", "Lee, Jo", "Zoë"],
}
ROWS = [
    ["a.jpg", date(2024, 3, 15), 1250.5, "Zoë"],
    ["b.jpg", date(2024, 1, 2), -3.0, "Lee, Jo"],
    ["c.jpg", date(2023, 12, 25), None, "Zoë"],
]
RECORDS = [dict(zip(EXPECTED, row, strict=True)) for row in ROWS]
GERMAN = "File;TAKEN;Price;Artist\r\na.jpg;15.03.2024;1.250,50;Zoë\r\n"
GERMAN += "b.jpg;02.01.2024;-3;Lee, Jo\r\nc.jpg;25.12.2023;;Zoë\r\n"


def saved(save, *arguments, **options):
    save(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


def workbook():
    book = openpyxl.Workbook()
    for row in [["Our pictures"], [], [None, *EXPECTED], *([None, *row] for row in ROWS)]:
        book.active.append(row)
    return saved(book.save)


def parquet(records):
    return saved(lambda file: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file))


def values(content, **kinds):
    columns = typed_columns(table_of(content), kinds)
    return {key: column.settled().texts for key, column in columns.items()}


FORMS = {
    "clean": CLEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "German": GERMAN,
    "declared delimiter": "sep=;\r\n" + GERMAN,
    "tabs": GERMAN.replace(";", "\t"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "titles and blanks": "Our pictures,,,\n# exported today\n\n"
    + CLEAN.replace("\n", "\n,,,\n")
    + "Source: the archive\n",
    "units": CLEAN.replace("artist\n", "artist\n,,(EUR),\n"),
    "two files joined": CLEAN.replace("c.jpg", "file,taken,price,artist\nc.jpg"),
    "American": CLEAN.replace("2024-03-15", "3/15/2024")
    .replace("2024-01-02", "1/2/24")
    .replace("1250.5", '"$1,250.50"'),
    "months in words": CLEAN.replace("2024-03-15", "15 March 2024").replace("2024-01-02", '"Jan 2, 2024"'),
    "accountant": CLEAN.replace("-3", "(3)").replace(",,", ",N/A,"),
    "Excel": workbook(),
    "Parquet": parquet(RECORDS),
    "JSON Lines": "# a comment\n" + "\n".join(json.dumps(record, default=str) for record in RECORDS),
    "JSON list": json.dumps(RECORDS, default=str, indent=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_however_it_was_saved_a_table_reads_the_same(form):
    assert values(FORMS[form]) == EXPECTED


def test_where_day_and_month_could_be_swapped_we_ask():
    doubtful = "n,when\n1,01/02/2024\n2,03/04/2024\n"
    with pytest.raises(InputError, match="day or the month first in “01/02/2024”"):
        values(doubtful)
    assert values(doubtful, When="month-first")["when"] == ["2024-01-02", "2024-03-04"]
    assert values(doubtful + "3,13/04/2024\n")["when"][0] == "2024-02-01"


def test_a_comma_that_could_mark_thousands_is_settled_by_the_other_columns_or_asked_about():
    with pytest.raises(InputError, match="thousands or decimals"):
        values("a\tb\n1,250\tx\n7\ty\n")
    assert values("a\tb\n1,250\t0,5\n7\t2\n")["a"] == ["1.25", "7"]
    assert values("a\tb\n1,250\t0.5\n7\t2\n")["a"] == ["1250", "7"]


def test_a_stray_word_among_numbers_is_reported_and_codes_keep_their_zeros():
    columns = typed_columns(table_of(b"n,zip\n1,007\n2,120\nabout 3,120\n4,300\n"), {})
    assert (columns["n"].texts, columns["zip"].texts[0]) == (["1", "2", "", "4"], "007")
    assert "“about 3”" in columns["n"].note


def test_a_count_of_days_is_a_date_only_in_a_column_named_so():
    found = values(
        "Taken,shotDate,update_count,pay_to_date,date_id\n45360,45360.5,45360,45360,7\n45361,45361,45361,45361,8\n"
    )
    assert [each[0] for each in found.values()] == ["2024-03-09", "2024-03-09", "45360", "45360", "7"]
    assert "45360 is 2024-03-09" in typed_columns(table_of(b"date,n\n45360,1\n45361,2\n"), {})["date"].note


def test_a_label_that_is_a_quantity_stays_a_number():
    rows = "\n".join(f"{i / 100:.2f},{i}" for i in range(100, 200))
    assert typed_columns(table_of(f"label,n\n1.1,0\n{rows}".encode()), {})["label"].type == "number"


def test_numbers_that_may_be_two_versions_are_not_merged_in_silence():
    table = table_of(b"version,price\n1.1,1.10\n1.9,2.5\n1.10,3.0\n2,3\n")
    version, price = typed_columns(table, {}).values()
    assert ("1.1 and 1.10 are one value" in version.note, price.note) == (True, None)
    assert typed_columns(table, {"version": "category"})["version"].texts == ["1.1", "1.9", "1.10", "2"]


def test_a_table_with_no_header_keeps_its_first_row():
    assert values("|a comment\n39, State-gov, <=50K.\n50, ?, >50K.\n") == {
        "column1": ["39", "50"],
        "column2": ["State-gov", ""],
        "column3": ["<=50K", ">50K"],
    }
    assert values("a.jpg,cat\nb.jpg,dog\n")["column2"] == ["cat", "dog"]


VECTORS = np.random.default_rng(0).normal(size=(3, 20))
NAMES = EXPECTED["file"]


@pytest.mark.parametrize(
    "content",
    [
        saved(np.savez, paths=NAMES, embeddings=VECTORS),
        parquet([{"path": name, "embedding": row.tolist()} for name, row in zip(NAMES, VECTORS, strict=True)]),
        "\n".join(
            ",".join(map(str, row))
            for row in [["path", *range(20)], *([n, *v] for n, v in zip(NAMES, VECTORS, strict=True))]
        ).encode(),
        "\n".join(["path,e", *(f'{n},"{v.tolist()}"' for n, v in zip(NAMES, VECTORS, strict=True))]).encode(),
    ],
    ids=["npz", "Parquet", "CSV", "lists in a CSV"],
)
def test_vectors_come_with_their_paths(content):
    table = with_vector_columns(table_of(content))
    np.testing.assert_allclose(table.vectors, VECTORS)
    assert list(map(table.texts, table.column_names)) == [NAMES]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,b\n1,2\n3,4\n5,6,7\n", "3 cells in line 4"),
        (b'a,b\n1,"x\n2,y\n3,z\n', "quote in line 2"),
        (b'{"a": 1}\n{"a": }', "line 2"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(1, 127)), "zero bytes"),
        (b"PAR1 cut short", "cannot be read"),
        (saved(np.save, np.array([{"a": 1}])), "Python objects"),
        (saved(np.savez, x=VECTORS, names=np.array(NAMES, object)), "Python objects"),
        (saved(np.savez, x=VECTORS, y=VECTORS), "exactly one array"),
        (saved(np.save, np.array([[1, np.nan]])), "Row 0 of t holds nan"),
        (b"," * config.COLUMNS + b"x\n", "limit of 20,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(content, message):
    with pytest.raises(InputError, match=message):
        table_of(content)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",x\n72,0.5\n86,2.5\n", {"index": ["72", "86"], "x": ["0.5", "2.5"]}),
        (",0\n0,1.5\n1,2.5\n", {"index": ["0", "1"], "0": ["1.5", "2.5"]}),
        ('"a","b"\n"1",5,6\n"2",7,8\n', {"index": ["1", "2"], "a": ["5", "7"], "b": ["6", "8"]}),
        ("land,2000,2005\nA,1.5,2\nB,3,4\n", {"land": ["A", "B"], "2000": ["1.5", "3"], "2005": ["2", "4"]}),
        ("file,2024\na.jpg,x\nb.jpg,y\n", {"file": ["a.jpg", "b.jpg"], "2024": ["x", "y"]}),
        (
            "a.jpg,,,x\nb.jpg,1,2,y\n",
            {"column1": ["a.jpg", "b.jpg"], "column2": ["", "1"], "column3": ["", "2"], "column4": ["x", "y"]},
        ),
        ("a.jpg,x;y\nb.jpg,x;z\n", {"column1": ["a.jpg", "b.jpg"], "column2": ["x;y", "x;z"]}),
        ("1.5e+00 -2.0e+00\n3.0e+00 4.0e+00\n", {"column1": ["1.5", "3"], "column2": ["-2", "4"]}),
        ('{"a":{"0":1,"1":2},"b":{"0":"x","1":"y"}}', {"a": ["1", "2"], "b": ["x", "y"]}),
        ('f,c\na.jpg,"A cat.\nIt sits, happily."\n', {"f": ["a.jpg"], "c": ["A cat. It sits, happily."]}),
        ("n,land\n1,NA\n2,DE\n", {"n": ["1", "2"], "land": ["NA", "DE"]}),
        ("n,job\n1,NA\n2,cook\n", {"n": ["1", "2"], "job": ["", "cook"]}),
    ],
)
def test_what_pandas_r_and_numpy_write(content, expected):
    assert values(content) == expected


def test_a_semicolon_alone_does_not_make_a_point_mark_thousands():
    with pytest.raises(InputError, match="thousands or decimals"):
        values("x;y\n1.234;a\n2.345;b\n")


def numbered(prefix, order, extra=None):
    columns = {f"{prefix}{i}": VECTORS[:, i] for i in order} | (extra or {})
    lines = [",".join(columns), *(",".join(map(str, row)) for row in zip(*columns.values(), strict=True))]
    return table_of("\n".join(lines).encode())


def test_numbered_columns_are_vectors_in_their_own_order_unless_they_are_part_of_a_plain_table():
    np.testing.assert_allclose(with_vector_columns(numbered("e", sorted(range(20), key=str))).vectors, VECTORS)
    assert with_vector_columns(numbered("V", range(20), {"Amount": [1.5, 80, 3]})).vectors is None
    assert with_vector_columns(numbered("V", range(20)), named=["v3"]).vectors is None


def test_two_tables_agree_on_what_a_column_is():
    tables = [table_of(content) for content in (b"ok,zip\nTrue,02134\nFalse,10001\n", b"ok,zip\n0,10001\n1,94110\n")]
    first, second = typed_alike(tables, {})
    assert (first["ok"].texts, first["ok"].type, second["zip"].type) == (["1", "0"], "number", "category")


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("title", ["", "Films of 2024\n\n"])
@pytest.mark.parametrize("cell", ["Horror;Comedy", "a|b|c", "Paris, France", "12,5", '5" disk, old'])
def test_cells_that_all_hold_another_delimiter_are_not_split(delimiter, title, cell):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
    writer.writerows([["file", "about"], *([f"b/{row}.png", cell] for row in range(20))])
    assert list(table_of((title + text.getvalue()).encode()).texts("about")) == [cell] * 20
