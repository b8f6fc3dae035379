"""Relative paths and names: which to ignore, how to order them, and how they fall into datasets."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from dmmd_dash import config
from dmmd_dash.errors import InputError

_CLUTTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "@eadir", "__pycache__", "$recycle.bin", "icon\r"}
_IMAGE_NAME = re.compile(
    r"\.(jpe?g|jpe|jfif|mpo|a?png|gif|webp|bmp|tiff?|avif|hei[cf]|dcm|dicom|jp2|j2k|jpx|p[bgpnf]m|tga|pcx|psd|qoi|fits)$",
    re.IGNORECASE,
)
SPLIT = r"(trainval|train(?:ing)?|val(?:id(?:ation)?)?|test(?:ing)?)"
_SPLIT_WORD = re.compile(rf"(?<![a-z]){SPLIT}(?![a-z])", re.IGNORECASE)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def is_clutter(name: str) -> bool:
    """Whether a file or folder was left by an operating system or a tool."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def named_like_image(path: str) -> bool:
    return bool(_IMAGE_NAME.search(path))


def path_in_url(text: str) -> str:
    """Strip what follows an image's name in a URL, such as a signature. Label Studio has the name after “?d=”."""
    before, _, query = text.partition("?")
    return before if named_like_image(before) else query.partition("=")[2].partition("&")[0] or text


def split_in(path: str) -> str | None:
    """Return which of "train", "val", "test" and "trainval" a path speaks of last, if any."""
    words = [word.lower().removesuffix("ing") for word in _SPLIT_WORD.findall(path)]
    return next(("val" if word.startswith("val") else word for word in reversed(words)), None)


def shared_folder(paths: Collection[str]) -> tuple[str, list[str]]:
    """Return the deepest folder that holds all the paths, and the paths from there."""
    folder = posixpath.commonpath({posixpath.dirname(path) for path in paths})
    return folder, [path.removeprefix(f"{folder}/") for path in paths]


def table_names(paths: Sequence[str]) -> list[str]:
    """Name tables by their files; with their folders where that is needed to tell 2023/data.csv from 2024/data.csv."""
    plain = [path.rpartition("/")[2] for path in paths]
    return [
        name if plain.count(name) == 1 else "/".join(path.split("/")[-2:])
        for name, path in zip(plain, paths, strict=True)
    ]


def names_file_of(path: str) -> str:
    """Return the path at which C4.5's format keeps the names of a table's columns."""
    return f"{posixpath.splitext(path)[0]}.names"


def clean_path(path: str) -> str | None:
    """Make a path relative and unable to climb out of its folder; or return None for clutter."""
    if len(path) > config.PATH_LENGTH:
        raise InputError(
            f"The path {printable(path[:60])}… is longer than the limit of {config.PATH_LENGTH} characters."
        )
    parts = [part for part in path.split("/") if part not in ("", ".", "..")]
    check_depth(cleaned := printable("/".join(parts)))
    return None if any(map(is_clutter, parts)) else cleaned or None


def check_depth(path: str) -> None:
    if path.count("/") > config.FOLDER_DEPTH:
        raise InputError(
            f"The folders of {printable(path[:60])}… are nested deeper than the limit of {config.FOLDER_DEPTH}."
        )


def printable(text: str) -> str:
    """Normalise accents (macOS has its own spelling), and replace what a terminal or a database would choke on."""
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("\ufffd", text))


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError("A name cannot be empty.")
    if len(name) > config.NAME_LENGTH:
        raise InputError(f"A name can have at most {config.NAME_LENGTH} characters.")
    return printable(name.strip())


def distinct_names(names: Iterable[str], key: Callable[[str], str] = str) -> list[str]:
    """Number the names that repeat an earlier one by `key`: a, a (2), a (3)."""
    taken: dict[str, str] = {}
    copies: Counter[str] = Counter()
    for name in names:
        candidate = name
        while key(candidate) in taken:
            copies[name] += 1
            candidate = f"{name} ({copies[name] + 1})"
        taken[key(candidate)] = candidate
    return list(taken.values())


class DistinctPaths:
    """Numbers the paths that repeat an earlier one, keeping the extension: a.png, a (2).png."""

    def __init__(self) -> None:
        self._copies: dict[str, int] = {}

    def add(self, path: str) -> str:
        candidate = path
        while candidate in self._copies:
            self._copies[path] += 1
            candidate = numbered_path(path, self._copies[path])
        self._copies[candidate] = 1
        return candidate


def numbered_path(path: str, number: int) -> str:
    stem, extension = posixpath.splitext(path)
    return f"{stem} ({number}){extension}"


def natural_order(text: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sort key that puts week2 before week10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    # Numbers compare by length, then by digits: int() refuses very long ones.
    return [(len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in enumerate(parts)], text


def dataset_folders(paths: Iterable[str], is_image: Callable[[str], bool] = named_like_image) -> dict[str, list[str]]:
    """Group paths, each starting with the folder that was picked, by the folder that is their dataset.

    Several picked folders are a dataset each. Of a single one, the sub-folders are the datasets, and folders
    that only wrap another are seen through. Images beside those sub-folders are one more dataset; other
    files there (a README, say) belong to none.
    """
    parent, groups = "", _by_first_folder(paths)
    while True:
        loose = groups.pop("", [])
        if groups and not any(is_image(parent + path) for path in loose):
            loose = []
        pictured = [name for name, own in groups.items() if any(is_image(f"{parent}{name}/{path}") for path in own)]
        if parent and not loose and len(pictured) == 1:
            groups = {pictured[0]: groups[pictured[0]]}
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
