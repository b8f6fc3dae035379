"""Making a reference, and setting a batch beside it."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dmmd_dash import config
from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.inputs.assembly import Inputs, assemble
from dmmd_dash.analysis.monitoring.columns import as_reference
from dmmd_dash.analysis.pipeline import Analysis, fit_reference, score
from dmmd_dash.analysis.reference import Reference
from dmmd_dash.analysis.result import Exemplar, Representation, Result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.first_reading import read_through
from dmmd_dash.analysis.vectors.representation import EmbeddedInputs, embed_inputs, together
from dmmd_dash.data.datasets import Dataset, skipped_note, stacked
from dmmd_dash.data.tables.table import Table, column_key
from dmmd_dash.errors import InputError
from dmmd_dash.phrases import counted, plural_of
from dmmd_dash.progress import Progress

REFERENCE, EARLIER = "reference", "earlier batches"
"""The names of the reference, and of the pool that holds the exemplars which batches have added."""


def as_one_dataset(
    name: str, parts: Sequence[Dataset | Table], attached: Sequence[Table], settings: Settings
) -> Inputs:
    """Assemble what was given as a reference or as a batch. Several folders or tables make one dataset."""
    inputs = assemble(parts, settings, None, attached)
    datasets = [dataset for dataset in inputs.datasets if dataset.size] or inputs.datasets
    if len({dataset.rows.shape[1] for dataset in datasets if dataset.vectors is not None}) > 1:
        raise InputError(f"The vectors in “{name}” are not all of one length.")
    whole = datasets[0] if len(datasets) == 1 else stacked(name, [own.under_its_name() for own in datasets])
    return replace(inputs, datasets=[check_size(replace(whole, name=name, period=None))])


def summarised_reference(
    dataset: Dataset, like: Representation, notes: Sequence[str], settings: Settings, cache: Cache, progress: Progress
) -> Analysis:
    """Fit the kernel and choose the exemplars of a dataset that has its vectors."""
    own = replace(check_size(dataset, is_reference=True), name=REFERENCE, period=None)
    own = own.with_fingerprint(of_vectors=False, column=None)
    own, like = as_reference(own, like, settings)
    data = together(Inputs([own], notes=notes), like, settings)
    return score(fit_reference(data, settings, cache), data, cache, progress)


def embedded_batch(
    name: str,
    parts: Sequence[Dataset | Table],
    attached: Sequence[Table],
    reference: Analysis,
    settings: Settings,
    cache: Cache,
    progress: Progress,
) -> EmbeddedInputs:
    """Read a batch and give it vectors, just as the reference was. One that cannot be judged is refused."""
    usual, method = reference.items.datasets[0], reference.result.method
    present = {column_key(own) for part in (*parts, *attached) if isinstance(part, Table) for own in part.column_names}
    # A week's few values may look like another type than the reference's many.
    types = {own.name: own.type for key, own in usual.columns.items() if key in present and not own.question}
    expected = _kind(usual, None if method.encoding or method.features else usual.rows.shape[1])

    def assembled(own: Sequence[Dataset | Table]) -> Inputs:
        inputs = as_one_dataset(name, own, attached, replace(settings, column_types=types))
        (batch,) = inputs.datasets
        if (kind := _kind(batch, None if batch.vectors is None else batch.rows.shape[1])) != expected:
            raise InputError(f"This monitor follows {expected}, but “{name}” holds {kind}.")
        return inputs

    inputs = assembled(read_through(parts, assembled, settings, method, cache, progress))
    data = embed_inputs(inputs, settings, cache, progress, like=method)
    check_size(data.datasets[0])
    return data


def content_key(batch: Dataset, *, is_table: bool) -> str:
    """Hash a batch's items, whatever their names and order. A table goes by its cells, as its encoding may change."""
    if is_table:
        keys = [
            repr(row).encode() for row in zip(*(own.texts for _, own in sorted(batch.columns.items())), strict=True)
        ]
    else:
        keys = [key.encode() for key in batch.pictures()] or [np.float32(row).tobytes() for row in batch.rows]
    return hashlib.sha256(b"".join(sorted(hashlib.sha256(key).digest() for key in keys))).hexdigest()


def beside_reference(
    batch: Inputs, latest: Analysis, level: float, settings: Settings
) -> tuple[Reference, EmbeddedInputs]:
    """Return what `score` takes. `latest` is the last batch's analysis, or else the reference's own."""
    result, (own,) = latest.result, batch.datasets
    usual, summary = latest.data.datasets[0], result.datasets[0]
    pool, exemplars = _added_exemplars(latest)
    # Were a batch held to the reference's own fit, chance alone would add exemplars every week.
    eps2 = max(summary.eps2 or 0, summary.mmd2 + 2 * summary.spread * (1 / own.size + 1 / usual.size), 1e-6)
    settings = replace(settings, alpha=level, eps2=eps2, exemplars=None, reference=REFERENCE, candidates=(own.name,))
    data = together(Inputs([usual, own], pool, batch.notes), result.method.representation, settings)
    return replace(Reference.of(result, settings), exemplars=exemplars, datasets=[summary], pairs=()), data


def check_was_tested(result: Result) -> None:
    (pair,) = result.pairs
    if any(finding.is_repeat for finding in result.findings):
        return  # A frozen camera leaves too little to test, and is an alarm all the same.
    if pair.problem == "same files" or (pair.problem and pair.shared_files):
        raise InputError(f"“{pair.b}” is made of the reference’s own files, so it cannot be tested against them.")
    if pair.problem or min(pair.rows_used) < config.LEAST_BATCH:
        raise InputError(
            f"“{pair.b}” is too small to be judged: it and the reference each need at least "
            f"{max(pair.needed, config.LEAST_BATCH)} distinct {plural_of(result.noun)} (or groups)."
        )


def _added_exemplars(latest: Analysis) -> tuple[Dataset | None, list[Exemplar]]:
    """Gather the exemplars that came from batches into a pool, so that those batches are not needed again."""
    datasets, exemplars, taken = {own.name: own for own in latest.items.datasets}, [], list[Dataset]()
    for exemplar in latest.result.exemplars:
        if exemplar.dataset != REFERENCE:
            item = datasets[exemplar.dataset].take(np.array([exemplar.row]))
            taken.append(item if item.name == EARLIER else item.under_its_name())
            exemplar = replace(exemplar, dataset=EARLIER, row=len(taken) - 1)
        exemplars.append(exemplar)
    return stacked(EARLIER, taken) if taken else None, exemplars


def _kind(dataset: Dataset, width: int | None) -> str:
    if width is None:
        return plural_of(dataset.noun) if dataset.has_images else "a table"
    return f"{plural_of(dataset.noun)} with " * dataset.has_images + f"vectors of {width:,} numbers"


def check_size(dataset: Dataset, *, is_reference: bool = False) -> Dataset:
    """Refuse too few items. A batch's copies count for now, since they may be a frozen camera's."""
    if (count := (is_reference and len(set(dataset.pictures()))) or dataset.size) < config.LEAST_BATCH:
        raise InputError(
            f"“{dataset.name}” has {counted(count, 'distinct item')}{skipped_note(dataset.skipped)}. "
            f"That is too small: a monitor needs at least {config.LEAST_BATCH}."
        )
    return dataset
