"""Generated datasets, each scored against the real one and beside what held-out real items score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dmmd_dash.analysis.contrasts import baseline
from dmmd_dash.analysis.result import Fidelity, Generator, Pair
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.fidelity import NEIGHBOURS, Overlap, copied_from, overlap
from dmmd_dash.stats.rows import Array, Indices, sample

MOST_ROWS, _LEAST_ROWS = 10_000, 2 * (NEIGHBOURS + 1)
_COPIES_ALLOWED = 0.01
"""Above the share that held-out items have."""
_EXAMPLES, _PLAINLY_FEWER = 7, 0.08


def with_real_reference(datasets: Sequence[Dataset], settings: Settings) -> Settings:
    """Name the reference, where there are generated datasets and none was given, and check their sizes."""
    if not settings.generated:
        return settings
    real = [dataset for dataset in datasets if dataset.name not in settings.generated]
    reference = real[baseline(real, settings)]
    for dataset in (reference, *(own for own in datasets if own.name in settings.generated)):
        if dataset.size < _LEAST_ROWS:
            raise InputError(f"To score a generator, “{dataset.name}” needs at least {_LEAST_ROWS} items.")
    return replace(settings, reference=reference.name)


def scored_generators(survey: Survey, progress: Progress) -> list[Generator]:
    """Score each generator. They come best first, and those that copy last, with no rank."""
    scored, wanted = list[Generator](), survey.settings.generated
    for t, dataset in enumerate(survey.datasets):
        if dataset.name in wanted:
            progress("Scoring the generators", len(scored), len(wanted))
            scored.append(_scored(survey, t))
    scored.sort(key=lambda own: (_copies(own), -_merit(own)))
    return [replace(own, rank=None if _copies(own) else rank) for rank, own in enumerate(scored, 1)]


def with_fidelity(pairs: Sequence[Pair], generators: Sequence[Generator], reference: str | None) -> list[Pair]:
    scores = {frozenset((reference, own.name)): own.fidelity for own in generators}
    return [replace(pair, fidelity=scores.get(frozenset((pair.a, pair.b)))) for pair in pairs]


def _scored(survey: Survey, t: int) -> Generator:
    assert survey.copies is not None
    rng, reference = np.random.default_rng(survey.settings.seed), baseline(survey.datasets, survey.settings)
    real, made = survey.datasets[reference].rows, survey.datasets[t].rows
    real_family, family = (survey.copies[survey.owners == own] for own in (reference, t))
    real_rows, rows = (np.sort(sample(len(own), MOST_ROWS, rng)) for own in (real, made))
    found = overlap(real[real_rows], made[rows])
    fidelity = _fidelity(found, np.isin(family, real_family))

    # The scores depend on the ratio of the two sizes, so the real rows are split in that ratio.
    shuffled = rng.permutation(len(real))[: len(real_rows) + len(rows)]
    count = round(len(shuffled) * len(rows) / (len(real_rows) + len(rows)))
    held, rest = np.split(shuffled, [np.clip(count, NEIGHBOURS + 1, len(shuffled) - NEIGHBOURS - 1)])
    copied = (
        np.isin(real_family[held], real_family[rest]) if survey.images else copied_from(real[rest], real[held]) >= 0
    )
    held_out = _fidelity(overlap(real[rest], real[held]), copied)
    return Generator(
        name=survey.datasets[t].name,
        fidelity=fidelity,
        held_out=held_out,
        invented=_examples(rows, found.strangeness, held_out.precision - fidelity.precision),
        missed=_examples(real_rows, found.neglect, held_out.coverage - fidelity.coverage),
    )


def _fidelity(found: Overlap, copied: Array) -> Fidelity:
    return Fidelity(found.precision, found.recall, found.density, found.coverage, float(copied.mean()))


def _examples(rows: Indices, distances: Array, shortfall: float) -> list[int]:
    """Pick among the farther half of the rows that the shortfall is about. Any two real samples leave some out."""
    farthest = np.argsort(-distances, kind="stable")[: int(shortfall * len(rows)) if shortfall >= _PLAINLY_FEWER else 0]
    return rows[farthest[:: max(1, len(farthest) // (2 * _EXAMPLES))][:_EXAMPLES]].tolist()


def _copies(generator: Generator) -> bool:
    return (
        generator.fidelity.copied
        > min(generator.held_out.copied * 2, generator.held_out.copied + 0.1) + _COPIES_ALLOWED
    )


def _merit(generator: Generator) -> float:
    """Return the harmonic mean of precision and coverage, each as a share of what held-out items reach."""
    own, usual = generator.fidelity, generator.held_out
    return 2 / (usual.precision / max(own.precision, 1e-9) + usual.coverage / max(own.coverage, 1e-9) + 1e-9)
