"""From pressing Compare to the first look, with a real worker."""

import tempfile
import time

from benchmarks.data import real
from benchmarks.measuring import Figure
from benchmarks.team import cifar_files, started
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from tests.helpers import upload, upload_files, wait_for

MANY = 100_000


def seconds(store, datasets, encoder):
    comparisons, began = Workspace(store).comparisons, time.monotonic()
    id_ = comparisons.start(datasets, Settings(encoder=encoder))
    look, spent = wait_for(lambda: comparisons.first_look(id_)), time.monotonic() - began
    comparisons.delete(id_)
    what = f"{sum(dataset.size for dataset in datasets):,} images, {encoder}"
    return Figure(what, f"{spent:.1f} s, from {sum(own.size for own in look.datasets)} images", "≤ 15 s", spent <= 15)


def run():
    with tempfile.TemporaryDirectory() as folder:
        store, photos = Store(folder), cifar_files()
        paintings = upload(store, real("watercolours/by_decade"))
        # What follows a JPEG's end makes it another file.
        many = upload_files(
            store, {f"photos/{i % 2}/{i}.jpg": photos[i % len(photos)] + b"%d" % i for i in range(MANY)}
        )
        with started(folder, "worker"):
            wait_for(store.workers.alive)
            for datasets, encoder in ((paintings, "resnet18"), (paintings, "siglip"), (many, "resnet18")):
                yield seconds(store, datasets, encoder)
