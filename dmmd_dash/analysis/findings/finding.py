"""A finding, and the claim that it is made from."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import numpy as np

from dmmd_dash.analysis.contrasts import Contrast
from dmmd_dash.stats.rows import Array, Indices

Kind = Literal["group", "quality", "overall", "label", "metadata", "leak", "conflict"]
KINDS: tuple[Kind, ...] = get_args(Kind)
OF_CONTENT: tuple[Kind, ...] = ("group", "quality", "overall")
"""The kinds that say that the items themselves differ, and not only what is written about them."""
LABEL = "label"
_LIKE_THIS = " like this"
Change = Literal["new", "vanished", "more", "less"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One confirmed statement about a comparison. `docs/python-and-cli.md` describes the fields."""

    id: str
    kind: Kind
    a: str
    b: str
    more_in: str | None = None
    title: str
    """How `text` begins."""
    text: str
    p_adjusted: float | None
    """None for copies, which are seen and not tested."""
    counts: dict[str, int]
    out_of: dict[str, int]
    """The items that `counts` are among: all, or those that have a label or a value in the column."""
    change: Change | None = None
    began: str | None = None
    by: str | None = None
    """The property or column that sets its items apart."""
    label: str | None = None
    within: str | None = None
    """If it is about one class alone, the column of which `label` is a value."""
    in_other_labels: tuple[int, int] | None = None
    """For a shortcut, how many of its dataset's items with other labels have it too, and out of how many."""
    words: list[str] = field(default_factory=list)

    def with_words(self, words: list[str]) -> "Finding":
        """Put some words in place of any earlier ones. `text` says the best."""
        worded = replace(self, words=words)
        before, after = self.around_word
        return replace(worded, text=f"{self.title}: {before}{worded.aside}{after}")

    @property
    def suggested_name(self) -> str | None:
        """The best word, unless the title says it already, as with blurry images."""
        is_news = self.words and not re.search(rf"\b{re.escape(self.words[0].removesuffix('s'))}s?\b", self.title, re.I)
        return self.words[0] if is_news else None

    @property
    def aside(self) -> str:
        """How `text` says that word."""
        if not (name := self.suggested_name):
            return ""
        return f" ({name})" if _LIKE_THIS in self.detail else f" Suggested name: {name}."

    @property
    def around_word(self) -> tuple[str, str]:
        """`detail`, before and after `aside`."""
        if _LIKE_THIS in self.detail:
            before, said, after = self.detail.partition(_LIKE_THIS)
            return before + said, after.removeprefix(self.aside)
        return self.detail.removesuffix(self.aside), ""

    @property
    def is_drift(self) -> bool:
        """Whether it says that the datasets' items differ. A shortcut lies within one dataset."""
        return self.kind in OF_CONTENT and self.a != self.b

    @property
    def is_repeat(self) -> bool:
        """Whether it tells of one picture over and over, which the tests count once."""
        return self.is_drift and self.p_adjusted is None

    @property
    def detail(self) -> str:
        """The rest of `text`, after the title."""
        return self.text.removeprefix(f"{self.title}: ")


@dataclass(frozen=True, kw_only=True)
class ListedFinding(Finding):
    """A finding with all its items, as `Comparison.findings` gives it."""

    items: list[dict[str, Any]] = field(repr=False)
    """The `dataset` and `path` of each, the most typical first; and of a copy, its `match`."""


@dataclass(frozen=True)
class Among:
    """One class: the items that have a label, or a value in another column."""

    column: str
    value: str
    numbers: Indices

    @property
    def phrase(self) -> str:
        return class_phrase(self.column, self.value)

    def counts(self, owners: Indices) -> Array:
        return np.bincount(owners[self.numbers], minlength=owners[-1] + 1)


def class_phrase(column: str, value: str) -> str:
    """Say what the items of a class have in common, as after “images”."""
    return f"labelled “{value}”" if column == LABEL else f"with “{value}” as {column}"


@dataclass(frozen=True, kw_only=True)
class Claim:
    """Items that a test has shown to be unevenly spread over the datasets."""

    kind: Kind
    members: Indices
    """Their numbers, the most typical first."""
    contrast: Contrast
    p_adjusted: float | None
    topic: str = ""
    """What they are, as in “Blurry images”."""
    predicate: str = "look like this"
    remark: str = ""
    statement: str | None = None
    """What follows the topic, where the usual sentence with two counts does not fit."""
    importance: float | None = None
    """With a `statement`, where the gap between the contrast's sides does not measure it."""
    out_of: Array | None = None
    """Per dataset, the items that could have been members, if not all could."""
    by: str | None = None
    label: str | None = None
    among: Among | None = None
    """The class that it is about, if only one."""
    in_other_labels: tuple[int, int] | None = None
