"""A real Dask scheduler and real workers, on loopback."""

import gc
import logging
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from contextlib import ExitStack, nullcontext
from functools import partial
from itertools import product
from pathlib import Path

import fsspec
import numpy as np
import pyarrow as pa
import pytest
from distributed import Client
from pyarrow import feather, parquet

import dmmd_dash as dmmd
from dmmd_dash import cluster
from dmmd_dash.analysis.result_format import dump_result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors import looking
from dmmd_dash.cli import main
from dmmd_dash.data import archives, inspection, scratch
from dmmd_dash.data.files import File, Spool
from dmmd_dash.data.inspection import inspected
from dmmd_dash.errors import ClusterError, InputError
from dmmd_dash.examples import EXAMPLES
from dmmd_dash.locations import DOWNLOADS
from dmmd_dash.progress import silent
from dmmd_dash.services import computing, library
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.stats import neighbours
from dmmd_dash.stats.kernels import means
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.store import schema
from tests.helpers import (
    ROOT,
    as_stored,
    dask_scheduler,
    dask_worker,
    disc,
    encoded,
    has_reader,
    scene,
    stamped,
    upload,
    upload_files,
    wait_for,
    worker,
    write_discs,
    write_leaky,
    write_scenes,
)

QUICKLY = {"encoder": "pixels", "exemplars": 3, "criticisms": 0}


@pytest.fixture(scope="module")
def address():
    with dask_scheduler() as (_, address), dask_worker(address), dask_worker(address):
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
        yield address


@pytest.fixture
def many(tmp_path):
    return [write_discs(tmp_path / name, {"red": 200, "blue": 100 * seed}, seed) for seed, name in enumerate("ab")]


@pytest.fixture
def when_looking(monkeypatch):
    """Takes what to do once, when the first images have been looked at."""
    monkeypatch.setattr(inspection, "_PARCEL", 16)

    def arrange(act):
        def report(stage, done, total):
            if stage == "Looking at the images" and done >= 64 and acts:
                acts.pop()()

        acts = [act]
        monkeypatch.setattr(library, "progress_bar", lambda _: nullcontext(report))
        return acts

    return arrange


@pytest.fixture
def spooled(monkeypatch):
    """The names of the archives' members whose content the client got."""
    names, keep = [], Spool.keep

    def noting(spool, member):
        if (kept := keep(spool, member)) is not member:
            names.append(member.name)
        return kept

    monkeypatch.setattr(Spool, "keep", noting)
    return names


def count_vectors(store):
    return len(store.catalogue.rows(schema.vectors.select().where(schema.vectors.c.encoding.startswith("pixels"))))


@pytest.mark.parametrize("encoder", ["pixels", "resnet18"])
def test_the_result_equals_the_local_one(address, tmp_path, encoder):
    write_leaky(parent := tmp_path / "leaky")
    (next(parent.iterdir()) / "broken.png").write_bytes(b"\x89PNG")
    local = dmmd.compare(parent, encoder=encoder, cache=False).to_dict()
    assert {"leak"} <= {finding["kind"] for finding in local["findings"]}
    assert dmmd.compare(parent, encoder=encoder, cache=False, scheduler=address).to_dict() == local


@pytest.mark.parametrize("kind", ["folders", "paths", "boxes", "dates"])
def test_images_do_not_pass_through_the_client(address, many, tmp_path, monkeypatch, kind):
    paths = {folder.name: sorted(folder.iterdir()) for folder in many}
    rows = [f"{name}/{path.name},4,4,44,44" for name, own in paths.items() for path in own]
    (boxes := tmp_path / "boxes.csv").write_text("\n".join(["file,xmin,ymin,xmax,ymax", *rows]))
    options = {"boxes": {"boxes": True, "metadata": boxes}, "dates": {"group_by": "date:year"}}.get(kind, {})
    given = paths if kind == "paths" else {"1990": many[0], "1991": many[1]}
    if kind == "dates":
        given = [folder.rename(tmp_path / name) for name, folder in given.items()]
    read, head = [], File.head
    monkeypatch.setattr(File, "head", lambda file, size: read.append(file.path) or head(file, size))
    monkeypatch.setenv("DMMD_SCHEDULER", address)
    assert [own["size"] for own in dmmd.compare(given, **QUICKLY, **options).to_dict()["datasets"]] == [200, 300]
    assert {*read} <= {boxes.name}


