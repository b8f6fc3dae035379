"""Copies that matter: those in two datasets, and those under two labels."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from dmmd_dash.analysis.contrasts import Contrast, in_precedence, in_time_order
from dmmd_dash.analysis.findings.finding import Claim, Finding
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.data.datasets import stacked_items
from dmmd_dash.phrases import counted, listed, percent, plural_of
from dmmd_dash.stats.rows import Array, Indices

_MOST_PAIRS = 6
"""Where more pairs have copies in common, each dataset gets one finding for all that it has from earlier ones."""


def leak_claims(result: Result, items: ItemTable) -> Iterator[Claim]:
    """Claim the items of each dataset that an earlier one has too. They are listed first, and then their matches."""
    if items.family is None:
        return
    order = in_precedence(result.datasets, result.settings)
    cases = (
        [(case.a, case.b) for case in result.duplicates if case.a != case.b]
        if result.has_images
        else [(result.names[result.reference], own.name) for own in result.generators if own.rank is None]
    )
    pairs = sorted(sorted(order.index(result.names.index(name)) for name in case) for case in cases)
    contrasts = [Contrast((order[a],), (order[b],)) for a, b in pairs]
    if len(pairs) > _MOST_PAIRS:
        contrasts = [Contrast(tuple(each.a[0] for each in contrasts if each.b == (t,)), (t,)) for t in order]
    yield from (_leak(result, items, items.family, contrast) for contrast in contrasts if contrast.a)


def conflict_claims(result: Result, items: ItemTable) -> Iterator[Claim]:
    """Claim, all in one, the copies of every picture that has more than one label."""
    if items.family is None or not result.has_images:
        return
    labels = _plain_labels(items)[: len(items.family)]
    numbers = np.flatnonzero(labels >= 0)
    numbers = numbers[np.argsort(items.family[numbers], kind="stable")]
    others = _first_of_another_kind(items.family[numbers], labels[numbers])
    if not (others >= 0).any():
        return
    members, matched = numbers[others >= 0], numbers[others[others >= 0]]
    firsts = np.unique(items.family[members], return_index=True)[1]
    mixed = Counter(map(tuple, np.sort(items.labels[np.array([members, matched])[:, firsts]], axis=0).T.tolist()))
    which = " and ".join(f"“{items.classes[code]}”" for code in mixed.most_common(1)[0][0])
    owners = Counter(zip(items.owners(members).tolist(), items.owners(matched).tolist(), strict=True))
    a, b = sorted(owners.most_common(1)[0][0])
    yield Claim(
        kind="conflict",
        members=members,
        contrast=Contrast((a,), (b,)),
        p_adjusted=None,
        topic="Copies with different labels",
        statement=f"{counted(len(firsts), 'picture is', 'pictures are')} there more than once, in "
        f"{counted(len(members), result.noun)}, and the labels disagree: {'most often ' * (len(mixed) > 1)}{which}.",
        importance=_importance(len(firsts) / len(numbers)),
    )


def matches(items: ItemTable, finding: Finding, members: Indices) -> Indices | None:
    """Give each member of a leak its copy on the other side, and each of a conflict a copy with another label."""
    if finding.kind not in ("leak", "conflict") or items.family is None:
        return None
    owners = items.owners(members)
    kinds = owners == owners[0] if finding.kind == "leak" else _plain_labels(items)[members]
    # The very same file is the best match, and then the one that stands for the family.
    order = np.argsort(items.family[members] != members, kind="stable")
    by_file, by_family = (
        _first_of_another_kind(groups[order], kinds[order])
        for groups in (_files(items, members), items.family[members])
    )
    found = np.empty_like(members)
    found[order] = members[order][np.where(by_file >= 0, by_file, by_family)]
    return found


def _leak(result: Result, items: ItemTable, family: Array, contrast: Contrast) -> Claim:
    (b,), names = contrast.b, result.names
    own, earlier = items.numbers(b), np.concatenate([items.numbers(t) for t in contrast.a])
    copies, sources = own[np.isin(family[own], family[earlier])], earlier[np.isin(family[earlier], family[own])]
    members, count, share = np.concatenate([copies, sources]), len(copies), len(copies) / len(own)
    files = _files(items, members)
    exact = int(np.isin(files[:count], files[count:]).sum())
    altered = "resized, cropped or otherwise altered"
    how = {0: f", {altered}", count: f", as the very same file{'s' * (count > 1)}"}.get(
        exact, f": {exact:,} as the very same file, and {count - exact:,} {altered}"
    )
    where = listed([names[t] for t in contrast.a]) if contrast.is_pair else "other datasets"
    is_generated, is_timeline = names[b] in result.settings.generated, len(in_time_order(result.datasets)) > 2
    culprit = "Copies make a generator" if is_generated else "Trained on one and tested on the other, a model will"
    outcome = "" if is_timeline else f" {culprit} look better than it is."
    return Claim(
        kind="leak",
        members=members,
        contrast=contrast,
        p_adjusted=None,
        topic=f"Copied by {names[b]} from {where}" if is_generated else f"Copies from {where} in {names[b]}",
        statement=f"{count:,} of its {len(own):,} {plural_of(result.noun)} ({percent(share)}) "
        f"{'is' if count == 1 else 'are'} also in {where}{how * result.has_images}.{outcome}",
        # Along a timeline copies are seldom a leak into a test set. And one copy is little, however small its dataset.
        importance=_importance(count / max(len(own), 100)) / (3 if is_timeline else 1),
    )


def _importance(share: float) -> float:
    """A copy is a certain fault, so it counts for more than a shift of as many items."""
    return 1.5 * float(np.arcsin(share**0.5))


def _files(items: ItemTable, numbers: Indices) -> Array:
    """Give items a value that they share if they have the very same content."""
    own = stacked_items(items.datasets).select(["digest", "region"]).take(numbers).to_pylist()
    keys = [repr(row) if row["digest"] else str(number) for row, number in zip(own, numbers.tolist(), strict=True)]
    return np.unique(keys, return_inverse=True)[1]


def _plain_labels(items: ItemTable) -> Array:
    """Return the labels' codes, with “Cat” and “cat” as one."""
    classes: Sequence[str] = [name.strip().casefold() for name in items.classes]
    return np.append(np.unique(classes, return_inverse=True)[1], -1)[items.labels]


def _first_of_another_kind(groups: Array, kinds: Array) -> Indices:
    """Return for each position the first that is in its group and of another kind, or −1."""
    _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
    differs, seconds = kinds != kinds[firsts[group]], np.full(len(firsts), -1)
    unlike = np.flatnonzero(differs)
    mixed, earliest = np.unique(group[unlike], return_index=True)
    seconds[mixed] = unlike[earliest]
    return np.where(differs, firsts[group], seconds[group])
