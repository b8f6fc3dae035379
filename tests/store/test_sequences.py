"""A seeded state machine: whatever is done, in whatever order, nothing is lost that was not deleted."""

import numpy as np
import pytest

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.files import File
from dmmd_dash.services import tasks
from dmmd_dash.services.maintenance import check
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import upkeep
from tests.helpers import disc, upload_files, work_off

SETTINGS = Settings(encoder="pixels", exemplars=2, criticisms=0, test="quick")


class Owner:
    """Acts on a store, and remembers what must be in it."""

    def __init__(self, store, rng):
        self.store, self.workspace, self.rng = store, Workspace(store), rng
        self.sizes, self.uploads = {}, []
        self.names, self.said = {}, {}
        """By comparison: the name of its first exemplar, and what the model says of each dataset and path."""

    def pick(self, options):
        return list(options)[self.rng.integers(len(options))]

    def upload(self):
        top = f"top{len(self.uploads)}"
        self.uploads.append({f"{top}/{top}{part}/{i}.png": disc(self.rng, "red") for part in "ab" for i in range(5)})
        self.upload_again(self.uploads[-1])

    def upload_again(self, files=None):
        self.sizes |= {own.id: 5 for own in upload_files(self.store, files or self.pick(self.uploads))}

    def merge(self):
        parts = self.store.datasets.of_origin(self.store.datasets.get([self.pick(self.sizes)])[0].origin)
        self.sizes[self.workspace.datasets.merge([own.id for own in parts])] = sum(own.size for own in parts)

    def delete_dataset(self):
        if len(self.sizes) > 2:
            self.workspace.datasets.delete(id_ := self.pick(self.sizes))
            del self.sizes[id_]

    def compare(self):
        chosen = self.store.datasets.get(list(self.rng.choice(list(self.sizes), 2, replace=False)))
        id_ = self.workspace.comparisons.start(chosen, SETTINGS)
        self.names[id_], self.said[id_] = None, {}

    def extend(self):
        parent = self.pick(self.names)
        id_ = self.workspace.comparisons.extend(parent, self.store.datasets.get([self.pick(self.sizes)]))
        self.names[id_], self.said[id_] = self.names[parent], dict(self.said[parent])
        if self.rng.random() < 0.3:  # Before the extension has been computed.
            self.delete_comparison(parent)

    def name(self):
        self.names[id_ := self.pick(self.names)] = name = f"name {self.rng.integers(99)}"
        self.workspace.comparisons.name_exemplar(id_, 0, name)

    def predict(self):
        id_, guess = self.pick(self.names), f"class {self.rng.integers(3)}"
        dataset = self.pick(
            [own for own in self.workspace.open(id_).item_table.datasets if not any(own.values("label"))] or [None]
        )
        if dataset:
            said = {(dataset.name, path): guess for path in self.rng.choice(dataset.paths(), 3, replace=False)}
            rows = "\n".join(["dataset,path,predicted", *(f"{name},{path},{guess}" for name, path in said)])
            if not self.workspace.open(id_).item_table.classes:
                self.workspace.tasks.attach_predictions(id_, File.of_bytes("net.csv", rows.encode()))
                self.said[id_] |= said

    def delete_comparison(self, id_=None):
        if len(self.names) > 1:
            self.workspace.comparisons.delete(id_ := id_ or self.pick(self.names))
            del self.names[id_], self.said[id_]

    def verify(self):
        assert {own.id: own.size for own in self.store.datasets.newest(999)} == self.sizes
        assert {own.id for own in self.store.comparisons.newest(999)} == self.names.keys()
        for id_, name in self.names.items():
            comparison = self.workspace.open(id_)
            rows = comparison.items().select(["dataset", "path"]).to_pylist()
            said = {
                (row["dataset"], row["path"]): model.classes[guess]
                for model in comparison.models.values()
                for row, guess in zip(rows, model.guesses[:, 0], strict=True)
                if guess >= 0
            }
            assert (comparison.exemplar_names.get(0), said) == (name, self.said[id_])


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_actions_loses_earlier_work(store, monkeypatch, seed):
    monkeypatch.setattr(tasks, "call_apart", lambda function, *arguments: function(*arguments))
    monkeypatch.setattr(tasks.TaskService, "queue_map", lambda *_: None)
    owner = Owner(store, rng := np.random.default_rng(seed))
    actions = (
        "upload upload_again merge delete_dataset compare extend extend name predict predict predict delete_comparison"
    )
    for action in ["upload", "compare", "predict", *rng.permutation(actions.split() * 2)]:
        getattr(owner, action)()
        work_off(store)
        upkeep.sweep(store)
        owner.verify()
    assert check(store.folder)[1] == []