@pytest.mark.thorough
def test_workers_fetch_a_buckets_images_themselves(bucket, tmp_path, monkeypatch):
    expected = dmmd.compare(f"{bucket.url}/photos", **QUICKLY, cache=False).to_dict()
    monkeypatch.setattr(File, "head", None)
    with dask_scheduler() as (_, address), dask_worker(address):
        assert dmmd.compare(f"{bucket.url}/photos", **QUICKLY, scheduler=address).to_dict() == expected
    assert not (tmp_path / "data" / DOWNLOADS).exists()


@pytest.mark.thorough
def test_workers_fetch_each_image_once_and_look_only_at_what_the_cache_lacks(bucket, monkeypatch):
    def put(seed, count):
        for i in range(count):
            bucket.put(f"scenes/{seed}/{i}.png", encoded(scene(np.random.default_rng([seed, i]))))

    looked_at, keep = [], looking._keep
    monkeypatch.setattr(looking, "_keep", lambda *given: (looked_at.extend(given[0]), keep(*given)))
    with dask_scheduler() as (_, address), dask_worker(address), dask_worker(address):
        for counts, new in [((40, 30), 70), ((40, 35), 5)]:
            for seed, count in enumerate(counts):
                put(seed, count)
            bucket.downloaded.clear()
            looked_at.clear()
            dmmd.compare(f"{bucket.url}/scenes", **QUICKLY, scheduler=address)
            assert len(bucket.downloaded) == len({*bucket.downloaded}) == sum(counts)
            assert sum(seen.count for seen in looked_at) == new


def test_workers_search_for_a_watermark(address, tmp_path, monkeypatch):
    write_scenes(tmp_path / "pets" / "cat", 50, 0, change=stamped)
    write_scenes(tmp_path / "pets" / "dog", 50, 1)
    local = dmmd.compare({"pets": tmp_path / "pets"}, **QUICKLY, cache=False).to_dict()
    assert "mark" in [finding.get("by") for finding in local["findings"]]
    monkeypatch.setattr(File, "head", None)
    assert dmmd.compare({"pets": tmp_path / "pets"}, **QUICKLY, cache=False, scheduler=address).to_dict() == local


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
@pytest.mark.parametrize("is_in_a_folder", [False, True])
def test_workers_read_an_archive_themselves(address, decades, tmp_path, kind, is_in_a_folder, spooled):
    (next(decades.iterdir()) / "empty.png").touch()
    (next(decades.iterdir()) / "notes.md").write_text("No image.")
    (tmp_path / "packed").mkdir()
    archive = shutil.make_archive(str(tmp_path / "packed" / "all"), kind, decades)
    given = tmp_path / "packed" if is_in_a_folder else archive
    on_cluster, sent = dmmd.compare(given, **QUICKLY, cache=False, scheduler=address), sorted(spooled)
    assert on_cluster.to_dict() == dmmd.compare(given, **QUICKLY, cache=False).to_dict()
    assert sent == ["empty.png", "notes.md"]


def write_tables(folder, many):
    """Two shards for each dataset, whose names for the images clash; and a table whose bytes are no images."""
    for source, write in zip(many, (parquet.write_table, feather.write_feather), strict=True):
        (folder / source.name).mkdir(parents=True)
        paths, suffix = sorted(source.iterdir()), "parquet" if write is parquet.write_table else "arrow"
        for shard, own in enumerate((paths[::2], paths[1::2])):
            images = [{"bytes": path.read_bytes(), "path": f"{i % 70}.png"} for i, path in enumerate(own)]
            cells = {"image": [*images, None], "label": [path.name[:3] for path in own] + ["red"]}
            write(pa.table(cells), folder / source.name / f"part-0000{shard}-of-00002.{suffix}")
    parquet.write_table(pa.table({"file": ["0.png"], "key": [b"\1\2"], "site": ["north"]}), folder / "a/keys.parquet")
    return folder


def test_workers_unpack_tables_into_a_scratch_folder_that_lasts_as_long_as_the_comparison(
    address, many, tmp_path, spooled, monkeypatch
):
    given, folder = write_tables(tmp_path / "tables", many), tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("DMMD_SCRATCH", folder.as_uri())
    comparison = dmmd.compare(given, **QUICKLY, cache=False, scheduler=address)
    assert not [name for name in spooled if name.endswith(".png")]
    local = dmmd.compare(given, **QUICKLY, cache=False)
    assert (comparison.to_dict(), comparison.items()) == (local.to_dict(), local.items())
    gc.collect()
    assert len(list(folder.glob("*/*"))) == 4 + 1  # One says that it is in use.
    assert dmmd.open(comparison.save()).result.names == ["a", "b"]
    del comparison
    gc.collect()
    assert not list(folder.iterdir())


