"""The server's memory while it takes many files and several GB, sent as the browser sends them."""

import io
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import numpy as np
from PIL import Image

from benchmarks.measuring import Figure, megabytes, timed
from benchmarks.team import post, send, site_of, started

BATCH, AT_ONCE = 200, 3


def upload(site, count, content_of):
    """Returns the ids of four datasets."""
    address = f"{site}/uploads/{post(f'{site}/uploads')['id']}"

    def send_batch(first):
        send(address, {f"photos/camera{i % 4}/{i}.jpg": content_of(i) for i in range(first, first + BATCH)})

    with ThreadPoolExecutor(AT_ONCE) as lanes:
        list(lanes.map(send_batch, range(0, count, BATCH)))
    job = post(f"{site}/api/v1/datasets", json.dumps({"upload": address.rpartition("/")[2]}).encode())
    while job["state"] in ("queued", "running"):
        time.sleep(0.25)
        with urlopen(f"{site}/api/v1/jobs/{job['id']}") as answer:
            job = json.load(answer)
    return job["datasets"]


def run():
    noise = np.random.default_rng(0).integers(0, 255, (180, 200, 3), np.uint8)
    Image.fromarray(noise).save(jpeg := io.BytesIO(), "JPEG", quality=88)
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as data, started(data, "serve", "--port", "0") as server:
            # Bytes after the end of a JPEG make each file distinct.
            seconds, datasets = timed(upload, site_of(server), count, lambda i: jpeg.getvalue() + b"%d" % i)
            memory = megabytes("VmHWM", server.pid)
        assert len(datasets) == 4
        what = f"Upload of {count:,} files, {count * jpeg.tell() / 1e9:.1f} GB"
        yield Figure(what, f"{seconds:.0f} s, server at most {memory:.0f} MB", "< 400 MB", memory < 400)
