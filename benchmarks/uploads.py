"""The server's memory while it takes many files and several GB, sent as the browser sends them."""

import io
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request, urlopen

import numpy as np
from PIL import Image
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart

from benchmarks.measuring import Figure, megabytes, timed

BATCH, AT_ONCE = 200, 3


def post(url, body=b"", **headers):
    with urlopen(Request(url, body, headers)) as response:
        return json.load(response)


def upload(site, count, jpeg):
    address = f"{site}/uploads/{post(f'{site}/uploads')['id']}"

    def send(first):
        numbers = range(first, first + BATCH)
        # Bytes after the end of a JPEG make each file distinct.
        form = MultiDict(("files", FileStorage(io.BytesIO(jpeg + b"%d" % i), "file")) for i in numbers)
        form["paths"] = json.dumps([f"photos/camera{i % 4}/{i}.jpg" for i in numbers])
        boundary, body = encode_multipart(form)
        post(f"{address}/files", body, **{"Content-Type": f'multipart/form-data; boundary="{boundary}"'})

    with ThreadPoolExecutor(AT_ONCE) as lanes:
        list(lanes.map(send, range(0, count, BATCH)))
    assert len(post(f"{address}/finish")["datasets"]) == 4


def run():
    noise = np.random.default_rng(0).integers(0, 255, (180, 200, 3), np.uint8)
    Image.fromarray(noise).save(jpeg := io.BytesIO(), "JPEG", quality=88)
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as data:
            command = [sys.executable, "-m", "dmmd_dash", "serve", "--port", "0", "--data-dir", data]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
                try:
                    site = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
                    seconds, _ = timed(upload, site, count, jpeg.getvalue())
                    memory = megabytes("VmHWM", server.pid)
                finally:
                    server.terminate()
        what = f"Upload of {count:,} files, {count * jpeg.tell() / 1e9:.1f} GB"
        yield Figure(what, f"{seconds:.0f} s, server at most {memory:.0f} MB", "< 400 MB", memory < 400)
