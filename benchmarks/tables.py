"""From a table's file to a dataset with typed columns and vectors."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.measuring import Figure, timed
from dmmd_dash.analysis.cache import RunCache
from dmmd_dash.analysis.inputs.assembly import assemble
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.representation import embed_inputs
from dmmd_dash.progress import silent
from dmmd_dash.services.reading import Reader

ROWS = 50_000


def mixed_table():
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(size=ROWS) for name in ("height", "weight", "speed", "price", "depth", "angle")}
    columns |= {"age": rng.integers(90, size=ROWS), "day": np.datetime64("2020-01-01") + rng.integers(999, size=ROWS)}
    return pa.table(columns | {"site": rng.choice(list("abcdefgh"), ROWS), "label": rng.choice(["cat", "dog"], ROWS)})


def read(path):
    inputs = assemble(Reader().datasets(path, True)[0], Settings())
    assert len(embed_inputs(inputs, Settings(), RunCache(), silent).datasets[0].rows) == ROWS


def run():
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.parquet.write_table(mixed_table(), parquet := Path(folder, "table.parquet"))
        pyarrow.csv.write_csv(mixed_table(), text := Path(folder, "table.csv"))
        (ours, _), (bare, _) = timed(read, parquet), timed(pyarrow.parquet.read_table, parquet)
        yield Figure(f"{ROWS:,} × 10, Parquet", f"{ours:.2f} s; Arrow alone takes {bare:.2f} s", "< 1 s", ours < 1)
        yield Figure("The same, CSV", f"{timed(read, text)[0]:.1f} s")
