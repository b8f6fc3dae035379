"""Kills, and a full disk."""

import errno
import hashlib
import os
import signal

import numpy as np
import pytest
from sqlalchemy import event

import dmmd_dash as dmmd
from dmmd_dash.analysis.result_format import dump_result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors import looking
from dmmd_dash.jobs.process import run
from dmmd_dash.services import comparisons
from dmmd_dash.services.running import perform
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import upkeep
from tests.helpers import (
    as_stored,
    children,
    disc,
    has_reader,
    upload_files,
    wait_for,
    work_off,
    worker,
)


class Killed(BaseException):
    pass


def undisturbed(decades):
    return as_stored(dmmd.compare(decades, encoder="pixels", cache=False).to_dict())


def mend(pipe, decades):
    pipe.unlink()
    pipe.write_bytes(
        next(c for file in decades.glob("*/*") if hashlib.sha256(c := file.read_bytes()).hexdigest() == pipe.name)
    )


@pytest.mark.parametrize("victim", ["worker", "job"])
def test_after_kill_9_a_job_goes_on_to_the_same_result(store, stuck, decades, victim):
    job, pipe = stuck
    with worker(store) as first:
        writer = wait_for(lambda: has_reader(pipe))
        mend(pipe, decades)
        os.kill(first.pid if victim == "worker" else children(first)[0], signal.SIGKILL)
        with worker(store):
            wait_for(lambda: not store.jobs.get(job.id).active)
    os.close(writer)
    assert (store.jobs.get(job.id).state, store.jobs.get(job.id).attempt) == ("done", 2)
    assert dump_result(store.results.load(job.comparison_id)) == undisturbed(decades)


@pytest.mark.only_on("sqlite")
def test_a_job_that_keeps_dying_is_given_up(store, waiting):
    with worker(store) as process:
        for attempt in (1, 2, 3):
            wait_for(lambda attempt=attempt: store.jobs.get(waiting.id).attempt == attempt)
            os.kill(wait_for(lambda: children(process))[0], signal.SIGKILL)
        assert "killed three times" in wait_for(lambda: store.jobs.get(waiting.id).error)


def test_a_job_cut_off_in_each_stage_in_turn_embeds_little_twice_and_finishes_once(
    store, waiting, decades, monkeypatch
):
    expected, embedded, look, seen = undisturbed(decades), [], looking._look, set()
    monkeypatch.setattr(looking, "_look", lambda *given: embedded.extend(given[-1].pictures) or look(*given))

    def die_in_a_new_stage(stage, done, total):
        if stage not in seen and (stage != "Looking at the images" or done > 90):
            seen.add(stage)
            raise Killed

    attempts = []
    while True:
        attempts.append(job := store.jobs.claim(waiting.id))
        try:
            perform(store, job, die_in_a_new_stage)
            break
        except Killed:
            store.jobs.release(job)
    store.jobs.finish(job)
    store.jobs.finish(attempts[0], "an old attempt wakes up")
    assert (len(attempts) > 8, store.jobs.get(job.id).state) == (True, "done")
    assert len(embedded) <= 126 + 64
    assert dump_result(store.results.load(job.comparison_id)) == expected


def test_a_short_job_passes_long_ones(store, finished):
    store.jobs.cancel(store.jobs.latest(finished, "map").id)
    picture = disc(np.random.default_rng(0), "black")
    (dataset,) = upload_files(store, {f"slow/{i}.png": picture for i in range(comparisons._MANY_FILES + 1)})
    (digest,) = store.datasets.samples(dataset.id, 1)
    (pipe := store.folder / "files" / digest[:2] / digest).unlink()
    os.mkfifo(pipe)
    long = [Workspace(store).comparisons.start([dataset], Settings(encoder="pixels")) for _ in range(3)]
    short = Workspace(store).comparisons.resize(finished, 2)
    with worker(store):
        wait_for(lambda: store.jobs.finished(short))
        assert [store.jobs.latest(each, "compare").state for each in long] == ["running", "queued", "queued"]


@pytest.mark.parametrize("foreseen", [True, False])
def test_on_a_full_disk_a_job_fails_with_its_reason_and_can_be_retried(store, waiting, decades, monkeypatch, foreseen):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(*(("dmmd_dash.store.files._LEAST_ROOM", 10**18) if foreseen else (os, "fsync", full)))
        run(store, store.jobs.claim(waiting.id), perform)
    assert "the disk is full" in store.jobs.get(waiting.id).error
    assert not list(store.folder.rglob("*.part"))
    Workspace(store).comparisons.retry(waiting.comparison_id)
    work_off(store)
    assert dump_result(store.results.load(waiting.comparison_id)) == undisturbed(decades)


@pytest.mark.only_on("sqlite")
def test_a_full_catalogue_gives_up_its_reserve_to_record_the_failure(store, waiting):
    upkeep.keep_reserve(store)

    @event.listens_for(store.catalogue.engine, "checkout")
    def limit(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {1 if (store.folder / 'reserve').exists() else 10**6}")

    run(store, store.jobs.claim(waiting.id), perform)
    assert "the disk is full" in store.jobs.get(waiting.id).error
    assert not (store.folder / "reserve").exists()
