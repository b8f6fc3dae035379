"""Small files that would take gigabytes are read or refused within a cap on memory and time; and parsers are fuzzed."""

import io
import json
import struct
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from dmmd_dash.analysis.inputs.assembly import assemble
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.apart import call_apart
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.files import File
from dmmd_dash.data.formats import arrow
from dmmd_dash.data.images import decode
from dmmd_dash.errors import InputError, UnreadableError
from tests.data.test_annotations import LAYOUTS, laid_out
from tests.data.test_deep_images import SAVED

CAPPED = """
import resource, sys
from dmmd_dash.data.sources import Source
from dmmd_dash.errors import InputError
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60,) * 2)
for path in sys.argv[1:]:
    try:
        source = Source(path)
        print(len(source.files() if source.is_archive else source.table().column_names))
    except InputError as error:
        print(error)
"""


def stray_cell(path):
    (book := openpyxl.Workbook()).active.append(["a", "b"])
    book.active["XFD1048576"] = 1
    book.save(path)


def stray_cell_in_open_document(path):
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    gap = '<table:table-cell table:number-columns-repeated="90"/>'
    rows = [("", cell), (' table:number-rows-repeated="1000000"', gap), ("", gap + cell)]
    body = "".join(f"<table:table-row{repeats}>{cells}</table:table-row>" for repeats, cells in rows)
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        package.writestr("content.xml", f'<x><table:table table:name="a">{body}</table:table></x>')


def one_compressed_batch(new):
    """It says that it unpacks to 9 GB. Writing one that does would take as much."""

    def write(path):
        table, options = pa.table({"a": np.zeros(123_456)}), pa.ipc.IpcWriteOptions(compression="zstd")
        with new(str(path), table.schema, options=options) as writer:
            writer.write_table(table)
        path.write_bytes(path.read_bytes().replace(struct.pack("<q", table.nbytes), struct.pack("<q", 9 * 10**9)))

    return write


def constant_rows(path):
    with pq.ParquetWriter(path, (part := pa.table({"a": np.zeros(10**6, np.int8)})).schema) as writer:
        for _ in range(11):
            writer.write_table(part)


def one_long_value(path):
    column = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 500_000])
    pq.write_table(pa.table({"a": column}), path, store_schema=False)


def many_members(path):
    """Only the end records, which is all that should be looked at."""
    end = struct.pack("<4sQ2H2L4Q", b"PK\6\6", 44, 45, 45, 0, 0, 2_000_001, 2_000_001, 0, 0)
    locator, last = (
        struct.pack("<4sLQL", b"PK\6\7", 0, 0, 1),
        struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 65535, 65535, 0, 0, 0),
    )
    path.write_bytes(end + locator + last)


GROWING = {
    "stray.xlsx": (stray_cell, "Remove any stray cells"),
    "stray.ods": (stray_cell_in_open_document, "Remove any stray cells"),
    "stream.arrow": (one_compressed_batch(pa.ipc.new_stream), "unpacks to more than the limit"),
    "file.arrow": (one_compressed_batch(pa.ipc.new_file), "unpacks to more than the limit"),
    "constant.parquet": (constant_rows, "11,000,000 rows, more than the limit"),
    "long.parquet": (one_long_value, "unpacks to more than the limit"),
    "constant.feather": (
        lambda path: pa.feather.write_feather(pa.table({"a": np.zeros(11 * 10**6, np.int8)}), path, chunksize=10**8),
        "more than the limit",
    ),
    "sparse.jsonl": (
        lambda path: path.write_text("\n".join(json.dumps({f"k{i}": i}) for i in range(15_000))),
        "only 15,000 of those cells",
    ),
    "line.csv": (lambda path: path.write_text("1," * 20_000_000), "columns, more than the limit"),
    "ragged.csv": (
        lambda path: path.write_text(",".join(f"c{i}" for i in range(15_000)) + "\n1" * 50_000),
        "of those cells",
    ),
    "headers.csv": (lambda path: path.write_text("a," * 9_999 + "a\n" + "1," * 9_999 + "1"), "10000"),
    "many.zip": (many_members, "more than the limit of 2,000,000 files"),
}


def test_a_file_that_grows_is_read_or_refused_within_a_cap(tmp_path):
    for name, (write, _) in GROWING.items():
        write(tmp_path / name)
    command = [sys.executable, "-c", CAPPED, *(tmp_path / name for name in GROWING)]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [line for line, (_, expected) in zip(said, GROWING.values(), strict=True) if expected not in line] == []


@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
@pytest.mark.parametrize("new", [pa.ipc.new_stream, pa.ipc.new_file])
def test_an_arrow_file_is_measured_as_it_unpacks(new, compression, monkeypatch):
    table = pa.table({"a": np.zeros(5_000), "b": pa.array(["x" * 30_000, None] * 2_500).dictionary_encode()})
    with new(sink := io.BytesIO(), table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, max_chunksize=2_000)
    sizes = []
    monkeypatch.setattr(arrow, "check_size", lambda name, rows, cells, size: sizes.append((rows, size)))
    assert arrow._checked(File.of_bytes("a.arrow", sink.getvalue()), io.BytesIO(sink.getvalue())) == table
    assert sizes[-1] == (5_000, pytest.approx(table.nbytes, rel=0.01))


def test_a_reader_that_dies_apart_is_an_error_here():
    assert call_apart(int, "7") == 7
    with pytest.raises(InputError, match="crashed its reader"):
        call_apart(sys.exit, 1)


def mutated(content, rng):
    """With a few bytes changed, or a piece cut out, repeated or replaced by an odd word."""
    start, length = rng.integers(len(content)), rng.integers(1, 12)
    odd = [b"", b"nan", b"-1e999", b"null", b"[]", b'"', rng.bytes(length), content[start : start + 40] * 2]
    return content[:start] + odd[rng.integers(len(odd))] + content[start + length :]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_damaged_annotations_raise_only_our_errors(layout):
    rng, files, read = np.random.default_rng(0), laid_out(layout)[1], 0
    for path in rng.choice([path for path in files if not path.endswith(".png")], 25):
        given = [File.of_bytes(f"top/{name}", own) for name, own in (files | {path: mutated(files[path], rng)}).items()]
        try:
            read += bool(assemble(discover(given), Settings(boxes=True)).datasets)
        except InputError as error:
            assert str(error).endswith(".")
    assert read


@pytest.mark.parametrize("name", SAVED)
def test_damaged_deep_images_raise_only_our_errors(name):
    rng, content, modes = np.random.default_rng(0), SAVED[name][0], []
    for _ in range(30):
        try:
            modes.append(decode(mutated(content[:700], rng) + content[700:], 1).mode)
        except UnreadableError as error:
            assert str(error)
    assert set(modes) <= {"RGB"}


def test_damaged_zips_raise_only_our_errors():
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("a/1.txt", "é/2.txt"):
            archive.writestr(name, b"words " * 9)
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        try:
            discover([File.of_bytes("top.zip", mutated(packed.getvalue(), rng))])
        except InputError:
            refused += 1
    assert 0 < refused < 300
