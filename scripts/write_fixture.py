"""Write the data folder that every later version must open, with some of every kind of work in it.

Run it once for each new `FORMAT`: python -m scripts.write_fixture. Never rewrite that of a released format.
"""

import tempfile
import zipfile
from pathlib import Path

from dmmd_dash.analysis import kinds
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.ingest.tables.files import read_table
from dmmd_dash.jobs.launch import Launcher
from dmmd_dash.store import Store
from dmmd_dash.store.opening import FORMAT
from tests.helpers import ROOT, predictions_for, upload, work_off, write_labelled, write_people


def fill(store: Store, scratch: Path) -> None:
    launcher, shop = Launcher(store), write_labelled(scratch / "shop")
    images = launcher.compare(upload(store, shop)[::-1], Settings(encoder="pixels"))
    (scratch / "people").mkdir()
    for seed, name in enumerate(("before", "after")):
        write_people(scratch / "people" / f"{name}.csv", seed, pilots=0.2 + 0.4 * seed)
    table = launcher.compare(upload(store, scratch / "people"), Settings())
    work_off(store)
    store.comparisons.name_exemplar(images, 0, "The first")
    launcher.attach_predictions(images, read_table("net.csv", predictions_for(shop).encode()))
    for kind in (kinds.ALGORITHMS, kinds.APART, kinds.MODELS, kinds.IMPORTANCE):
        launcher.request(images, kind, a="0", b="1")
    for method in ("fuse", "me", "mmd-d", "agt-kl"):
        launcher.request(
            images, kinds.TEST, a="0", b="1", method=method, tasks="labels" * (method == "agt-kl"), related=""
        )
    launcher.request(table, kinds.FAIRNESS, target="0", sensitive="1", method="cfair", criterion="parity")
    work_off(store)
    for id_ in (images, table):
        store.shares.token(id_)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        fill(store := Store(Path(scratch, "data"), ""), Path(scratch))
        store.catalogue.engine.dispose()
        kept = [store.folder / "dmmd.json", store.folder / "catalogue.sqlite"]
        kept += sorted(
            path for name in ("files", "results") for path in (store.folder / name).rglob("*") if path.is_file()
        )
        with zipfile.ZipFile(ROOT / f"tests/web/released/format-{FORMAT}.zip", "x", zipfile.ZIP_DEFLATED) as archive:
            for path in kept:
                archive.write(path, path.relative_to(store.folder))
