"""Relative paths and names: which to ignore, how to order them, and how they fall into datasets."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from dmmd_dash import limits
from dmmd_dash.errors import InputError

_CLUTTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "@eadir", "__pycache__", "$recycle.bin", "icon\r"}
_IMAGE_NAME = re.compile(r"\.(jpe?g|jfif|mpo|png|gif|webp|bmp|tiff?|avif|hei[cf])$", re.IGNORECASE)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def is_clutter(name: str) -> bool:
    """Whether a file or folder was left by an operating system or a tool."""
    return name.startswith(".") or name.lower() in _CLUTTER


def named_like_image(path: str) -> bool:
    return bool(_IMAGE_NAME.search(path))


def printable(text: str) -> str:
    """One spelling of accents (macOS has its own), and nothing that a terminal or a database would choke on."""
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("\ufffd", text))


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError("A name cannot be empty.")
    if len(name) > limits.NAME_LENGTH:
        raise InputError(f"A name can have at most {limits.NAME_LENGTH} characters.")
    return printable(name.strip())


def distinct_names(names: Iterable[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        copy, candidate = 1, name
        while candidate in taken:
            copy += 1
            candidate = f"{name} ({copy})"
        taken.append(candidate)
    return taken


def natural_order(text: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sort key that puts week2 before week10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    # Numbers compare by length, then by digits: int() refuses very long ones.
    return [(len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in enumerate(parts)], text


def dataset_folders(paths: Iterable[str]) -> dict[str, list[str]]:
    """Group paths, each starting with the folder that was picked, by the folder that is their dataset.

    Several picked folders are a dataset each. Of a single one, the sub-folders are the datasets, and folders
    that only wrap another are seen through. Images beside those sub-folders are one more dataset; other
    files there (a README, say) belong to none.
    """
    parent, groups = "", _by_first_folder(paths)
    while True:
        loose = groups.pop("", [])
        if groups and not any(map(named_like_image, loose)):
            loose = []
        if loose or len(groups) != 1:
            found = {parent + name: groups[name] for name in sorted(groups, key=natural_order)}
            return found | ({parent.rstrip("/"): loose} if loose else {})
        ((name, inside),) = groups.items()
        parent, groups = f"{parent}{name}/", _by_first_folder(inside)


def _by_first_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for path in paths:
        folder, slash, rest = path.partition("/")
        groups[folder if slash else ""].append(rest if slash else path)
    return dict(groups)
