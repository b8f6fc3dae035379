import os
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.words.vocabulary import built_in
from dmmd_dash.encoders import siglip
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from tests.helpers import new_database, upload, work_off, write_discs, write_labelled


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("DMMD_DATA_DIR", str(tmp_path / "data"))
    for name in (
        "DMMD_PASSWORD",
        "DMMD_PUBLIC_URL",
        "DMMD_WEIGHTS_DIR",
        "DMMD_IMPORT_ROOTS",
        "DMMD_DATABASE_URL",
        "DMMD_PROXIES",
        "DMMD_SCHEDULER",
    ):
        monkeypatch.delenv(name, raising=False)


def pytest_generate_tests(metafunc):
    """The tests of the store and of jobs run on both databases."""
    if "database" in metafunc.fixturenames and metafunc.definition.path.parent.name in ("store", "jobs"):
        chosen = metafunc.definition.get_closest_marker("only_on")
        metafunc.parametrize("database", chosen.args if chosen else ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def database(request, monkeypatch, own_environment):
    """Sets DMMD_DATABASE_URL to a new database, for the test and the processes that it starts."""
    if getattr(request, "param", "sqlite") == "sqlite":
        yield "sqlite"
        return
    if not os.environ.get("DMMD_TEST_DATABASE_URL"):
        pytest.skip("needs PostgreSQL: scripts/with_services.sh make test")
    with new_database() as url:
        monkeypatch.setenv("DMMD_DATABASE_URL", url)
        yield "postgresql"


@pytest.fixture
def store(tmp_path, database):
    opened = Store(tmp_path / "data")
    yield opened
    opened.catalogue.engine.dispose()


@pytest.fixture
def decades(tmp_path):
    """Red gives way to blue over three decades, and green is always there."""
    parent = tmp_path / "discs"
    for i, (red, blue) in enumerate([(30, 2), (16, 16), (2, 30)]):
        write_discs(parent / f"19{7 + i}0s", {"red": red, "green": 10, "blue": blue}, seed=i, prefix=f"19{7 + i}3_")
    return parent


_outcomes = {}


def compared(store, datasets):
    """Run a comparison of pixels. Its searches and tests are stored as ever, but computed once for all tests."""
    remembered = store.cache.remembered

    def once(key, compute):
        return remembered(key, lambda: _outcomes.get(key()) or _outcomes.setdefault(key(), compute()))

    id_ = Workspace(store).comparisons.start(datasets, Settings(encoder="pixels"))
    with patch.object(store.cache, "remembered", once):
        work_off(store)
    return id_


@pytest.fixture
def finished(store, decades):
    """The id of a finished comparison of `decades`."""
    return compared(store, upload(store, decades))


@pytest.fixture
def shop(tmp_path):
    return write_labelled(tmp_path / "shop")


@pytest.fixture
def labelled(store, shop):
    """The id of a finished comparison of `shop`: train, then live."""
    return compared(store, upload(store, shop)[::-1])


@pytest.fixture
def fruity(monkeypatch):
    """In place of SigLIP: red discs are strawberries, green ones limes and blue ones plums. Lists what it was shown."""
    vocabulary, seen = built_in(), []
    vectors = {word.text: vector for word, vector in zip(vocabulary.words, vocabulary.vectors, strict=True)}
    fruits = np.array([vectors[text] for text in ("strawberries", "limes", "plums")])

    def look(pixels):
        seen.extend(pixels)
        noise = [np.random.default_rng(int(own.sum())).normal(0, 0.02, 768) for own in pixels]
        return np.float32(fruits[pixels.mean(axis=(1, 2)).argmax(axis=1)] + noise)

    def read(texts):
        seen.extend(texts)
        phrases = (text.removeprefix("a picture of ").rstrip(".") for text in texts)
        return np.array(
            [
                vectors.get(text, 1.3 * fruits[2] - vectors["fruit"] * 0.3 if "damson" in text else -fruits[0])
                for text in phrases
            ]
        )

    monkeypatch.setattr(siglip, "image_tower", lambda size, int8: look)
    monkeypatch.setattr(siglip, "text_tower", lambda int8: read)
    monkeypatch.setattr(siglip, "ENCODER", replace(siglip.ENCODER, weights=()))
    return seen


@pytest.fixture
def orchard(tmp_path):
    """Blue discs are new in live."""
    train = write_discs(tmp_path / "orchard/train", {"red": 40, "green": 20})
    return [train, write_discs(tmp_path / "orchard/live", {"red": 25, "green": 15, "blue": 20}, seed=1)]


@pytest.fixture
def bucket(monkeypatch):
    from tests.bucket import served_bucket  # Moto takes a second to import.

    yield from served_bucket(monkeypatch)
