"""Real images with a known change planted in some, compared by the whole pipeline from cached vectors."""

import hashlib
import io
import re
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from benchmarks.data import real
from dmmd_dash.analysis.cache import RunCache
from dmmd_dash.analysis.inputs.assembly import Inputs, assemble
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.items import Item, item_rows
from dmmd_dash.data.sources import Source
from dmmd_dash.progress import silent
from dmmd_dash.services import recipes
from dmmd_dash.store import Store

CHANGEABLE = 200
"""Only so many images of a collection are ever changed, so that few must be embedded."""


def levels(change):
    return lambda image, rng: Image.fromarray(change(np.asarray(image, float), rng).clip(0, 255).astype(np.uint8))


def recompressed(image, quality):
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


def watermarked(image, rng):
    ImageDraw.Draw(image).text((image.width // 8, image.height // 2), "SAMPLE", "grey", font_size=image.width // 5)
    return image


def next_frame(image, rng):
    """Moved by up to 2% and lit a little differently, as in a burst."""
    left, top, right, bottom = rng.uniform(0, 0.02, 4) * (image.size * 2)
    moved = image.resize(image.size, Image.Resampling.LANCZOS, (left, top, image.width - right, image.height - bottom))
    return ImageEnhance.Brightness(moved).enhance(rng.uniform(0.98, 1.02))


def stamped(image, rng):
    """A small, half-clear logo, a fixed number of pixels from a corner."""
    ImageDraw.Draw(image, "RGBA").text(
        (5, 4), "© pix", (40, 40, 40, 170), font_size=14, stroke_width=1, stroke_fill=(255, 255, 255, 170)
    )
    return image


CHANGES = {
    "blurred": lambda image, rng: image.filter(ImageFilter.GaussianBlur(1)),
    "noisy": levels(lambda pixels, rng: pixels + rng.normal(0, 8, pixels.shape)),
    "recompressed": lambda image, rng: recompressed(image, 25),
    "tinted": levels(lambda pixels, rng: pixels * [1.1, 1, 0.9]),
    "darkened": levels(lambda pixels, rng: pixels * 0.7),
    "grey": lambda image, rng: image.convert("L").convert("RGB"),
    "watermarked": watermarked,
    "upside down": lambda image, rng: image.rotate(180),
    "pixelated": lambda image, rng: image.reduce(3).resize(image.size, Image.Resampling.NEAREST),
    "frame": next_frame,
    "stamped": stamped,
    "halved": lambda image, rng: image.reduce(2),
    "saved again": lambda image, rng: image,
}


class InMemoryCache(RunCache):
    """Keeps the stored vectors at hand, and no p-value."""

    def __init__(self):
        self.store, self.known = Store().cache, {}

    def vectors(self, encoding, pictures):
        known, pictures = self.known.setdefault(encoding, {}), list(pictures)
        known |= self.store.vectors(encoding, [picture for picture in pictures if picture not in known])
        return {picture: known[picture] for picture in pictures if picture in known}

    def keep_vectors(self, encoding, vectors):
        self.store.keep_vectors(encoding, vectors)


@dataclass(frozen=True)
class Picture:
    content: bytes
    kind: str
    """Its fruit's genus, or its class."""
    digest: str
    planted: str = ""


def picture(content, kind):
    return Picture(content, kind, hashlib.sha256(content).hexdigest())


@cache
def collection(name):
    """The "watercolours" or "pacs", in a fixed shuffled order."""
    datasets = assemble(discover(Source(real(name)).files()), Settings()).datasets
    kinds = "fruit" if name == "watercolours" else "label"
    found = [
        picture(dataset.read(digest), re.split("[ :]", kind)[0])
        for dataset in datasets
        for digest, kind in zip(dataset.pictures(), dataset.values(kinds), strict=True)
    ]
    return [found[i] for i in np.random.default_rng(0).permutation(len(found))]


@cache
def changed(original, change, seed=0):
    """Saved as a JPEG like the rest, so that its format gives nothing away."""
    rng = np.random.default_rng([seed, int(original.digest[:8], 16)])
    image = CHANGES[change](Image.open(io.BytesIO(original.content)).convert("RGB"), rng)
    image.save(file := io.BytesIO(), "JPEG", quality=92)
    return picture(file.getvalue(), original.kind)


def draw(rng, pictures, count):
    return [pictures[i] for i in rng.choice(len(pictures), count, replace=False)]


def with_planted(name, rng, size, groups):
    """Draw two datasets. `groups` maps a change, or a kind that the first then lacks, to its count in the second."""
    pictures, planted = collection(name), []
    for part, (what, count) in enumerate(groups.items()):
        changeable = [each for each in pictures[:CHANGEABLE][part :: len(groups)] if each.kind not in groups]
        own = draw(rng, changeable if what in CHANGES else [each for each in pictures if each.kind == what], count)
        planted += [replace(changed(each, what) if what in CHANGES else each, planted=what) for each in own]
    usual = draw(rng, [each for each in pictures[CHANGEABLE:] if each.kind not in groups], 2 * size - len(planted))
    return usual[:size], usual[size:] + planted


def tested(findings):
    """Leaks and conflicts rest on no test, and real collections hold a few true ones."""
    return [finding for finding in findings if finding.kind not in ("leak", "conflict")]


def compared(datasets, seed, labelled=False, **settings):
    """The coreset plays no part in the findings, so it is kept small."""
    inputs = Inputs([as_dataset(name, own, labelled) for name, own in zip("abcdefg", datasets, strict=False)])
    return recipes.fresh(inputs, Settings(exemplars=4, criticisms=0, seed=seed, **settings), shared_cache(), silent)


shared_cache = cache(InMemoryCache)


def as_dataset(name, pictures, labelled=False):
    items = [
        Item(path=str(row), digest=own.digest, label=own.kind if labelled else None) for row, own in enumerate(pictures)
    ]
    return Dataset(name, item_rows(name, items), read={own.digest: own.content for own in pictures}.get)