def test_workers_unpack_the_archives_within_an_archive(address, many, tmp_path, spooled):
    with tarfile.open(tmp_path / "all.tar", "w") as outer:
        for folder, kind in zip(many, ("tar", "gztar"), strict=True):
            outer.add(inner := shutil.make_archive(str(folder), kind, folder), Path(inner).name)
    found = dmmd.compare(tmp_path / "all.tar", **QUICKLY, cache=False, scheduler=address).to_dict()
    assert spooled == []
    assert found == dmmd.compare(tmp_path / "all.tar", **QUICKLY, cache=False).to_dict()


def test_a_compressed_tar_that_is_named_like_a_plain_one_is_left_to_the_workers_too(address, many, tmp_path, spooled):
    archive = Path(shutil.make_archive(str(tmp_path / "all"), "gztar", many[0])).rename(tmp_path / "all.tar")
    assert dmmd.compare(archive, **QUICKLY, scheduler=address).result.datasets[0].size == 200
    assert spooled == []


def test_an_import_leaves_nothing_in_the_scratch_folder_for_a_kill_to_strand(address, store, many, monkeypatch):
    monkeypatch.setattr(scratch, "Scratch", None)
    content = Path(shutil.make_archive(str(many[0]), "gztar", many[0])).read_bytes()
    with cluster.using(address):
        assert [store.datasets.load(own, "a").size for own in upload_files(store, {"up/a.tgz": content})] == [200]


def test_a_worker_that_finishes_after_the_client_has_left_takes_its_copy_away():
    made = scratch.Scratch("memory://late")
    _, (store, folder) = made.__reduce__()
    del made
    with scratch.Scratch._found(store, folder).writing("copy") as append:
        append(b"An image.")
    assert store.find("memory://late") == []


@pytest.mark.thorough
def test_a_denied_image_and_a_passing_fault_give_the_local_result(bucket, many, tmp_path):
    """The client samples the images' sizes itself, and a stray image changes which folders are labels."""
    rng, place = np.random.default_rng(0), f"{bucket.url}/nested"
    for name, colour, i in product("ab", ("red", "blue"), range(8)):
        bucket.put(f"nested/{name}/2020/{colour}/{i}.png", disc(rng, colour))
    bucket.put("nested/a/cover.png", disc(rng, "black"))
    for path in write_tables(tmp_path / "tables", many).glob("a/part*"):
        bucket.put(path.name, path.read_bytes())
    bucket.denied, tables = {"nested/a/cover.png"}, [f"{bucket.url}/part-0000{i}-of-00002.parquet" for i in range(2)]
    expected = [dmmd.compare(place, cache=False).to_dict(), dmmd.compare(tables, **QUICKLY, cache=False).to_dict()]
    with dask_scheduler() as (_, address), dask_worker(address), Client(address, set_as_default=False) as client:
        client.wait_for_workers(1, timeout=90)
        bucket.breaking = {"nested/b/2020/red/3.png": 1}
        assert dmmd.compare(place, cache=False, scheduler=address).to_dict() == expected[0]
        for faults in (1, 2):
            bucket.breaking = {"part-00000-of-00002.parquet": faults}
            assert dmmd.compare(tables, **QUICKLY, cache=False, scheduler=address).to_dict() == expected[1]


def test_a_listed_path_that_is_not_there_is_skipped(address, many):
    given = {"a": [*many[0].iterdir(), many[0] / "old" / "gone.png"]}
    (found,) = dmmd.compare(given, **QUICKLY, scheduler=address).to_dict()["datasets"]
    assert found["skipped"] == [{"path": "old/gone.png", "reason": "there is no such file"}]


def test_results_that_arrive_just_as_a_wait_ends_are_not_lost(address, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 0.001)
    with cluster.using(address):
        assert list(map(len, cluster.on_workers(bytes, [1_000_000] * 60))) == [1_000_000] * 60


def loaded_once_there_is(file):
    wait_for(file.exists)
    return file.name, file.name


def test_a_task_that_is_slow_to_load_holds_back_no_other(address, tmp_path):
    files = [tmp_path / name for name in ("slow", "quick", "quick", "quick")]
    files[1].touch()
    with cluster.using(address):
        results = cluster.in_two_steps(loaded_once_there_is, files, lambda _: [str.upper])
        assert next(results) == "QUICK"
        files[0].touch()
        assert sorted(results) == ["QUICK", "QUICK", "SLOW"]


