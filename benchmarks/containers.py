"""Many images as loose files, in Parquet files and in tar shards."""

import io
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

import dmmd_dash as dmmd
from benchmarks.data import from_files
from benchmarks.measuring import Figure, in_new_process, timed
from dmmd_dash.analysis.cache import RunCache
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.properties import image_properties
from dmmd_dash.progress import silent

SPLITS, SHARDS = ("train", "live"), 5
SETTINGS = Settings(encoder="pixels")


def picture(rng):
    """A JPEG of about 20 kB, so that all together would not fit in the memory allowed."""
    blotches = Image.fromarray(rng.integers(0, 255, (24, 24, 3), np.uint8)).resize((176, 176), Image.Resampling.BICUBIC)
    blotches.save(content := io.BytesIO(), "JPEG", quality=95)
    return content.getvalue()


def write(folder, per_shard):
    rng = np.random.default_rng(0)
    for split, shard in ((split, shard) for split in SPLITS for shard in range(SHARDS)):
        rows = [(f"{shard}{i:05}", picture(rng), i % 10) for i in range(per_shard)]
        for place in ("parquet", f"shards/{split}", *(f"loose/{split}/{label}" for label in range(10))):
            (folder / place).mkdir(parents=True, exist_ok=True)
        table = pa.Table.from_pylist([{"image": {"bytes": content}, "label": label} for _, content, label in rows])
        pq.write_table(table, folder / f"parquet/{split}-{shard:05}-of-{SHARDS:05}.parquet")
        with tarfile.open(folder / f"shards/{split}/{shard:05}.tar", "w") as archive:
            for key, content, label in rows:
                (folder / f"loose/{split}/{label}/{key}.jpg").write_bytes(content)
                for suffix, part in (("jpg", content), ("cls", str(label).encode())):
                    (member := tarfile.TarInfo(f"{key}.{suffix}")).size = len(part)
                    archive.addfile(member, io.BytesIO(part))


def read(folder):
    """All the steps that read files, with an encoder that costs next to nothing. The later ones are alike."""
    data = from_files(folder, SETTINGS, cache := RunCache())
    image_properties(data.datasets, cache, silent)
    assert [own.items["label"].null_count for own in data.datasets] == [0, 0]


def reading_time(folder):
    return timed(read, folder)[0]


def compare(folder):
    dmmd.compare(folder, encoder="pixels", exemplars=20, cache=False)


def speeds(folder):
    loose = in_new_process(reading_time, folder / "loose")[0]
    yield Figure("10,000 loose JPEGs, read and measured", f"{loose:.0f} s")
    for form in ("parquet", "shards"):
        seconds = in_new_process(reading_time, folder / form)[0]
        measured = f"{seconds:.0f} s = {loose / seconds:.0%} of that speed"
        yield Figure(f"The same as {form}", measured, "≥ 80%", loose >= 0.8 * seconds)


def memories(folder):
    for form in ("parquet", "shards"):
        memory = in_new_process(compare, folder / form)[1]
        yield Figure(f"A whole comparison of 100,000 as {form}", f"{memory:,.0f} MB", "< 1,500 MB", memory < 1500)


def run():
    for per_shard, measure in ((1000, speeds), (10_000, memories)):
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), per_shard)
            yield from measure(Path(folder))
