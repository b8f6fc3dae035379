import errno
import io
import json
import os
import re
from urllib.request import Request, urlopen

import numpy as np
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart

from dmmd_dash.services.workspace import Workspace
from tests.helpers import disc, running


def batch(numbers):
    form = MultiDict(("files", FileStorage(io.BytesIO(disc(np.random.default_rng(i), "red")), "file")) for i in numbers)
    form["paths"] = json.dumps([f"photos/{i}.png" for i in numbers])
    boundary, body = encode_multipart(form)
    return body, {"Content-Type": f'multipart/form-data; boundary="{boundary}"'}


def test_an_upload_goes_on_after_the_server_is_killed(store):
    for numbers, expected in ((range(5), 0), (range(5, 8), 5)):
        with running("-m", "dmmd_dash", "serve", "--port", 0, "--no-worker") as server:
            site = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            upload = json.load(urlopen(f"{site}/uploads?fingerprint=same", b""))
            assert len(upload["received"]) == expected
            urlopen(Request(f"{site}/uploads/{upload['id']}/files", *batch(numbers))).close()
            server.kill()
    (dataset,) = store.datasets.get(Workspace(store).imports.finish(upload["id"]))
    assert len([store.files.read(digest) for digest in store.datasets.samples(dataset.id, 99)]) == 8


def test_a_full_disk_refuses_the_batch_keeps_the_rest_and_still_shows_pictures(owner, store, finished, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def send(numbers):
        body, headers = batch(numbers)
        return owner.post(f"/uploads/{upload}/files", data=body, headers=headers)

    upload = owner.post("/uploads").json["id"]
    send(range(3))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        refused = send(range(3, 6))
        digest = store.results.load(finished).exemplars[0].digest
        assert owner.get(f"/c/{finished}/images/{digest}/large.webp").mimetype == "image/webp"
    assert (refused.status_code, "disk is full" in refused.json["error"], len(store.uploads.received(upload))) == (
        507,
        True,
        3,
    )
    assert send(range(3, 6)).status_code == 200
