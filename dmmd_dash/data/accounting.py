"""Nothing is compared in the place of data that was not read."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from dmmd_dash.data.datasets import Dataset, Skipped
from dmmd_dash.data.masks import MASK
from dmmd_dash.errors import InputError
from dmmd_dash.phrases import counted

NO_VECTOR, NO_BOXES, NO_AREA = "has no vector in the tables", "has no boxes", "a box with no area within its image"
_ON_PURPOSE = (MASK, NO_VECTOR, NO_BOXES, NO_AREA)
"""The reasons to leave out a file that was read."""
_LIKE_A_DATASET = 10
_ABOUT_DATA = re.compile("readme|licen[cs]e|copying|notice|source|requirements|dataset_|state", re.IGNORECASE)
_PAPERWORK = re.compile(
    r"(\.(txt|md|rst|json|xml|ya?ml|cls|names|labels|py|ipynb|sh|log|toml|ini|cfg|cache|html?|cff|bib|csv|tsv|pdf|docx?)"
    r"|(^|/)(readme|licen[cs]e|copying|notice|index|makefile|_success|_(common_)?metadata)[^/]*)$",
    re.IGNORECASE,
)
"""Documents, code and annotations: they come with data, and are none themselves."""


def is_paperwork(path: str) -> bool:
    return bool(_PAPERWORK.search(path))


def may_hold_rows(path: str) -> bool:
    """Tell whether a file might be a table, though in a folder it is not taken for one."""
    return path.lower().endswith((".txt", ".json")) and not _ABOUT_DATA.match(posixpath.basename(path))


def unread_data(skipped: Sequence[Skipped], read: Iterable[str]) -> list[Skipped]:
    """Select the files that may be data. One that is named like a file that was read, as a raw photo is, is not."""
    unread = [file for file in skipped if file.reason not in _ON_PURPOSE and not is_paperwork(file.path)]
    stems = {posixpath.splitext(path)[0] for path in read} if unread else set()
    return [file for file in unread if posixpath.splitext(file.path)[0] not in stems]


def check_mostly_read(name: str, unread: Sequence[Skipped], read: int, noun: str, *, is_bulk: bool = False) -> None:
    """Refuse a source in which more files of data were left out than were read, or the bulk of its bytes."""
    if is_bulk or len(unread) > read:
        reason, count = Counter(file.reason for file in unread).most_common(1)[0]
        example = next(file.path for file in unread if file.reason == reason)
        raise InputError(
            f"Most of “{name}” cannot be read, so nothing was compared: {counted(len(unread), 'file')}, against "
            f"{counted(read, noun)} that can. For {count:,}, such as {example}, the reason is: {reason}. "
            "Convert them, or move them away."
        )


def check_holds_no_data(empty: Dataset) -> None:
    """Refuse to leave out a folder without images, if it holds enough other data to be one of the datasets."""
    if len(unread := unread_data(empty.skipped, ())) >= _LIKE_A_DATASET:
        check_mostly_read(empty.name, unread, 0, "image")
