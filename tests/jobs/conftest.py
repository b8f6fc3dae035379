import os

import pytest

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services.workspace import Workspace
from tests.helpers import upload


@pytest.fixture
def waiting(store, decades):
    id_ = Workspace(store).comparisons.start(upload(store, decades), Settings(encoder="pixels"))
    return store.jobs.latest(id_, "compare")


@pytest.fixture
def stuck(store, waiting):
    """A job that waits for ever on one of its images, and the pipe that it waits on."""
    pipe = next((store.folder / "files").glob("*/*"))
    pipe.unlink()
    os.mkfifo(pipe)
    return waiting, pipe
