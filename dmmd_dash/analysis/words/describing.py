"""Words for a comparison's findings and exemplars, from a bounded sample of its images."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.findings.members import in_class
from dmmd_dash.analysis.findings.quality import measured_words
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.words.naming import MEMBERS, OTHERS, exemplar_word, group_words
from dmmd_dash.analysis.words.vectors import image_vectors
from dmmd_dash.analysis.words.vocabulary import Vocabulary, built_in
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import Array, Indices

_LABELS = 40
"""Of the labels in the sample, only the commonest join the vocabulary, since each takes time."""


@dataclass(frozen=True)
class Description:
    findings: dict[str, list[str]]
    """By id."""
    exemplars: list[str | None]
    own_words: tuple[str, ...]


def describe(
    result: Result, items: ItemTable, own_words: Sequence[str], cache: Cache, progress: Progress
) -> Description:
    # All findings take their other images from the front of one order, and so share most.
    order = np.random.default_rng(result.settings.seed).permutation(items.starts[len(result.datasets)])
    groups = [_sampled(items, *found, order) for found in zip(result.findings, items.members, strict=True)]
    usual = _distinct(items, order, OTHERS)
    pairs = [_with_neighbour(result, items, position) for position in range(len(result.exemplars))]
    named = [number for numbers in [*(members for members, _ in groups), *pairs] for number in numbers]
    numbers = np.unique([*named, *usual, *(number for _, others in groups for number in others)])
    labels = Counter(items.classes[label] for label in items.labels[named] if label >= 0)
    vocabulary = built_in().with_words(own_words, dict(labels.most_common(_LABELS)), cache, progress)
    vectors = image_vectors(result, items, numbers, cache, progress)

    def similarities(numbers: Iterable[int]) -> Array:
        found = [vocabulary.vectors @ vectors[number] for number in numbers if number in vectors]
        return np.reshape(found, (-1, len(vocabulary.words)))

    def name(pair: Array, others: Array) -> str | None:
        word = exemplar_word(pair[0], pair[1], others) if len(pair) == 2 and len(others) else None
        return None if word is None else vocabulary.words[word].text

    words = {
        finding.id: _words(finding, vocabulary, *map(similarities, group))
        for finding, group in zip(result.findings, groups, strict=True)
    }
    others = similarities(usual)
    return Description(words, [name(similarities(pair), others) for pair in pairs], tuple(own_words))


def with_words(result: Result, description: Description) -> Result:
    """Put the words into a result, in place of any earlier ones."""
    findings = [finding.with_words(description.findings.get(finding.id, [])) for finding in result.findings]
    exemplars = [
        replace(exemplar, suggested_name=name)
        for exemplar, name in zip(result.exemplars, description.exemplars, strict=True)
    ]
    settings = replace(result.settings, describe=True, vocabulary=description.own_words)
    return replace(result, settings=settings, findings=findings, exemplars=exemplars)


def _words(finding: Finding, vocabulary: Vocabulary, members: Array, others: Array) -> list[str]:
    """A change in quality is named by what was measured, and by looks alone: dark apples are not rotten."""
    found = group_words(members, others, vocabulary.is_look, looks_only=finding.kind == "quality")
    return list(dict.fromkeys([*measured_words(finding), *(vocabulary.words[word].text for word in found)]))


def _sampled(items: ItemTable, finding: Finding, members: Indices, order: Indices) -> tuple[list[int], list[int]]:
    """Draw members from all over a finding's more typical half; and others, of its class if it is about one."""
    typical = members[: max(MEMBERS // 2, 3 * len(members) // 4)]  # The last are the likeliest strays.
    spread = typical[:: max(1, len(members) // (2 * MEMBERS))]
    is_other = np.concatenate([in_class(items, finding, t) for t in range(len(finding.counts))])
    is_other[members] = False
    inside = _distinct(items, spread, MEMBERS)
    return inside, _distinct(items, order[is_other[order]], OTHERS, inside)


def _with_neighbour(result: Result, items: ItemTable, position: int) -> list[int]:
    exemplar = result.exemplars[position]
    number = items.number(exemplar.dataset, exemplar.row)
    near = np.flatnonzero(items.nearest[: items.starts[len(result.datasets)]] == position)
    return [number, *_distinct(items, near[np.argsort(-items.similarity[near], kind="stable")], 1, [number])]


def _distinct(items: ItemTable, numbers: Indices, count: int, taken: Sequence[int] = ()) -> list[int]:
    """Take the first items that are no copies of one another or of those `taken`, since a copy confirms nothing."""
    families = [own for own in (items.family, items.near_copies) if own is not None]

    def marks(number: int) -> set[object]:
        return {number, *((kind, own[number]) for kind, own in enumerate(families) if number < len(own))}

    seen, found = set[object]().union(*map(marks, taken)), list[int]()
    for number in map(int, numbers):
        if len(found) == count:
            break
        if seen.isdisjoint(own := marks(number)):
            found.append(number)
            seen |= own
    return found
