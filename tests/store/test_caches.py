import os
import time
from collections import Counter

import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.store import schema, upkeep
from tests.helpers import clusters


def test_the_least_recently_used_vectors_are_dropped_first(store, monkeypatch):
    now = time.time()
    for days_ago, name in ((9, "used"), (8, "old"), (0, "new")):
        monkeypatch.setattr(time, "time", lambda days_ago=days_ago: now - days_ago * 86_400)
        store.cache.keep_vectors("e", {f"{name}{i}": np.zeros(1000) for i in range(10)})
    assert len(store.cache.vectors("e", [f"used{i}" for i in range(10)])) == 10
    store.cache.prune(10**6)
    assert len(store.catalogue.rows(schema.vectors.select())) == 30
    store.cache.prune(100_000)
    kept = Counter(row.digest[:-1] for row in store.catalogue.rows(schema.vectors.select()))
    assert kept == {"used": 10, "new": 10, "old": 3}  # 23 rows of 4 kB and their keys fit.


def test_of_equally_old_vectors_only_the_surplus_is_dropped(database, store):
    store.cache.keep_vectors("e", {f"image{i}": np.zeros(1000) for i in range(100)})
    store.catalogue.change(schema.vectors.update().values(used=0))
    store.cache.prune(380_000)
    assert 80 < len(store.catalogue.rows(schema.vectors.select())) < 95


def test_thumbnails_are_pruned_and_drawn_again_and_nothing_else_goes(store, finished, monkeypatch):
    pictures = store.results.analysis(finished).items.datasets[0].pictures()
    before = [store.files.thumbnail(picture, "small") for picture in pictures]
    (weights := store.folder / "cache" / "weights").write_bytes(b"an encoder")
    (large := store.folder / "cache" / "thumbnails" / "large.webp").write_bytes(bytes(500_000))
    os.utime(large, (0, 0))
    monkeypatch.setenv("DMMD_CACHE_MB", "1")
    upkeep.prune_caches(store)
    assert (large.exists(), len(list(store.folder.glob("cache/thumbnails/*/*"))) >= len(set(pictures))) == (False, True)
    monkeypatch.setenv("DMMD_CACHE_MB", "0")
    upkeep.prune_caches(store)
    assert not [*store.folder.glob("cache/thumbnails/*/*"), *store.catalogue.rows(schema.outcomes.select())]
    assert weights.exists()
    assert [store.files.thumbnail(picture, "small") for picture in pictures] == before


def test_python_prunes_its_own_cache(store, decades, monkeypatch):
    monkeypatch.setenv("DMMD_CACHE_MB", "1")
    dmmd.compare(decades, encoder="pixels")
    assert 0 < sum(len(row.vector) for row in store.catalogue.rows(schema.vectors.select())) <= 500_000


@pytest.mark.parametrize("change", [{}, {"eps2": 0.05}, {"seed": 1}, {"alpha": 0.2}, {"algorithm": "dmmd"}], ids=str)
def test_what_is_remembered_equals_what_is_computed_and_serves_no_other_run(tmp_path, change):
    datasets = {name: rows[:40] for name, rows in clusters(0).items()}
    dmmd.compare(datasets, data_dir=tmp_path)
    for own in (datasets, datasets | {"set1": datasets["set1"] + 0.5}):
        cached, plain = (dmmd.compare(own, data_dir=tmp_path, cache=cache, **change) for cache in (True, False))
        assert cached.to_dict() == plain.to_dict()