def test_a_map_that_is_left_unfinished_leaves_no_task(address):
    with cluster.using(address):
        unfinished = cluster.on_workers(bytes, range(60))
        next(unfinished)
    with Client(address, set_as_default=False) as client:
        wait_for(lambda: not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))
    assert unfinished.gi_suspended


def test_with_no_folder_to_share_the_client_unpacks_and_says_so(address, many, tmp_path, monkeypatch, caplog):
    given = write_tables(tmp_path / "tables", many)
    with cluster.using(address):
        assert not cluster.holds_on_every_worker(partial(os.access, tmp_path / "absent", os.W_OK))
    monkeypatch.setattr(cluster, "holds_on_every_worker", lambda _: False)
    found = dmmd.compare(given, **QUICKLY, cache=False, scheduler=address).to_dict()
    assert found == dmmd.compare(given, **QUICKLY, cache=False).to_dict()
    assert caplog.text.count("pass through this machine. Set DMMD_SCRATCH") == 1


def test_a_scratch_folder_that_cannot_be_used_is_not_taken_for_a_damaged_file(address, many, tmp_path, monkeypatch):
    archive = shutil.make_archive(str(tmp_path / "all"), "gztar", many[0])
    monkeypatch.setenv("DMMD_SCRATCH", str(tmp_path / "absent"))
    with pytest.raises(ClusterError, match=r"absent cannot be used: .* Set DMMD_SCRATCH"):
        dmmd.compare(archive, **QUICKLY, scheduler=address)
    monkeypatch.setenv("DMMD_SCRATCH", "memory://unshared")
    with pytest.raises(ClusterError, match=r"scratch folder .*unshared.* cannot be used"):
        dmmd.compare(archive, **QUICKLY, scheduler=address)


@pytest.mark.thorough
def test_a_bucket_serves_as_source_of_tables_and_as_scratch_folder(bucket, many, tmp_path, spooled, monkeypatch):
    s3, given = fsspec.filesystem("s3"), write_tables(tmp_path / "tables", many)
    shutil.make_archive(str(given / "c"), "gztar", many[0])
    for path in given.rglob("*.*"):
        bucket.put(f"tables/{path.relative_to(given)}", path.read_bytes())
    monkeypatch.setenv("DMMD_SCRATCH", f"{bucket.url}/scratch")
    with dask_scheduler() as (_, address), dask_worker(address):
        comparison = dmmd.compare(f"{bucket.url}/tables", **QUICKLY, scheduler=address)
    assert not [name for name in spooled if name.endswith(".png")]
    assert not (tmp_path / "data" / DOWNLOADS).exists()
    assert comparison.to_dict() == dmmd.compare(f"{bucket.url}/tables", **QUICKLY, cache=False).to_dict()
    assert len(s3.find(f"{bucket.url}/scratch")) == 5 + 1
    del comparison
    gc.collect()
    assert s3.find(f"{bucket.url}/scratch") == []


def test_odd_and_damaged_archives_give_the_local_result(address, many, tmp_path):
    first, second = (sorted(path for path in folder.rglob("*") if path.is_file()) for folder in many)
    for name in "ab":
        (tmp_path / "odd" / name).mkdir(parents=True)
    with tarfile.open(tmp_path / "odd/a/00000.tar", "w") as archive:
        os.link(first[0], twin := tmp_path / "twin.png")
        for path in [*first, twin]:
            archive.add(path, path.name)
    (tmp_path / "odd/a/00001.tar").write_bytes((tmp_path / "odd/a/00000.tar").read_bytes()[:3000])
    for number, method in enumerate([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2]):
        (place := tmp_path / f"odd/b/0000{number}.zip").write_bytes(b"A program that unpacks it.")
        with zipfile.ZipFile(place, "a", method) as archive:
            for path in second[number::3]:
                with archive.open(f"é{path.name}", "w", force_zip64=True) as member:
                    member.write(path.read_bytes())
    expected = dmmd.compare(tmp_path / "odd", **QUICKLY, cache=False).to_dict()
    assert expected["datasets"][1]["size"] == 300
    assert dmmd.compare(tmp_path / "odd", **QUICKLY, cache=False, scheduler=address).to_dict() == expected


