"""Rebuild the archives in dmmd_dash/examples, or those named. Needs npm, and Debian's dataset-fashion-mnist."""

import gzip
import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from dmmd_dash.data.images import decode
from dmmd_dash.examples import EXAMPLES

EMOJI_PACKAGE = "emoji-datasource-twitter@16.0.0"
# Versions 0.6 and 0.7 stand for the emoji of Unicode 6.0 and 7.0.
EMOJI_YEARS = {
    2010: ["0.6"], 2014: ["0.7"], 2015: ["1.0", "2.0"], 2016: ["3.0", "4.0"], 2017: ["5.0"], 2018: ["11.0"],
    2019: ["12.0", "12.1"], 2020: ["13.0", "13.1"], 2021: ["14.0"], 2022: ["15.0"], 2023: ["15.1"], 2024: ["16.0"],
}  # fmt: skip

FASHION = Path("/usr/share/datasets/fashion-mnist")
# Each class, with its number of images in training and in deployment.
FASHION_COUNTS = {
    "t-shirt": (220, 70), "trouser": (170, 50), "pullover": (140, 110), "dress": (190, 50), "coat": (110, 120),
    "sandal": (12, 150), "shirt": (100, 90), "sneaker": (25, 130), "bag": (8, 110), "ankle boot": (25, 120),
}  # fmt: skip


def emoji() -> Iterator[tuple[str, bytes]]:
    years = {version: year for year, versions in EMOJI_YEARS.items() for version in versions}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "pack", "--silent", EMOJI_PACKAGE], cwd=folder, check=True)
        with tarfile.open(next(Path(folder).glob("*.tgz"))) as package:
            package.extractall(folder, filter="data")
        for entry in json.loads(Path(folder, "package/emoji.json").read_bytes()):
            if entry["has_img_twitter"]:
                year = years[entry["added_in"]]
                image = Image.open(Path(folder, "package/img/twitter/64", entry["image"])).convert("RGBA")
                yield f"{year}/{year}_{entry['short_name']}.webp", encoded(image, "WEBP", quality=92)


def fashion() -> Iterator[tuple[str, bytes]]:
    rng = np.random.default_rng(0)
    for column, (dataset, source) in enumerate({"training": "train", "deployment": "t10k"}.items()):
        images = idx_values(f"{source}-images-idx3-ubyte.gz", header=16).reshape(-1, 28, 28)
        labels = idx_values(f"{source}-labels-idx1-ubyte.gz", header=8)
        for label, (name, counts) in enumerate(FASHION_COUNTS.items()):
            for i, image in enumerate(rng.choice(images[labels == label], counts[column], replace=False)):
                yield f"{dataset}/{name}/{i:03}.png", encoded(Image.fromarray(image), "PNG", optimize=True)


def stickers() -> Iterator[tuple[str, bytes]]:
    """Draw two sets of emoji. The second gets flags, blurred images, and mirrored copies from the first."""
    with zipfile.ZipFile(EXAMPLES["emoji"].archive) as archive:
        drawn = {name: archive.read(name) for name in np.random.default_rng(0).permutation(archive.namelist()).tolist()}
    images = {name: decode(content, 64) for name, content in drawn.items()}
    flags = [image for name, image in images.items() if "_flag-" in name]
    others: list[Image.Image] = []
    seen = np.empty((0, 256))
    for name, image in images.items():  # Many emoji are variants of another, which would be leaks of their own.
        small = np.asarray(image.convert("L").resize((16, 16)), float)
        ways = np.array([small.ravel(), small[:, ::-1].ravel()]) - small.mean()
        ways /= np.linalg.norm(ways[0])
        if "flag-" not in name and not re.search(r"_(..|flag_.*)\.webp", name) and not (seen @ ways.T > 0.9).any():
            others.append(image)
            seen = np.vstack([seen, ways[0]])
    training, usual, blurred = others[:400], others[400:613], others[613:643]
    live = [*usual, *flags[:45], *(image.filter(ImageFilter.GaussianBlur(1.6)) for image in blurred)]
    live += map(ImageOps.mirror, training[:12])
    live = [live[i] for i in np.random.default_rng(0).permutation(len(live))]
    for dataset, own in (("training", training), ("live", live)):
        yield from ((f"{dataset}/{i:03}.webp", encoded(image, "WEBP", quality=85)) for i, image in enumerate(own))


def idx_values(name: str, header: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, offset=header)


def encoded(image: Image.Image, kind: str, **options: object) -> bytes:
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


if __name__ == "__main__":
    for name in sys.argv[1:] or ("emoji", "fashion", "stickers"):
        files = {"emoji": emoji, "fashion": fashion, "stickers": stickers}[name]()
        with zipfile.ZipFile(EXAMPLES[name].archive, "w") as archive:
            for path, content in sorted(files):
                archive.writestr(zipfile.ZipInfo(path), content)  # Undated, so that a rebuild is identical.
