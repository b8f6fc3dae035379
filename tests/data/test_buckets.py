"""S3, against moto's server on loopback."""

import logging
import sys
import threading
import uuid

import boto3
import fsspec
import numpy as np
import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

import dmmd_dash as dmmd
from dmmd_dash.data import downloads
from dmmd_dash.data.sources import Source
from dmmd_dash.services.workspace import Workspace
from tests.helpers import disc, work_off

QUICKLY = {"encoder": "pixels", "exemplars": 3, "criticisms": 0}


class Bucket:
    """A bucket of red and blue discs, and a record of what was downloaded."""

    def __init__(self):
        self.name, self.downloaded, self.breaking, self.meeting = uuid.uuid4().hex, [], {}, None
        self.url, self._moto = f"s3://{self.name}", DomainDispatcherApplication(create_backend_app)

    def __call__(self, environ, start_response):
        key = environ["PATH_INFO"].removeprefix(f"/{self.name}").lstrip("/")
        if environ["REQUEST_METHOD"] == "GET" and key:
            self.downloaded.append(key)
            if self.meeting and len(self.downloaded) <= self.meeting.parties:
                self.meeting.wait(20)
            if self.breaking.get(key):
                self.breaking[key] -= 1
                start_response("400 Bad Request", [])  # A status that the libraries do not retry themselves.
                return [b""]
        return self._moto(environ, start_response)

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)


@pytest.fixture
def bucket(monkeypatch):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, made := Bucket(), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    variables = {"ENDPOINT_URL": f"http://127.0.0.1:{server.port}", "EC2_METADATA_DISABLED": "true"}
    for name, value in (
        variables | {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "DEFAULT_REGION": "us-east-1"}
    ).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(downloads, "_PAUSES", (0, 0))
    fsspec.get_filesystem_class("s3").clear_instance_cache()
    made.client, rng = boto3.Session().client("s3"), np.random.default_rng(0)
    made.client.create_bucket(Bucket=made.name)
    for colour, i in ((colour, i) for colour in ("red", "blue") for i in range(9)):
        made.put(f"photos/{colour}/{i}.png", disc(rng, colour))
    yield made
    server.shutdown()


def sizes(comparison):
    return {dataset.name: dataset.size for dataset in comparison.result.datasets}


def test_reads_are_concurrent_and_a_second_run_downloads_only_what_changed(bucket):
    bucket.meeting = threading.Barrier(8)
    assert dmmd.compare(f"{bucket.url}/photos", **QUICKLY).drifted()
    assert (len(bucket.downloaded), bucket.meeting.broken) == (18, False)
    for key in (changed := ["photos/red/0.png", "photos/red/new.png"]):
        bucket.put(key, disc(np.random.default_rng(len(key)), "red"))
    again = dmmd.compare([f"{bucket.url}/photos/red", f"{bucket.url}/photos/blue/"], **QUICKLY)
    assert (sizes(again), sorted(bucket.downloaded[18:])) == ({"red": 10, "blue": 9}, changed)


def test_without_the_cache_nothing_is_kept(bucket, tmp_path):
    comparison = dmmd.compare(f"{bucket.url}/photos", cache=False, **QUICKLY)
    assert not (tmp_path / "data").exists()
    assert sizes(dmmd.open(comparison.save())) == {"blue": 9, "red": 9}


def test_a_failed_read_is_tried_again_and_never_passed_over(bucket):
    bucket.breaking = {"photos/red/3.png": 5}
    with pytest.raises(dmmd.InputError, match=r"red/3\.png could not be downloaded"):
        dmmd.compare(f"{bucket.url}/photos", **QUICKLY)
    assert sizes(dmmd.compare(f"{bucket.url}/photos", **QUICKLY)) == {"blue": 9, "red": 9}


def test_a_listing_of_several_pages_is_whole(bucket, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "4")
    assert bucket.client.list_objects_v2(Bucket=bucket.name, Prefix="photos/red/")["IsTruncated"]
    bucket.put("photos/red/", b"")
    assert len(Source(f"{bucket.url}/photos").files()) == 18


def test_manifests_name_objects(bucket, tmp_path):
    bucket.put("red.csv", "\n".join(f"photos/red/{i}.png" for i in range(9)).encode())
    (tmp_path / "blue.txt").write_text("\n".join(f"{bucket.url}/photos/blue/{i}.png" for i in range(9)))
    for _ in range(2):
        assert sizes(dmmd.compare([f"{bucket.url}/red.csv", tmp_path / "blue.txt"], **QUICKLY)) == {
            "red.csv": 9,
            "blue.txt": 9,
        }
    assert len(bucket.downloaded) == 19


def test_the_dashboard_imports_only_under_its_roots(bucket, store, monkeypatch, tmp_path):
    monkeypatch.setenv("DMMD_IMPORT_ROOTS", f"{tmp_path}:{bucket.url}/photos/")
    imports = Workspace(store).imports
    for path in ("", "/photos2", "/photos/../other", "/photos/%2e%2e/other", "/photos/a::file:///"):
        with pytest.raises(dmmd.InputError, match="no such folder or file under"):
            imports.start(None, path=bucket.url + path)
    for _ in range(2):
        job = imports.start(None, path=f"{bucket.url}/photos")
        work_off(store)
        assert [(own.name, own.size) for own in store.datasets.get(imports.datasets_of(job))] == [
            ("blue", 9),
            ("red", 9),
        ]
    assert len(bucket.downloaded) == 18


def test_an_absent_prefix_and_a_missing_extra_are_named(bucket, monkeypatch):
    with pytest.raises(dmmd.InputError, match=r"There is no folder s3://.*/absent"):
        dmmd.compare(f"{bucket.url}/absent")
    monkeypatch.setitem(sys.modules, "gcsfs", None)
    with pytest.raises(dmmd.InputError, match=r"pip install 'dmmd-dash\[gcs\]'"):
        dmmd.compare("gs://bucket/photos")
