"""A data folder that 12afb2d wrote shows all its views."""

import pytest

from dmmd_dash.services.workspace import Workspace
from tests.helpers import released_store, upload, work_off, write_discs

SEEN = {
    "train vs live": {
        "": "differ",
        "view=bubbles": "The first",
        "view=bubbles&exemplars=apart": 'class=\\"bubble',
        "view=differences": "confirmed",
        "view=criticisms&kind=outliers": "oddest",
        "view=model": "is right on 98%",
        "view=model&model=2": "Random forest</bdi> is right",
        "view=map&colour=error": "net is right",
        "view=tests": "MMD-FUSE finds",
        "view=tests&method=me": "Place 5",
        "view=tests&method=mmd-d": "MMD-D finds",
        "view=tests&method=agt-kl": "related task",
        "view=fit": "ProtoDash",
        "view=export": "With the weights",
    },
    "after.csv vs before.csv": {
        "": "job is pilot",
        "view=fairness&target=0&sensitive=1&method=cfair": "a trained auditor detects it",
    },
}


@pytest.fixture
def store(tmp_path):
    return released_store(tmp_path / "data")


def test_its_share_links_show_all_that_was_computed_and_work_goes_on(server, call, store, tmp_path):
    comparisons, viewer = {dataset.title: dataset for dataset in store.comparisons.newest(9)}, server.test_client()
    for title, views in SEEN.items():
        (link,) = store.shares.links(comparisons[title].id)
        for query, words in views.items():
            assert words in call(viewer, "view", path=f"/s/{link.token}", query=query), query
        assert viewer.get(f"/s/{link.token}/report.html").status_code == 200
    assert sorted(dataset.size for dataset in store.datasets.newest(9)) == [1, 1, 50, 61]
    added = upload(store, write_discs(tmp_path / "later", {"black": 9}))
    child = Workspace(store).comparisons.extend(comparisons["train vs live"].id, added)
    work_off(store)
    assert store.results.load(child).names == ["train", "live", "later"]
