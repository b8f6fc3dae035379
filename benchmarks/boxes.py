"""Boxes of one image are alike. Does that raise false alarms, and is a change in their classes still found?"""

import tempfile
from dataclasses import replace

import numpy as np
from scipy.stats import binom

from benchmarks.data import real
from benchmarks.measuring import Figure
from benchmarks.planted import tested
from dmmd_dash.analysis.inputs.assembly import Inputs, assemble
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.representation import embed_inputs
from dmmd_dash.progress import silent
from dmmd_dash.services import recipes
from dmmd_dash.services.reading import Reader
from dmmd_dash.store import Store

SETTINGS = Settings(boxes=True, exemplars=5, criticisms=0)
UNCHANGED_RUNS, RUNS = 40, 10


def findings(cells, cache, seed, sizes, without=None):
    """Deal out whole images at random. The second dataset loses its boxes of the class `without`."""
    images = np.unique(cells.items["digest"].to_pylist(), return_inverse=True)[1]
    places = np.random.default_rng(seed).permutation(images.max() + 1)[images]
    kept = np.array(cells.values("label")) != without
    sides = {"a": places < sizes[0], "b": (places >= sizes[0]) & (places < sum(sizes)) & kept}
    datasets = [replace(cells.take(np.flatnonzero(own)), name=name) for name, own in sides.items()]
    return tested(recipes.fresh(Inputs(datasets), replace(SETTINGS, seed=seed), cache, silent).result.findings)


def run():
    with tempfile.TemporaryDirectory() as data:
        cache, inputs = Store(data).cache, assemble(Reader().dataset("cells", real("blood-cells/BCCD")), SETTINGS)
        (cells,) = embed_inputs(inputs, SETTINGS, cache, silent).datasets
        allowed = binom.ppf(0.975, UNCHANGED_RUNS, SETTINGS.alpha) / UNCHANGED_RUNS
        for sizes in ((60, 60), (120, 15)):
            share = np.mean([bool(findings(cells, cache, seed, sizes)) for seed in range(UNCHANGED_RUNS)])
            what = "Any finding among the boxes of {} v {} random blood smears".format(*sizes)
            yield Figure(what, f"{share:.0%}", f"≤ {allowed:.0%}", share <= allowed)
        runs = (findings(cells, cache, seed, (60, 60), "Platelets") for seed in range(RUNS))
        share = np.mean([any(finding.label == "Platelets" for finding in own) for own in runs])
        yield Figure("60 v 60, one side without its platelets: a finding of that label", f"{share:.0%}")
