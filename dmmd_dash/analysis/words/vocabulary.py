"""The words that can be suggested, with their vectors. Those of our own list come with the package."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.words.vectors import text_vectors, unit
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import Array

WORDS_FILE, VECTORS_FILE = (Path(__file__).with_name(f"vocabulary.{suffix}") for suffix in ("txt", "npz"))
CAPTION = "a picture of {}."


@dataclass(frozen=True)
class Word:
    text: str
    caption: str
    """The sentence that is embedded for it."""
    is_look: bool
    """Whether it may tell how a picture looks, whatever that shows."""


@dataclass(frozen=True)
class Vocabulary:
    words: Sequence[Word]
    vectors: Array

    @property
    def is_look(self) -> Array:
        return np.array([word.is_look for word in self.words])

    def with_words(self, own: Iterable[str], labels: Iterable[str], cache: Cache, progress: Progress) -> "Vocabulary":
        """Add a user's words, and those labels that are words and not here yet."""
        known, added = {singular(word.text): word for word in self.words}, list[Word]()
        spelt = [label.replace("_", " ") for label in labels if re.fullmatch(r"[^\W\d]{3}[^\d]{0,60}", label)]
        for text, is_look in [*((text, True) for text in own), *((text, False) for text in spelt)]:
            if singular(text) not in known:
                added.append(known.setdefault(singular(text), Word(text, CAPTION.format(text), is_look)))
        vectors = text_vectors([word.caption for word in added], cache, progress)
        return Vocabulary([*self.words, *added], np.vstack([self.vectors, *vectors]))


@cache
def built_in() -> Vocabulary:
    words, stored = listed_words(), stored_vectors()
    return Vocabulary(words, unit(np.array([stored[word.caption] for word in words])))


def listed_words() -> list[Word]:
    words, kind, caption = list[Word](), "", ""
    for line in WORDS_FILE.read_text("utf-8").splitlines():
        if line.startswith("["):
            kind, caption = line.strip("[]").split(": ")
        elif line and not line.startswith("#"):
            for text, _, phrase in (entry.partition(" = ") for entry in line.split(", ")):
                words.append(Word(text, caption.format(phrase or text), kind == "look"))
    return words


def stored_vectors() -> dict[str, Array]:
    """Return the vectors that come with the package, by caption. They are rounded to bytes, each on its own scale."""
    with np.load(VECTORS_FILE, allow_pickle=False) as arrays:
        return dict(zip(arrays["captions"].tolist(), arrays["vectors"], strict=True))


def singular(text: str) -> str:
    """Cut off what a plural adds, well enough to tell that two words are one.

    >>> [singular(text) for text in ("Cherries", "cherry", "peaches", "peach", "grapes", "grape")]
    ['cherr', 'cherr', 'peach', 'peach', 'grap', 'grap']
    """
    return re.sub("(ies|es|s|y|e)$", "", text.casefold())
