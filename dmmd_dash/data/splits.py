"""Lists that say which images are for training, validation and testing."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from dmmd_dash.data.files import File
from dmmd_dash.data.joining import NAMES_A_FILE, PathIndex
from dmmd_dash.data.paths import SPLIT, named_like_image, natural_order
from dmmd_dash.data.tables.table import Table, column_key
from dmmd_dash.data.tables.text import decode_text
from dmmd_dash.errors import UnreadableError

_LIST = re.compile(rf"{SPLIT}(?:[-_]?(?:list|images|files|\d{{4}}))?", re.IGNORECASE)
_LABELLED = re.compile(r"(.*\S)[ \t]+(\S+)")


@dataclass(frozen=True)
class Listing:
    """A file that names some of the images."""

    path: str
    name: str
    cells: Sequence[str]
    labels: Sequence[str] = ()
    is_exact: bool = False
    """Whether the cells are the images' own paths."""


@dataclass(frozen=True)
class Splits:
    members: dict[str, set[str]]
    """The images of each split. One may be in several."""
    labels: dict[str, str]
    used: set[str]
    """The files that said so."""


def listing_of_text(path: str, file: File) -> Listing | None:
    """Read a file such as train.txt, whose lines are names, or paths that may each be followed by a label."""
    stem, suffix = posixpath.splitext(posixpath.basename(path))
    if suffix.lower() == ".txt" and (named := _LIST.fullmatch(stem)):
        with suppress(UnreadableError):
            lines = [line.strip() for line in decode_text(file.read())[0].splitlines() if line.strip()]
            pairs = labelled_paths(lines)
            return Listing(path, named[1].lower(), *(zip(*pairs, strict=True) if pairs else [lines]))
    return None


def labelled_paths(lines: Sequence[str]) -> list[tuple[str, str]]:
    """Split lines such as “cats/1.jpg 3”; or return nothing, if any is of another form."""
    pairs = [(match[1], match[2]) for match in map(_LABELLED.fullmatch, lines) if match and named_like_image(match[1])]
    return pairs if len(pairs) == len(lines) and not any(named_like_image(label) for _, label in pairs) else []


def listings_of_tables(tables: Mapping[str, Table]) -> Iterator[Listing]:
    """Yield the tables that are named after a split, or that were picked one by one as manifests are."""
    for path, table in tables.items():
        stem = posixpath.basename(table.stem)
        if _LIST.fullmatch(stem) or "/" not in path:
            pictured = [name for name in table.column_names if named_like_image(str(table.columns[name][0]))]
            keys = pictured or [name for name in table.column_names if NAMES_A_FILE.fullmatch(column_key(name))]
            yield from (Listing(path, stem, table.texts(key)) for key in keys[:1])


def find_splits(listings: Sequence[Listing], images: Sequence[str]) -> Splits:
    """Take the set of lists that covers the most images. Pascal VOC has one for each of its tasks."""
    index, options = PathIndex(images if listings else ()), defaultdict[object, Splits](lambda: Splits({}, {}, set()))
    for listing in sorted(listings, key=lambda listing: natural_order(listing.name)):
        folder = posixpath.dirname(listing.path)
        if listing.is_exact:
            rows = dict.fromkeys(listing.cells, 0)
        else:
            rows = {images[position]: row for position, row in index.match(listing.cells, folder).items()}
        if rows:
            splits = options[listing.is_exact or (folder, listing.path.lower().endswith(".txt"))]
            splits.members.setdefault(listing.name, set()).update(rows)
            splits.labels.update({image: listing.labels[row] for image, row in rows.items() if listing.labels})
            splits.used.add(listing.path)
    for members in (splits.members for splits in options.values()):
        if "train" in members:
            members.pop("trainval", None)
        # Two tables about the same images are metadata, and no manifests.
        if not all(map(_LIST.fullmatch, members)) and sum(map(len, members.values())) > len(
            set().union(*members.values())
        ):
            members.clear()
    return max(
        options.values(),
        key=lambda splits: (len(splits.members) > 1, len(set().union(*splits.members.values()))),
        default=Splits({}, {}, set()),
    )
