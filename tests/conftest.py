import os

import pytest

from dmmd_dash.analysis.settings import Settings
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


@pytest.fixture
def finished(store, decades):
    """The id of a finished comparison of `decades`."""
    id_ = Workspace(store).comparisons.start(upload(store, decades), Settings(encoder="pixels"))
    work_off(store)
    return id_


@pytest.fixture
def shop(tmp_path):
    return write_labelled(tmp_path / "shop")


@pytest.fixture
def labelled(store, shop):
    """The id of a finished comparison of `shop`: train, then live."""
    id_ = Workspace(store).comparisons.start(upload(store, shop)[::-1], Settings(encoder="pixels"))
    work_off(store)
    return id_
