"""S3, against moto's server on loopback."""

import sys
import threading

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.data.sources import Source
from dmmd_dash.services.workspace import Workspace
from tests.helpers import disc, work_off

QUICKLY = {"encoder": "pixels", "exemplars": 3, "criticisms": 0}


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
