"""What the benchmarks of a running deployment share: processes, and a browser's requests."""

import io
import json
import os
import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from urllib.request import Request, urlopen

from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart

from benchmarks.data import real


def start(folder, *arguments, **environment):
    command = [sys.executable, "-m", "dmmd_dash", *arguments, "--data-dir", str(folder)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=os.environ | environment
    )


def site_of(server):
    return re.search(r"http://[\d.:]+", server.stdout.readline())[0]


@contextmanager
def started(folder, *arguments, **environment):
    with start(folder, *arguments, **environment) as process:
        try:
            yield process
        finally:
            process.terminate()


def post(url, body=b"", **headers):
    with urlopen(Request(url, body, headers), timeout=300) as response:
        return json.load(response)


def send(address, files):
    """One batch of an upload: contents by path."""
    form = MultiDict(("files", FileStorage(io.BytesIO(content), "file")) for content in files.values())
    form["paths"] = json.dumps(list(files))
    boundary, body = encode_multipart(form)
    post(f"{address}/files", body, **{"Content-Type": f'multipart/form-data; boundary="{boundary}"'})


def draw(site, output, path, query, *more):
    """The answer of the callback that fills `output`, or an error if it only apologised."""
    outputs = [{"id": id_, "property": name} for id_, name in [(output, "children"), *more]]
    names = "...".join(f"{each['id']}.{each['property']}" for each in outputs)
    inputs = [
        {"id": "query", "property": "data", "value": query},
        *[{"id": "home-clock", "property": "n_intervals"}] * bool(more),
    ]
    state = [{"id": "path", "property": "data", "value": path}] if path else []
    body = {
        "output": f"..{names}.." if more else names,
        "outputs": outputs if more else outputs[0],
        "inputs": inputs,
        "state": state,
    }
    answer = post(f"{site}/_dash-update-component", json.dumps(body).encode(), **{"Content-Type": "application/json"})
    return answer["response"][output]


def cifar_files():
    with zipfile.ZipFile(real("cifar10/test.zip")) as archive:
        return [archive.read(name) for name in archive.namelist() if name.endswith(".jpg")]
