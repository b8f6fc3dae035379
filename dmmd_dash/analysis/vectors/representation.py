"""Giving every item a vector, whatever kind of item it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.inputs.assembly import Inputs, check_names
from dmmd_dash.analysis.result import Feature, Representation
from dmmd_dash.analysis.sampling import groups_of
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.embedding import choose_encoding, embed, look_at_new_files
from dmmd_dash.analysis.vectors.features import categories_of, choose_features, encode_rows, wild_value_notes
from dmmd_dash.analysis.vectors.intensity import with_levels
from dmmd_dash.analysis.words.vectors import check_has_images
from dmmd_dash.data.accounting import check_mostly_read, unread_data
from dmmd_dash.data.datasets import Dataset, stacked_columns
from dmmd_dash.encoders import Encoder, find_encoder, siglip
from dmmd_dash.encoders.base import Encoding
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import checked_alike

_NOT_AS_BEFORE = "The earlier comparison was made with another encoder or kind of data, so its kernel does not apply."


@dataclass(frozen=True, kw_only=True)
class EmbeddedInputs(Inputs):
    """Inputs whose datasets all have vectors."""

    representation: Representation


def embed_inputs(
    inputs: Inputs, settings: Settings, cache: Cache, progress: Progress, like: Representation | None = None
) -> EmbeddedInputs:
    """Embed images, encode the rows of tables, or check given vectors. With `like`, in just the same way as that."""
    check_inputs(inputs, settings, like, progress)
    given, encoding, features, levels, notes = inputs.with_pool, None, None, None, list[str]()
    has_vectors, are_tables = any(own.vectors is not None for own in given), all(own.is_plain_table for own in given)
    if not (has_vectors or are_tables):
        encoder = find_encoder(settings.encoder)
        encoding = encoding_for(given, encoder, settings, like)
        look_at_new_files(given, encoder, encoding, cache, progress)
    if all(dataset.has_images for dataset in given):
        given, levels, notes = with_levels(given, like.levels if like else None, cache, progress)
    if encoding:
        embedded = embed(given, encoder, encoding, cache, progress)
        if settings.precision == "int8" and not encoder.load_int8:
            notes.append(
                f"{encoder.title} ran in full precision: only ResNet-18 is quicker and nearly as good in int8."
            )
    elif has_vectors:
        embedded = _checked_vectors(given, like)
    else:
        embedded, features = _encoded_tables(given, settings, like)
        notes = wild_value_notes(features)
    check_all_mostly_read(embedded, settings)
    embedded = [own.with_fingerprint(of_vectors=encoding is None, column=settings.test_groups) for own in embedded]
    datasets, pool = embedded[: len(inputs.datasets)], embedded[-1] if inputs.pool else None
    representation = Representation(
        encoding=encoding, levels=levels, features=features, labels_from=list(inputs.labels_from)
    )
    return together(Inputs(datasets, pool, [*inputs.notes, *notes]), representation, settings)


def check_inputs(inputs: Inputs, settings: Settings, like: Representation | None, progress: Progress) -> None:
    """Refuse what can be refused before the encoder starts."""
    check_names([dataset.name for dataset in inputs.datasets], settings, inputs.pool.name if inputs.pool else None)
    for dataset in inputs.datasets if settings.test_groups else ():
        groups_of(dataset, str(settings.test_groups))  # A misspelt column should not wait for the encoder.
    for dataset in inputs.datasets if settings.within else ():
        if not any(dataset.values(str(settings.within))):
            raise InputError(f"“{dataset.name}” has no values in a column “{settings.within}” to compare within.")
    if like and like.derivation:
        raise InputError("The earlier comparison was made from learned features, so no dataset can join it.")
    if settings.describe:  # Neither a refusal nor a failed download should come after all the other work.
        check_has_images(all(dataset.has_images for dataset in inputs.datasets))
        siglip.ENCODER.fetch(progress)


def together(inputs: Inputs, like: Representation, settings: Settings) -> EmbeddedInputs:
    """Put datasets side by side that have their vectors already, all made `like` that."""
    columns = {key: column.name for key, column in stacked_columns(inputs.datasets).items()}
    representation = replace(like, columns=columns, categories=categories_of(inputs.datasets, settings))
    return EmbeddedInputs(inputs.datasets, inputs.pool, inputs.notes, representation=representation)


def check_all_mostly_read(datasets: Sequence[Dataset], settings: Settings) -> None:
    """Refuse a dataset of which most was not read. After a split, the skipped files belong to no one group."""
    is_split = settings.is_split
    for own in [datasets] if is_split else [[dataset] for dataset in datasets]:
        skipped = [file for dataset in own for file in dataset.skipped]
        unread = unread_data(skipped, (path for dataset in own for path in dataset.paths()))
        name = "the data" if is_split else own[0].name
        check_mostly_read(name, unread, sum(dataset.count_files() for dataset in own), "image")


def _checked_vectors(datasets: Sequence[Dataset], like: Representation | None) -> list[Dataset]:
    given = {f"dataset {dataset.name!r}": dataset.rows for dataset in datasets if dataset.vectors is not None}
    if len(given) < len(datasets):
        raise InputError(f"Only some datasets have vectors, such as {next(iter(given))}. Give all of one kind.")
    if like and (like.encoding or like.features):
        raise InputError(_NOT_AS_BEFORE)
    checked = checked_alike(dict(given))
    return [replace(dataset, vectors=rows) for dataset, rows in zip(datasets, checked, strict=True)]


def _encoded_tables(
    datasets: Sequence[Dataset], settings: Settings, like: Representation | None
) -> tuple[list[Dataset], list[Feature]]:
    features = like.features if like else choose_features(datasets, settings)
    if features is None:
        raise InputError(_NOT_AS_BEFORE)
    return [replace(dataset, vectors=encode_rows(dataset, features)) for dataset in datasets], features


def encoding_for(
    datasets: Sequence[Dataset], encoder: Encoder, settings: Settings, like: Representation | None
) -> Encoding:
    """Choose an encoding, or keep the size and precision of an earlier one."""
    if like is None:
        return choose_encoding(datasets, encoder, settings.fast, settings.precision)
    encoding = choose_encoding([], encoder, settings.fast, settings.precision)  # Its size is replaced.
    if (earlier := like.encoding) is None or earlier.model != encoding.model:
        raise InputError(_NOT_AS_BEFORE)
    if settings.precision and encoding.precision != earlier.precision:
        raise InputError(f"The earlier comparison has {earlier.precision} precision, and keeps it. Leave that out.")
    return replace(encoding, input_size=earlier.input_size, precision=earlier.precision)