@pytest.mark.thorough
def test_workers_read_a_buckets_shards_themselves(bucket, many, tmp_path, spooled):
    for folder, kind in zip(many, ("tar", "zip"), strict=True):
        shard = shutil.make_archive(str(tmp_path / "00000"), kind, folder)
        fsspec.filesystem("s3").put_file(shard, f"{bucket.url}/shards/{folder.name}/00000.{kind}")
    with dask_scheduler() as (_, address), dask_worker(address):
        found = dmmd.compare(f"{bucket.url}/shards", **QUICKLY, scheduler=address).to_dict()
    assert (spooled, (tmp_path / "data" / DOWNLOADS).exists()) == ([], False)
    assert found == dmmd.compare(f"{bucket.url}/shards", **QUICKLY, cache=False).to_dict()


@pytest.mark.thorough
def test_a_denied_shard_is_skipped_but_one_that_fails_to_come_ends_the_run(bucket, many, tmp_path, monkeypatch):
    for folder, (number, kind) in product(many, enumerate(["tar", "gztar"])):
        shard = shutil.make_archive(str(tmp_path / "shard"), kind, folder)
        fsspec.filesystem("s3").put_file(shard, f"{bucket.url}/shards/{folder.name}/0000{number}.tar")
    bucket.denied, place, hand_back = {"shards/a/00000.tar"}, f"{bucket.url}/shards", archives._here

    def failing(archive):
        bucket.breaking = {"shards/a/00001.tar": 9}  # Compressed, so that with no scratch folder it is handed back.
        return hand_back(archive)

    local = dmmd.compare(place, **QUICKLY, cache=False).to_dict()
    assert [own["reason"] for own in local["datasets"][0]["skipped"]] == ["the bucket denies access to it"]
    with dask_scheduler() as (_, address), dask_worker(address):
        assert dmmd.compare(place, **QUICKLY, cache=False, scheduler=address).to_dict() == local
        monkeypatch.setattr(archives, "_here", failing)
        monkeypatch.setattr(cluster, "holds_on_every_worker", lambda _: False)
        with pytest.raises(InputError, match=r"^s3.* could not be downloaded"):
            dmmd.compare(place, **QUICKLY, cache=False, scheduler=address)


