"""100,000 images as loose files, in Parquet files and in tar shards."""

import io
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

import dmmd_dash as dmmd
from benchmarks.measuring import Figure, in_new_process, timed

SPLITS, SHARDS, PER_SHARD = ("train", "live"), 5, 10_000


def picture(rng):
    """A JPEG of about 20 kB, so that all together would not fit in the memory allowed."""
    blotches = Image.fromarray(rng.integers(0, 255, (24, 24, 3), np.uint8)).resize((176, 176), Image.Resampling.BICUBIC)
    blotches.save(content := io.BytesIO(), "JPEG", quality=95)
    return content.getvalue()


def write(folder):
    rng = np.random.default_rng(0)
    for split, shard in ((split, shard) for split in SPLITS for shard in range(SHARDS)):
        rows = [(f"{shard}{i:05}", picture(rng), i % 10) for i in range(PER_SHARD)]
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


def compare(folder):
    # With a real encoder, reading would be a far smaller part of the time.
    seconds, comparison = timed(dmmd.compare, folder, encoder="pixels", exemplars=20, cache=False)
    assert len(comparison.items()["label"].drop_null()) == len(SPLITS) * SHARDS * PER_SHARD
    return seconds


def run():
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
        loose, memory = in_new_process(compare, Path(folder, "loose"))
        yield Figure("100,000 loose JPEGs", f"{loose:.0f} s, {memory:,.0f} MB")
        for form in ("parquet", "shards"):
            seconds, memory = in_new_process(compare, Path(folder, form))
            measured = f"{seconds:.0f} s = {loose / seconds:.0%} of that speed, {memory:,.0f} MB"
            yield Figure(f"The same as {form}", measured, "≥ 80%, < 1,500 MB", loose >= 0.8 * seconds and memory < 1500)
