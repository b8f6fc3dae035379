"""The first stage: whatever the items are, they get vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.result import Feature, Provenance
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.embedding import choose_encoding, embed
from dmmd_dash.analysis.vectors.features import choose_features, encoded
from dmmd_dash.data.items import Dataset
from dmmd_dash.encoders import find_encoder
from dmmd_dash.encoders.base import Encoding
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import checked_alike

_NOT_AS_BEFORE = "The earlier comparison was made with another encoder or kind of data, so its kernel does not apply."


@dataclass(frozen=True)
class Description:
    """How the vectors came about: from images, from the columns of plain tables, or with neither as they were given."""

    encoding: Encoding | None = None
    features: list[Feature] | None = None
    derivation: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    """The names of columns that the datasets themselves no longer tell."""
    categories: list[Feature] = field(default_factory=list)
    """Likewise."""

    @staticmethod
    def of(method: Provenance) -> "Description":
        return Description(method.encoding, method.features, method.derivation, method.columns, method.categories)


def as_vectors(
    sources: Sequence[Dataset], settings: Settings, earlier: Provenance | None, cache: Cache, progress: Progress
) -> tuple[list[Dataset], Description]:
    """After an `earlier` comparison, in just the same way as then."""
    if earlier and earlier.derivation:
        raise InputError("The earlier comparison was made from learned features, so no dataset can join it.")
    given = {f"dataset {source.name!r}": source.rows for source in sources if source.vectors is not None}
    if len(given) == len(sources):
        if earlier and (earlier.encoding or earlier.features):
            raise InputError(_NOT_AS_BEFORE)
        checked = checked_alike(dict(given))
        return [replace(source, vectors=rows) for source, rows in zip(sources, checked, strict=True)], Description()
    if given:
        raise InputError(f"Only some datasets have vectors, such as {next(iter(given))}. Give all of one kind.")

    if all(source.is_plain_table for source in sources):
        features = earlier.features if earlier else choose_features(sources, settings)
        if features is None:
            raise InputError(_NOT_AS_BEFORE)
        return [replace(source, vectors=encoded(source, features)) for source in sources], Description(
            features=features
        )

    encoder = find_encoder(settings.encoder)
    encoding = choose_encoding(sources, encoder, settings.fast)
    if earlier:
        if earlier.encoding is None or earlier.encoding.revision != encoder.revision:
            raise InputError(_NOT_AS_BEFORE)
        encoding = replace(encoding, input_size=earlier.encoding.input_size)
    return embed(sources, encoder, encoding, cache, progress), Description(encoding)
