"""Sorting the files of an upload into datasets of images, and tables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from dmmd_dash.data.paths import (
    dataset_folders,
    named_like_image,
    named_like_table,
    names_file_of,
    table_names,
    table_paths,
)
from dmmd_dash.errors import InputError

# Inside a folder these are mostly READMEs and annotations; dropped by themselves, they are meant.
_LOOSE_TEXT = re.compile(r"[^/]+\.(txt|json)", re.IGNORECASE)


@dataclass(frozen=True)
class Part:
    place: str
    """Its folder in the upload, or for a table its file."""
    name: str
    is_table: bool
    paths: dict[str, str]
    """Each file's path within the dataset, by its path in the upload."""


def may_be_table(path: str) -> bool:
    return named_like_table(path) or bool(_LOOSE_TEXT.fullmatch(path)) or path == names_file_of(path)


def sort_out(decodes: Mapping[str, bool]) -> list[Part]:
    """`decodes` says of each path whether it is a readable image."""

    def is_image(path: str) -> bool:
        return decodes[path] or named_like_image(path)

    has_images = any(map(is_image, decodes))
    found = [*table_paths(decodes, has_images), *filter(_LOOSE_TEXT.fullmatch, decodes)]
    tables = [
        Part(path, name, True, {own: own.rpartition("/")[2] for own in (path, names_file_of(path)) if own in decodes})
        for path, name in zip(found, table_names(found), strict=True)
    ]
    rest = decodes.keys() - {path for table in tables for path in table.paths}
    images = [
        Part(folder, folder.rpartition("/")[2], False, {f"{folder}/{path}".lstrip("/"): path for path in own})
        for folder, own in (dataset_folders(rest, is_image) if has_images or not tables else {}).items()
    ]
    if not images and not tables:
        raise InputError("There are no files in that folder. Choose a folder that holds images.")
    return images + tables
