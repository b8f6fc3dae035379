import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.result_format import dump_result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.progress import silent
from dmmd_dash.services.running import perform
from dmmd_dash.services.workspace import Workspace
from tests.helpers import as_stored, has_reader, upload, wait_for, work_off, worker


def test_a_worker_finds_what_python_finds(store, waiting, decades):
    with worker(store):
        wait_for(lambda: store.jobs.get(waiting.id).state == "done")
    assert dump_result(store.results.load(waiting.comparison_id)) == as_stored(
        dmmd.compare(decades, encoder="pixels").to_dict()
    )


def test_only_one_of_many_gets_a_job(store, waiting):
    with ThreadPoolExecutor(8) as pool:
        assert sum(job is not None for job in pool.map(store.jobs.claim, [waiting.id] * 8)) == 1


def test_a_silent_job_is_tried_three_times_and_old_attempts_lose_their_say(store, waiting):
    first = store.jobs.claim(waiting.id)
    assert store.jobs.recover(silence=60) == []
    for _ in range(2):
        assert store.jobs.recover(silence=-1) == [waiting.id]
        store.jobs.claim(waiting.id)
    store.jobs.finish(first)
    assert store.jobs.get(waiting.id).state == "running"
    assert store.jobs.recover(silence=-1) == []
    assert store.jobs.get(waiting.id).state == "failed"


@pytest.mark.parametrize(("ending", "state"), [("cancel", "cancelled"), ("terminate", "queued"), ("kill", "running")])
def test_a_jobs_process_ends_with_a_cancel_or_with_its_worker(store, stuck, ending, state):
    job, pipe = stuck
    with worker(store) as process:
        writer = wait_for(lambda: has_reader(pipe))
        store.jobs.cancel(job.id) if ending == "cancel" else getattr(process, ending)()
        wait_for(lambda: (probe := has_reader(pipe)) is None or os.close(probe))
        os.close(writer)
    assert store.jobs.get(job.id).state == state


@pytest.mark.only_on("sqlite")
def test_a_failure_gives_its_reason_and_can_be_retried(store, decades, tmp_path, monkeypatch):
    id_ = Workspace(store).comparisons.start(upload(store, decades), Settings())
    monkeypatch.setenv("DMMD_WEIGHTS_DIR", str(tmp_path))
    work_off(store)
    assert "pixels encoder" in store.jobs.latest(id_, "compare").error
    monkeypatch.delenv("DMMD_WEIGHTS_DIR")
    Workspace(store).comparisons.retry(id_)
    work_off(store)
    assert store.jobs.latest(id_, "compare").state == "done"


@pytest.mark.only_on("sqlite")
@pytest.mark.thorough
def test_in_the_emoji_example_flags_peak_in_2015_and_professions_in_2016(store):
    id_ = Workspace(store).comparisons.start_example("emoji")
    work_off(store)
    result, items = store.results.load(id_), store.results.analysis(id_).items
    paths = [path for dataset in items.datasets for path in dataset.paths()]

    def peak(*words):
        nearest = items.nearest[[any(word in path for word in words) for path in paths]]
        return result.names[result.weights[:, np.bincount(nearest).argmax()].argmax()]

    assert (result.findings[0].kind, result.findings[0].more_in) == ("group", "2015")  # Flags are not “blocky”.
    assert peak("_flag-") == "2015"
    assert peak("_male-", "_female-") == "2016"


def test_a_worker_that_handed_a_job_back_has_no_say_in_it(store, waiting):
    for _ in range(4):
        store.jobs.release(old := store.jobs.claim(waiting.id))
    store.jobs.claim(waiting.id)
    assert not store.jobs.beat(old)
    assert store.jobs.recover(silence=-1) == [waiting.id]


def test_a_job_that_many_request_at_once_is_made_once(store, finished):
    def request(_):
        return Workspace(store).tasks.request(finished, "importance", {"a": 0, "b": 1}).id

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(request, range(16)))) == 1


@pytest.mark.only_on("sqlite")
def test_the_first_example_finds_what_was_planted_with_no_download(store, tmp_path, monkeypatch):
    monkeypatch.setenv("DMMD_WEIGHTS_DIR", str(tmp_path))
    id_ = Workspace(store).comparisons.start_example("stickers")
    perform(store, job := store.jobs.claim(store.jobs.latest(id_, "compare").id), silent)
    store.jobs.finish(job)
    found = {own.kind: own for own in reversed(dmmd.open(id_).findings)}
    assert {kind: own.counts["live"] for kind, own in found.items()} == pytest.approx(
        {"group": 45, "quality": 30, "leak": 12}, abs=5
    )
    assert found["quality"].title == "Blurry images, new in live"
