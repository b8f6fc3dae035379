"""Can a monitor's alarms be trusted? Unchanged years, planted changes, slow drift, and the cost of a late batch."""

import tempfile

import numpy as np
from scipy.stats import binom

from benchmarks.measuring import Figure, resumable, timed
from benchmarks.planted import CHANGEABLE, CHANGES, as_dataset, changed, collection, draw, shared_cache
from dmmd_dash.analysis.cache import RunCache
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.monitoring.batches import summarised_reference
from dmmd_dash.analysis.monitoring.judging import Past, judged
from dmmd_dash.analysis.monitoring.rules import POOLED, Rules
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.representation import embed_inputs
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.items import numbered_rows
from dmmd_dash.progress import silent
from dmmd_dash.services.scoring import Given, Work
from dmmd_dash.services.workspace import Workspace

YEARS, RUNS = 200, 20
FRUITS = {"grapes": "Vitis", "avocados": "Persea", "strawberries": "Fragaria"}
CENTRES = 2 * np.random.default_rng(0).normal(size=(6, 8))


def verdicts(reference, batches, seed, cache, accepts=False):
    """Judge batches one after another, as the service does but with nothing stored."""
    rules = Rules(Settings(seed=seed, criticisms=0, exemplars=4))
    data = embed_inputs(Inputs([reference]), rules.settings, cache, silent)
    past = Past(summarised_reference(data.datasets[0], data.representation, [], rules.settings, cache, silent))
    for batch in batches:
        own = embed_inputs(Inputs([batch]), rules.settings, cache, silent, like=data.representation)
        judgement = judged(own, past, rules, cache, silent)
        yield judgement.verdict
        quiet = [] if judgement.verdict.alarm else [*past.quiet, *own.datasets][1 - POOLED :]
        followed = [*past.followed, *judgement.new]
        past = Past(judgement.analysis, quiet, followed, range(len(followed) + 1) if accepts else (), len(followed) + 1)


def rows(rng, count):
    return CENTRES[rng.integers(len(CENTRES), size=count)] + rng.normal(size=(count, CENTRES.shape[1]))


def of_rows(name, vectors):
    return Dataset(name, numbered_rows(name, len(vectors), of_vectors=True), vectors=vectors)


def alarms_in_a_year(seed):
    rng = np.random.default_rng(seed)
    weeks = (of_rows(f"week {week}", rows(rng, 40)) for week in range(Rules.horizon))
    return any(verdict.alarm for verdict in verdicts(of_rows("usual", rows(rng, 150)), weeks, seed, RunCache()))


def unchanged_years():
    alarms = sum(resumable(("year", seed), lambda: alarms_in_a_year(seed)) for seed in range(YEARS))  # noqa: B023
    most = binom.ppf(0.975, YEARS, Settings.alpha)
    return Figure(f"Unchanged years with any alarm, of {YEARS}", f"{alarms}", f"≤ {most:.0f}", alarms <= most)


def paintings(what, counts, seed, accepts=False):
    """Judge batches of 500 against 2,000. Each has its count of a changed image, or of a fruit that the rest lack."""
    rng, pictures = np.random.default_rng(seed), collection("watercolours")
    usual = [own for own in pictures[CHANGEABLE:] if own.kind != what]
    usual = iter(draw(rng, usual, 2000 + 500 * len(counts)))
    unusual = pictures[:CHANGEABLE] if what in CHANGES else [own for own in pictures if own.kind == what]
    reference, batches = as_dataset("usual", [next(usual) for _ in range(2000)]), []
    for week, count in enumerate(counts):
        planted = [changed(own, what) if what in CHANGES else own for own in draw(rng, unusual, count)]
        batches.append(as_dataset(f"week {week}", [next(usual) for _ in range(500 - count)] + planted))
    return list(verdicts(reference, batches, seed, shared_cache(), accepts))


def first_week(title, what, count):
    def outcome(seed):
        return resumable((what, count, seed), lambda: [own.alarm for own in paintings(what, [count, 0], seed)])

    first, then = np.sum([outcome(seed) for seed in range(RUNS)], axis=0)
    measured = f"an alarm in {first} of {RUNS}, and in the next clean week in {then}"
    return Figure(f"{count / 500:.0%} {title}", measured, "90%, and none", first >= 0.9 * RUNS and not then)


def slow_drift(runs=10):
    found = [paintings("Vitis", [8] * POOLED, seed) for seed in range(runs)]
    firsts = [next((own for own in year if own.alarm), None) for year in found]
    alone, pooled = (sum(own is not None and own.is_slow == slow for own in firsts) for slow in (False, True))
    return Figure(
        f"1.6% grapes for {POOLED} weeks", f"first caught by pooling in {pooled} of {runs}, and by one batch in {alone}"
    )


def accepted(what, count, runs=2):
    later = [own for seed in range(runs) for own in paintings(what, [count] * 3, seed, accepts=True)[1:]]
    return Figure(
        f"{count / 500:.0%} {what}, accepted", f"{sum(own.alarm for own in later)} of {len(later)} later batches alarm"
    )


def cost_of_late_batches(batches=100):
    rng, work = np.random.default_rng(0), Work(RunCache(), silent)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.at(folder)
        monitor = workspace.monitors.create("cost", Rules(Settings()))
        given = (Given(str(i), [of_rows(str(i), rows(rng, 300))]) for i in range(batches + 1))
        workspace.scoring.begin(monitor, next(given), work)
        seconds = [timed(workspace.scoring.add, monitor, own, work)[0] for own in given]
    ratio = np.median(seconds[-15:]) / np.median(seconds[POOLED : POOLED + 15])
    return Figure(f"The time of the last of {batches} batches ÷ the first", f"{ratio:.2f}", "≤ 1.25", ratio <= 1.25)


def run():
    yield cost_of_late_batches()
    yield first_week("blurred", "blurred", 25)
    yield from (first_week(title, genus, 50) for title, genus in FRUITS.items())
    yield slow_drift()
    yield from (accepted("Vitis", 50), accepted("blurred", 25))
    yield unchanged_years()
