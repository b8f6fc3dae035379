"""Do planted groups get the right word, and random sets none? The lists of synonyms are model-labelled."""

import re
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import dmmd_dash as dmmd
from benchmarks.data import real
from benchmarks.measuring import Figure, in_new_process, timed
from benchmarks.planted import CHANGES, as_dataset, changed, compared, draw, picture, shared_cache, tested, with_planted
from dmmd_dash.analysis.inputs.assembly import assemble
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.words.naming import MEMBERS, OTHERS, group_words
from dmmd_dash.analysis.words.vectors import picture_vectors
from dmmd_dash.analysis.words.vocabulary import built_in
from dmmd_dash.data.datasets import Contents
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.sources import Source
from dmmd_dash.progress import silent

STRAYS, POOL = 1, 72
"""A finding's members are not all of one kind. The other images of all groups come from one small pool."""
DOGS = "dogs, puppies, retrievers, terriers, beagles, sheepdogs, spaniels, collies, corgis, mastiffs, bulldogs"
TUNED = [
    # The collection, the fruit, class, style or change, and the words that are right for it.
    ("watercolours", "Prunus persica", "peaches, nectarines"),
    ("watercolours", "Pyrus", "pears"),
    ("watercolours", "Prunus domestica", "plums"),
    ("watercolours", "Fragaria", "strawberries"),
    ("watercolours", "Vitis", "grapes, green grapes"),
    ("watercolours", "Citrus sinensis", "oranges, citrus fruit"),
    ("watercolours", "Prunus avium", "cherries"),
    ("watercolours", "Citrus paradisi", "grapefruits, pomelos, citrus fruit"),
    ("watercolours", "Persea", "avocados"),
    ("watercolours", "Diospyros", "persimmons"),
    ("watercolours", "Citrus limon", "lemons, citrus fruit"),
    ("watercolours", "Mangifera", "mangoes"),
    ("watercolours", "Rubus", "raspberries, blackberries, berries"),
    ("watercolours", "Eriobotrya", "loquats"),
    ("watercolours", "Musa", "bananas"),
    ("watercolours", "Carya", "pecans, nuts"),
    ("watercolours", "Ficus", "figs"),
    ("watercolours", "Ribes", "currants, gooseberries, berries"),
    ("pacs", "dog", DOGS),
    ("pacs", "elephant", "elephants"),
    ("pacs", "giraffe", "giraffes"),
    ("pacs", "guitar", "guitars, electric guitars"),
    ("pacs", "horse", "horses, ponies, foals"),
    ("pacs", "house", "houses, cottages, bungalows, farmhouses, mansions, buildings"),
    ("pacs", "person", "people, faces, portraits"),
    (
        "pacs",
        "sketch",
        "sketches, drawings, line drawings, doodles, ink drawings, pencil drawings, children's drawings",
    ),
    ("pacs", "cartoon", "cartoons, clip art, comics"),
    ("pacs", "art_painting", "paintings, oil paintings, impressionist paintings, watercolours"),
    ("watercolours", "blurred", "blurry, out of focus, softer"),
    ("watercolours", "grey", "greyscale, black and white, grey"),
    ("watercolours", "watermarked", "a watermark, text on top"),
    ("watercolours", "pixelated", "pixelated, low-resolution, pixel art"),
    ("photos", "grey", "greyscale, black and white, grey"),
    ("photos", "watermarked", "a watermark, text on top"),
    ("photos", "upside down", "upside-down"),
    ("photos", "pixelated", "pixelated, low-resolution, pixel art"),
]
UNTOUCHED = [
    ("watercolours", "Cydonia", "quinces"),
    ("watercolours", "Punica", "pomegranates"),
    ("watercolours", "Citrus aurantiifolia", "limes, citrus fruit"),
    ("watercolours", "Olea", "olives"),
    ("watercolours", "Citrus reticulata", "tangerines, oranges, citrus fruit"),
    ("watercolours", "Vaccinium corymbosum", "blueberries, berries"),
    ("watercolours", "Annona", "custard apples"),
    ("watercolours", "Citrus grandis", "pomelos, grapefruits, citrus fruit"),
    ("watercolours", "Prunus mume", "apricots, plums"),
    ("watercolours", "Prunus cerasifera", "plums, cherries"),
    ("pacs", "cartoon/guitar", "guitars, electric guitars"),
    ("pacs", "sketch/giraffe", "giraffes"),
    ("pacs", "art_painting/horse", "horses, ponies, foals"),
    ("pacs", "sketch/elephant", "elephants"),
    ("watercolours", "noisy", "noisy, grainy, film grain, speckles"),
    ("watercolours", "darkened", "dark, underexposed, in dim light"),
    ("watercolours", "recompressed", "heavily compressed, JPEG artefacts"),
    ("watercolours", "tinted", "a colour cast, a red tint, a yellow tint, warm colours"),
]
"""These were first run once the method and the vocabulary stood."""