@pytest.mark.thorough
def test_a_denied_shard_does_not_make_a_damaged_one_seem_a_small_loss(bucket, many, tmp_path):
    for folder in many:
        shard = Path(shutil.make_archive(str(tmp_path / "shard"), "tar", folder)).read_bytes()
        bucket.put(f"shards/{folder.name}/00000.tar", shard)
    bucket.put("shards/a/00001.tar", 20 * shard)
    bucket.put("shards/a/00002.tar", shard[: len(shard) // 2 + 100])
    bucket.denied = {"shards/a/00001.tar"}
    with dask_scheduler() as (_, address), dask_worker(address):
        for scheduler in (None, address):
            with pytest.raises(InputError, match=r"00002\.tar is not a whole archive"):
                dmmd.compare(f"{bucket.url}/shards", **QUICKLY, cache=False, scheduler=scheduler)


def test_an_example_is_unpacked_without_the_workers(address, store, monkeypatch):
    monkeypatch.setattr(archives, "_listed", lambda *_: pytest.fail("It was sent."))
    example = EXAMPLES["stickers"]
    with cluster.using(address):
        inputs = computing._import_example(store, Workspace(store), example, silent)
    assert len(inputs) == len(example.datasets)


def test_kernel_means_and_neighbours_of_large_data_are_the_same(address, monkeypatch):
    rows, sent = np.random.default_rng(0).normal(size=(9000, 8)).astype(np.float32), []
    space = KernelSpace(dmmd.GaussianKernel([8.0]), [rows])

    def both():
        nearest = neighbours.about_nearest(rows, np.arange(0, 9000, 3), 4, np.random.default_rng(0))
        return means.mean_at(space, rows, space.place(rows[:50])), nearest

    expected, on_workers = both(), cluster.on_workers
    monkeypatch.setattr(cluster, "on_workers", lambda *given: sent.append(1) or on_workers(*given))
    with cluster.using(address):
        both()
        assert not sent
        monkeypatch.setattr(means, "_PAIRS_FOR_A_CLUSTER", 0)
        monkeypatch.setattr(neighbours, "_POINTS_FOR_A_CLUSTER", 0)
        np.testing.assert_equal(both(), expected)
    assert len(sent) == 3


@pytest.mark.thorough
def test_a_monitor_uses_it_too(address, many, monkeypatch):
    monkeypatch.setattr(looking, "decode", None)
    assert main(["monitor", "create", "m", str(many[0]), "--encoder", "pixels", "--scheduler", address]) == 0
    assert main(["monitor", "add", "m", str(many[1]), "--scheduler", address]) == 1


@pytest.mark.thorough
def test_a_dashboard_job_runs_there_and_a_cancelled_one_leaves_no_task(address, store, decades, tmp_path):
    workspace, expected = Workspace(store), as_stored(dmmd.compare(decades, **QUICKLY, cache=False).to_dict())
    done = workspace.comparisons.start(upload(store, decades), Settings(**QUICKLY))
    with worker(store, DMMD_SCHEDULER=address), Client(address, set_as_default=False) as client:
        wait_for(lambda: store.jobs.finished(done))
        assert dump_result(store.results.load(done)) == expected
        datasets = upload(store, write_discs(tmp_path / "later", {"black": 120}, 7))
        (digest,) = store.datasets.samples(datasets[0].id, 1)
        (pipe := store.folder / "files" / digest[:2] / digest).unlink()
        os.mkfifo(pipe)
        stuck = store.jobs.latest(workspace.comparisons.start(datasets, Settings(**QUICKLY)), "compare")
        writer = wait_for(lambda: has_reader(pipe))
        assert any(client.processing().values())
        store.jobs.cancel(stuck.id)
        wait_for(lambda: not any(client.processing().values()))
        os.close(writer)


@pytest.mark.thorough
def test_a_killed_worker_loses_nothing(many, when_looking):
    expected = dmmd.compare(many, **QUICKLY, cache=False).to_dict()
    with dask_scheduler() as (_, address), dask_worker(address) as first, ExitStack() as later:
        left = when_looking(lambda: (first.kill(), later.enter_context(dask_worker(address))))
        assert dmmd.compare(many, **QUICKLY, scheduler=address).to_dict() == expected
    assert not left


@pytest.mark.parametrize(("victim", "message"), [(0, "was lost"), (1, "has no workers")])
@pytest.mark.thorough
def test_a_lost_cluster_is_named_and_the_vectors_so_far_are_kept(
    many, when_looking, store, monkeypatch, caplog, victim, message
):
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    with dask_scheduler() as (scheduler, address), dask_worker(address) as only:
        when_looking(lambda: ((scheduler, only)[victim].kill(), monkeypatch.setenv("DMMD_WORKER_TIMEOUT", "2")))
        with pytest.raises(dmmd.InputError, match=f"{address} {message}"):
            dmmd.compare(many, **QUICKLY, scheduler=address)
    assert 64 <= count_vectors(store) < 500
    assert "CancelledError" not in caplog.text


def test_a_scheduler_that_is_not_there_is_named(many, monkeypatch, capsys):
    with dask_scheduler() as (_, address):
        monkeypatch.setenv("DMMD_WORKER_TIMEOUT", "2")
    assert main(["compare", *map(str, many), "--scheduler", address]) == 2
    assert f"{address} cannot be reached" in capsys.readouterr().err


def test_a_worker_that_is_unfit_says_why(many, tmp_path, monkeypatch):
    with dask_scheduler() as (_, address), dask_worker(address, DMMD_WEIGHTS_DIR=str(tmp_path)):
        with pytest.raises(ClusterError, match=r"worker at tcp://127.* There is no .*resnet18"):
            dmmd.compare(many, scheduler=address)
        unseen = File.on_disk("a.png", tmp_path / "unmounted" / "a.png", 9)
        with cluster.using(address), pytest.raises(ClusterError, match="must see the folder at this same path"):
            inspected({"a.png": unseen}, False, silent)
        monkeypatch.setattr(cluster, "_versions", lambda: {"dmmd-dash": "0.0"})
        with pytest.raises(ClusterError, match=r"has dmmd-dash .*, and this machine 0\.0"):
            dmmd.compare(many, scheduler=address)


def test_without_the_extra_the_error_says_what_to_install(many, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(dmmd.InputError, match=r"dmmd-dash\[cluster\]"):
        dmmd.compare(many, scheduler="tcp://127.0.0.1:1")


def test_without_a_scheduler_dask_is_not_imported(decades):
    code = "import sys, dmmd_dash as d; d.compare(sys.argv[1], encoder='pixels'); print('dask' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, decades], text=True, cwd=ROOT) == "False\n"