@cache
def pictures(name):
    """In a fixed shuffled order. A picture's kind is its fruit, or its path."""
    folder = real({"photos": "pacs"}.get(name, name))
    if name == "watercolours":
        datasets = assemble(discover(Source(folder).files()), Settings()).datasets
        found = [
            picture(dataset.read(digest), fruit)
            for dataset in datasets
            for digest, fruit in zip(dataset.pictures(), dataset.values("fruit"), strict=True)
        ]
    else:
        paths = sorted(folder.glob("photo/*/*" if name == "photos" else "*/*/*"))
        found = [picture(path.read_bytes(), path.relative_to(folder).parent.as_posix()) for path in paths]
    return [found[i] for i in np.random.default_rng(0).permutation(len(found))]


def planted(name, what):
    """Return a group's members, and others."""
    pool, rest = pictures(name)[:POOL], pictures(name)[POOL:]
    others = [own for own in pool if not re.search(rf"\b{what}\b", own.kind)]
    members = [own for own in rest if re.search(rf"\b{what}\b", own.kind)][: MEMBERS - STRAYS]
    members = members or [changed(own, what) for own in rest[: MEMBERS - STRAYS]]
    return draw(np.random.default_rng(len(what)), members + others[-STRAYS:], len(members) + STRAYS), others[:OTHERS]


def similarities(some):
    known = picture_vectors([own.digest for own in some], Contents([as_dataset("a", some)]), shared_cache(), silent)
    return np.array([known[own.digest] for own in some]) @ built_in().vectors.T


def words_for(members, others, looks_only=False):
    found = group_words(similarities(members), similarities(others), built_in().is_look, looks_only=looks_only)
    return [built_in().words[word].text for word in found]


def words_of_fault(what):
    """A fault's words also come from what was measured, so it goes through a whole comparison."""
    datasets = with_planted("watercolours", np.random.default_rng(0), 300, {what: 40})
    findings = tested(compared(datasets, 0, describe=True).result.findings)
    return findings[0].words if findings else None


def accuracy(title, groups):
    similarities([own for name, what, _ in groups for part in planted(name, what) for own in part])
    first, among, wrong, missed = 0, 0, 0, []
    for name, what, synonyms in groups:
        words = words_of_fault(what) if name == "watercolours" and what in CHANGES else None
        words = (words_for(*planted(name, what), looks_only=what in CHANGES) if words is None else words)[:3]
        right = [word in synonyms.split(", ") for word in words]
        first, among, wrong = first + any(right[:1]), among + any(right), wrong + (right[:1] == [False])
        missed += [] if any(right[:1]) else [f"{what}: {', '.join(words) or 'nothing'}"]
    measured = f"right first {first}, in three {among}, wrong first {wrong} ({'; '.join(missed)})"
    met = first >= 0.7 * len(groups) and among >= 0.9 * len(groups)
    return Figure(f"{len(groups)} planted groups, {title}", measured, "70% first, 90% in three", met)


def random_sets(name, runs=1000):
    pool, rng = similarities(pictures(name)[:POOL]), np.random.default_rng(0)
    drawn = (pool[rng.permutation(POOL)] for _ in range(runs))
    share = np.mean([bool(group_words(own[:MEMBERS], own[MEMBERS:][:OTHERS], built_in().is_look)) for own in drawn])
    return Figure(f"{runs:,} random sets of {name}", f"words for {share:.1%}", "≤ 10%", share <= 0.1)


def describing_seconds(folder, address):
    comparison = dmmd.open(address, data_dir=folder)
    seconds, _ = timed(comparison.run, "describe")
    return seconds, [finding.words[:1] for finding in comparison.findings], len(comparison.result.exemplars)


def speed():
    """Each of five datasets of apples has another fruit among them. No vector of SigLIP's is cached."""
    paintings = pictures("watercolours")
    apples = [own for own in paintings if own.kind.startswith("Malus")]
    with tempfile.TemporaryDirectory() as folder:
        for i, fruit in enumerate(("none", "Fragaria", "Vitis", "Citrus sinensis", "Persea", "Rubus")):
            (dataset := Path(folder, "in", f"set {i}")).mkdir(parents=True)
            for own in apples[150 * i :][:150] + [own for own in paintings if own.kind.startswith(fruit)][:50]:
                (dataset / f"{own.digest}.jpg").write_bytes(own.content)
        address = dmmd.compare(f"{folder}/in", reference="set 0", data_dir=f"{folder}/data").save()
        (seconds, words, exemplars), memory = in_new_process(describing_seconds, f"{folder}/data", address)
    what = f"Describing {len(words)} findings and {exemplars} exemplars"
    return Figure(what, f"{seconds:.0f} s, {memory:.0f} MB: {words}", "< 60 s, < 2 GB", seconds < 60 and memory < 2000)


def run():
    yield accuracy("tuned on", TUNED)
    yield accuracy("untouched", UNTOUCHED)
    yield from map(random_sets, ("watercolours", "pacs"))
    yield speed()
